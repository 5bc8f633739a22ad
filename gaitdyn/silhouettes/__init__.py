"""From masks to normalized frames, their row profiles and the phase of the step."""

from gaitdyn.silhouettes.bodies import Body, find_bodies
from gaitdyn.silhouettes.direction import plausible_facings, stance_drift
from gaitdyn.silhouettes.masks import binary_mask
from gaitdyn.silhouettes.phase import Rhythm, step_rhythm
from gaitdyn.silhouettes.profiles import RowProfiles, row_profiles
from gaitdyn.silhouettes.recordings import normalize_masks
from gaitdyn.silhouettes.sequence import RATE_HZ, SIZE, DroppedFrame, Silhouettes

__all__ = [
    "RATE_HZ",
    "SIZE",
    "Body",
    "DroppedFrame",
    "Rhythm",
    "RowProfiles",
    "Silhouettes",
    "binary_mask",
    "find_bodies",
    "normalize_masks",
    "plausible_facings",
    "row_profiles",
    "stance_drift",
    "step_rhythm",
]
