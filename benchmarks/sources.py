"""The data sets that the decision is fitted and tested on, each read into a corpus.

DATA holds casia-b/, casia-a/, kth/ and colour/, as datasets/README.md describes. In KTH, a key's
camera is the segmenter, and a passage that it did not find is unreadable.
"""

import pickle
from pathlib import Path

import colour
import kth
from left_out import CASIA_A, CASIA_B, CIRCLES, KTH, SYNTHETIC

from gaitdyn.evaluation import Corpus, Key, read_corpus


def read_kth(data: Path) -> Corpus:
    corpus = Corpus()
    for segmenter in "person", "scene":
        for (person, day), (walks, _) in kth.read_all(data / "kth", segmenter).items():
            for number, walk in enumerate(walks, start=1):
                view = walk.views[""] if walk else "the passage was not found"
                corpus.add(Key(f"{person:02}", f"{day}-{number}", segmenter), view)
    return corpus


def read_circles(data: Path) -> Corpus:
    corpus = Corpus()
    for take, people in enumerate(colour.read_circles(data / "colour" / "circles"), start=1):
        for person, walks in people.items():
            for number, walk in enumerate(walks, start=1):
                for camera, view in walk.views.items():
                    corpus.add(Key(person, f"t{take}-{number}", camera), view)
    return corpus


READERS = {
    CASIA_B: lambda data: read_corpus(data / "casia-b")[0],
    CASIA_A: lambda data: read_corpus(data / "casia-a")[0],
    KTH: read_kth,
    CIRCLES: read_circles,
    SYNTHETIC: lambda data: Corpus(),
}


def read_source(data: Path, source: str, work: Path) -> Corpus:
    """The folder `work` keeps it for the next run, since the videos take minutes."""
    kept = work / f"{source}.pickle"
    if not kept.exists():
        work.mkdir(parents=True, exist_ok=True)
        kept.write_bytes(pickle.dumps(READERS[source](data)))
    return pickle.loads(kept.read_bytes())
