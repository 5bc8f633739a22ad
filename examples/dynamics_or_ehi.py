"""Compare the dynamics with the energy images, probe by probe.

python examples/dynamics_or_ehi.py DATA [PROTOCOL]
"""

import sys

import gaitdyn
from gaitdyn.plots import draw_cmc

if __name__ == "__main__":
    data, protocol = [*sys.argv[1:], None][:2]
    report = gaitdyn.evaluate(data, protocol, {"dynamics": "shape-dynamics", "EHI": "ehi-bands"})
    for dynamics, ehi, test in report.paired_tests():
        print(
            f"{dynamics.cameras}, {dynamics.probes}: dynamics {dynamics.rank()}, EHI {ehi.rank()}; "
            f"each alone {test.only_first} : {test.only_second}, p = {test.p_value:.2g}"
        )
    draw_cmc(report, "dynamics-or-ehi.svg")
