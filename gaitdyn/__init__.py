"""gaitdyn tells who is walking, from one or more fixed cameras, on a CPU."""

from gaitdyn.capture import iter_walks, read_walks
from gaitdyn.capture.site import read_site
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
    Explanation,
    Gallery,
    Identification,
    Look,
    Verification,
)
from gaitdyn.gallery.bulk import enroll_folder
from gaitdyn.jobs import cluster
from gaitdyn.keeping import Keeper
from gaitdyn.matching.grouping import group_walks
from gaitdyn.parallel import limit_threads
from gaitdyn.person import fetch_model
from gaitdyn.progress import show_progress
from gaitdyn.recognizer import Recognizer
from gaitdyn.walk import Walk
from gaitdyn.watching import watch

__version__ = "0.6.0"

__all__ = [
    "METHODS",
    "Background",
    "Calibration",
    "CameraError",
    "Candidate",
    "Explanation",
    "GaitError",
    "GaitWarning",
    "Gallery",
    "GalleryError",
    "Identification",
    "InputError",
    "Keeper",
    "Look",
    "NoWalkError",
    "Recognizer",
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
