"""The optional person model: Google's BlazePose networks, and our cropping and following."""

from gaitdyn.segmenters.person.cutting import bodies_of
from gaitdyn.segmenters.person.files import fetch_model, is_installed
from gaitdyn.segmenters.person.following import Follower

__all__ = ["Follower", "bodies_of", "fetch_model", "is_installed"]
