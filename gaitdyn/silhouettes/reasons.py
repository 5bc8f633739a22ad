"""Why a frame is left out of every passage, and what a user can do about it."""

KEPT = ""
BLANK = "blank"
BROKEN = "broken"
NOT_A_PERSON = "not shaped like a person"
STACKED = "too tall and thin for one person"
DARK = "too dark to outline"
LYING = "lying on its side"
UPSIDE_DOWN = "upside down"
REFLECTION = "a reflection of the walker"
LEGS_HIDDEN = "with the legs hidden"
STANDING = "standing still"
NOT_STEPPING = "without steps"
TURNING = "turning or stopping"
OVERLAPPING = "overlapping someone else"
FAR_BEHIND = "far behind a nearer walker"
TOO_SHORT = "in too short a stretch"
CUT_OFF = {side: f"cut off by the {side} edge" for side in ("left", "right", "top", "bottom")}

#: In a dark picture, these only say that parts of the body were missed.
MISSHAPEN = BROKEN, NOT_A_PERSON, STACKED

WAYS_OUT = {
    BROKEN: "Nothing may hide the body, and the scene must differ from the clothes.",
    NOT_A_PERSON: "Leave clutter out with --region.",
    STACKED: "Film one person at a time. If the picture is squeezed, give --pixel-aspect.",
    LYING: "If the camera lies on its side, give --rotate 90 or --rotate 270.",
    UPSIDE_DOWN: "If the camera hangs upside down, give --rotate 180.",
    LEGS_HIDDEN: (
        "Something hides the legs, such as a desk, a hedge or a low wall. "
        "Move it or the camera, to show the feet."
    ),
    STANDING: "Film the person walking, with their legs in view.",
    NOT_STEPPING: "Film the person walking. If the video plays too fast or slowly, give --fps.",
    TURNING: "Film a straight stretch of the path.",
    OVERLAPPING: "Film one person at a time, or from where they do not hide each other.",
    FAR_BEHIND: "Leave the nearer path out with --region.",
    TOO_SHORT: "Film a longer stretch of the path. If the video plays too fast, give --fps.",
} | dict.fromkeys(CUT_OFF.values(), "Move the camera back or turn it, to show head and feet.")
