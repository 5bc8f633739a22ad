"""The optional person model: Google's BlazePose networks, and our cropping and following."""

from gaitdyn.person.cutting import bodies_of
from gaitdyn.person.files import fetch_model, is_installed
from gaitdyn.person.following import Follower

__all__ = ["Follower", "bodies_of", "fetch_model", "is_installed"]
