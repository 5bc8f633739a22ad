"""gaitdyn tells who is walking, from one or more fixed cameras, on a CPU."""

from gaitdyn.base.jobs import cluster
from gaitdyn.base.parallel import limit_threads
from gaitdyn.base.progress import show_progress
from gaitdyn.capture import iter_walks, read_walks
from gaitdyn.crossview import Background, train_background
from gaitdyn.errors import (
    CameraError,
    GaitError,
    GaitWarning,
    GalleryError,
    InputError,
    NoWalkError,
)
from gaitdyn.evaluation import evaluate
from gaitdyn.gallery import (
    METHODS,
    Calibration,
    Candidate,
    Erasure,
    Explanation,
    Gallery,
    Identification,
    Look,
    UnfinishedError,
    Verification,
)
from gaitdyn.gallery.bulk import enroll_folder
from gaitdyn.matching.grouping import group_walks
from gaitdyn.recognizer import Recognizer
from gaitdyn.segmenters.person import fetch_model
from gaitdyn.site.file import read_site
from gaitdyn.site.keeping import Keeper
from gaitdyn.site.monitor import Monitor
from gaitdyn.site.watching import watch
from gaitdyn.walk import Walk

__version__ = "0.6.0"

__all__ = [
    "METHODS",
    "Background",
    "Calibration",
    "CameraError",
    "Candidate",
    "Erasure",
    "Explanation",
    "GaitError",
    "GaitWarning",
    "Gallery",
    "GalleryError",
    "Identification",
    "InputError",
    "Keeper",
    "Look",
    "Monitor",
    "NoWalkError",
    "Recognizer",
    "UnfinishedError",
    "Verification",
    "Walk",
    "cluster",
    "enroll_folder",
    "evaluate",
    "fetch_model",
    "group_walks",
    "iter_walks",
    "limit_threads",
    "read_site",
    "read_walks",
    "show_progress",
    "train_background",
    "watch",
]
