"""Sweep the RBF units' width, reading the data once.

    python examples/sweep.py DATA [PROTOCOL]

Choose a value on some people, and report it on others.
"""

import sys

import gaitdyn
from gaitdyn.dynamics import ShapeDynamics
from gaitdyn.evaluation import Rate, read_corpus
from gaitdyn.plots import draw_accuracy

if __name__ == "__main__":
    corpus = read_corpus(*sys.argv[1:3])
    methods = {f"width {width}": ShapeDynamics(width=width) for width in (0.3, 0.5, 0.9)}
    report = gaitdyn.evaluate(corpus, methods=methods)
    for label in methods:
        print(f"{label}: {Rate.pooled(r.rank() for r in report.results if r.method == label)}")
    draw_accuracy(report, "sweep.pdf")
