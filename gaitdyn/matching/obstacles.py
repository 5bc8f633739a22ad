"""The causes, other than the walker, that a name can be lost to. Each is a reason for `unknown`."""

from collections.abc import Callable, Collection

from gaitdyn.crossview import Background
from gaitdyn.crossview.training import FEWEST_FOR_NAMES
from gaitdyn.matching.scores import Scored
from gaitdyn.walk import PERSON, SCENE

_UNSEEN_VIEW = "it is seen from another view than anyone was enrolled in"


def other_view(scored: Scored, background: Background | None) -> str | None:
    """If neither the gallery nor its background knows one of the walk's views."""
    if not (background and scored.across):
        return f"{_UNSEEN_VIEW}, and the gallery has no background" if scored.unseen_view else None
    if any(own.in_view.any() for own in scored.own.values()) or not scored.across.unseen_view:
        return None
    if not background.can_name:
        return f"{_UNSEEN_VIEW}, and the background has fewer than {FEWEST_FOR_NAMES} people"
    return f"{_UNSEEN_VIEW}, and the background never saw one of the two views"


def other_segmenter(own: str | None, of_nearest: Callable[[], Collection[str]]) -> str | None:
    """If one built-in segmenter cut the walk out, and only the other its best candidate's."""
    if own not in (PERSON, SCENE):
        return None
    other, theirs = SCENE if own == PERSON else PERSON, of_nearest()
    if other not in theirs or own in theirs:
        return None
    return (
        f"the {own} model cut it out, and the {other} model the nearest member's walks: "
        f"read it with the segmenter {other}"
    )
