"""The built-in methods, by name."""

from gaitdyn.dynamics import ShapeDynamics, WidthDynamics
from gaitdyn.ehi import EhiAnfis, EhiBands, Gei
from gaitdyn.errors import InputError
from gaitdyn.matching.fused import Fused
from gaitdyn.recognizer import Recognizer

_BUILT_IN: list[Recognizer] = [
    WidthDynamics(),
    EhiAnfis(),
    ShapeDynamics(),
    EhiBands(),
    Gei(),
    Fused(),
]

METHODS = {method.name: method for method in _BUILT_IN}
DEFAULT_METHOD = "fused"


def find_method(method: str | Recognizer | None) -> Recognizer:
    """A built-in method by name, the default for None, or the recognizer given."""
    if method is None:
        return METHODS[DEFAULT_METHOD]
    if isinstance(method, str) and method in METHODS:
        return METHODS[method]
    if isinstance(method, str | type) or not hasattr(method, "fit"):
        raise InputError(
            f"no method {method!r}; give a recognizer object, or one of {', '.join(METHODS)}."
        )
    return method


def blend_of(method: Recognizer) -> tuple[tuple[ShapeDynamics, float], bool]:
    """The templates that a gallery keeps for a method, and whether it must rank by its own model.

    A method with a `blend` says which estimators it has and their share beside the energy images.
    For any other, the default's energy images give only the evidence. So they do for a subclass
    that inherits a blend, but fits in its own way.
    """
    owners = (vars(each) for each in type(method).__mro__)
    nearest = next(filter(None, ({"blend", "fit", "fit_view"} & own.keys() for own in owners)), ())
    return getattr(method, "blend", (ShapeDynamics(), 0.0)), "blend" not in nearest
