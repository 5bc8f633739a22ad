"""What `remove` erases of a person's kept passages and calibration walks, and of other people's.

    python benchmarks/erasure.py DATA WORK [--people 1-20] [--views 90] [--write]

Members are enrolled from two walks. Every other walk of everyone passes and is kept. Then each
member is removed in turn, from a fresh copy whose calibration has their walks and the strangers'.
KTH is decided by the weights that fit_decision.py left in WORK, which never saw it.
"""

import shutil
import tempfile
import warnings
from collections import Counter
from copy import copy
from functools import partial
from pathlib import Path

from left_out import CASIA_B, KTH, left_out
from pages import command_line, publish, table
from sources import read_source
from subsets import Subset, add_subset_options

import gaitdyn
from gaitdyn.base.names import UNNAMED
from gaitdyn.gallery.impostors import read_impostors, write_impostors
from gaitdyn.matching.calibration import Impostor
from gaitdyn.site.answering import answer

COLUMNS = {
    (True, "named"): "Theirs, named",
    (True, "unknown"): "Theirs, unknown",
    (True, "calibration"): "Theirs, calibration",
    (False, "named"): "Others', named",
    (False, "unknown"): "Others', unknown",
    (False, "calibration"): "Others', calibration",
}


def split(corpus, camera, enrolled):
    """By person, the walks to enrol; and each other walk with its person."""
    known, passing = {}, []
    for key in sorted(key for key in corpus.packed if key.camera == camera):
        walk = gaitdyn.Walk({UNNAMED: corpus.walk(key.person, key.walk, [camera]).views[camera]})
        if key.walk in enrolled:
            known.setdefault(key.person, []).append(walk)
        else:
            passing.append((key.person, walk))
    return known, passing


def removals(members, passing, removed, root):
    """How many of each of the `COLUMNS` there were, and how many were erased."""
    site, totals, erased = root / "site", Counter(), Counter()
    site.mkdir()
    with gaitdyn.Gallery(site / "people.gait") as gallery:
        gallery.enroll_all(members, check=False)
        keeper, passages = gaitdyn.Keeper(gallery, site / "kept"), []
        for person, walk in passing:
            found = answer(gallery, walk, None).found
            kind = "named" if found.name else "unknown"
            passages.append((person, kind, keeper.keep(walk, found)))
    before = site.rename(root / "before")
    for name in removed:
        shutil.copytree(before, site)
        walks = [(p, walk) for p, walk in passing if p == name or p not in members]
        with gaitdyn.Gallery(site / "people.gait") as gallery:
            # Stored as they are: they passed before their person was enrolled.
            database = gallery._store.database
            impostors = [Impostor(n, partial(copy, walk)) for n, (_, walk) in enumerate(walks)]
            write_impostors(database, impostors, None)
            unjudged = gallery.remove(name).unjudged_passages
            left = {each.person for each in read_impostors(database)[0]}
        erased["unjudged"] += sum(p == name and path in unjudged for p, _, path in passages)
        outcomes = [(person, kind, path.exists()) for person, kind, path in passages]
        outcomes += [(person, "calibration", n in left) for n, (person, _) in enumerate(walks)]
        for person, kind, is_left in outcomes:
            totals[person == name, kind] += 1
            erased[person == name, kind] += not is_left
        shutil.rmtree(site)
    return totals, erased


def row(label, known, passing, size):
    """The first ten people are removed, each from a gallery of `size` neighbours."""
    people, totals, erased = sorted(known), Counter(), Counter()
    for start in range(0, min(10, len(people)), size):
        members = {person: known[person] for person in people[start : start + size]}
        with tempfile.TemporaryDirectory() as root:
            counts = removals(members, passing, list(members)[:10], Path(root))
        totals.update(counts[0])
        erased.update(counts[1])
    cells = [f"{erased[each]:,}/{totals[each]:,}" if totals[each] else "" for each in COLUMNS]
    return [label, size, *cells, erased["unjudged"]]


def main(args):
    walks = split(read_source(args.data, KTH, args.work), "person", ["d1-1", "d1-2"])
    with left_out(KTH, args.work):
        rows = [row("KTH", *walks, size) for size in (1, 2, 5, 10)]
    subset = Subset(read_source(args.data, CASIA_B, args.work)).narrowed(args)
    unused = "nm-03", "nm-04", "nm-05", "bg-02"
    corpus = subset.corpus.only(lambda key: key.person in subset.tested and key.walk not in unused)
    walks = split(corpus, *subset.nearest(90), ["nm-01", "nm-02"])
    rows += [row("CASIA-B", *walks, min(size, len(subset.tested))) for size in (5, 40)]
    header = ["Data", "Members", *COLUMNS.values(), "Theirs, left and reported"]
    publish("erasure", table(header, rows), args.write)


if __name__ == "__main__":
    parser = command_line(__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    add_subset_options(parser)
    warnings.simplefilter("ignore", gaitdyn.GaitWarning)
    main(parser.parse_args())
