"""Sizes past which input is refused. All lie well above real use."""

from gaitdyn.errors import CrowdError, InputError

#: Pixels in one frame; 8K video has 33 million.
MAX_FRAME_PIXELS = 50_000_000

#: Frames in one folder or stack of masks: over five hours at 25 frames a second.
MAX_MASK_FRAMES = 500_000

#: A stack of masks that has to be unpacked into memory. A `.npy` file is mapped, and may be larger.
MAX_STACK_BYTES = 2_000_000_000

#: Frames in one walk from one camera: ten minutes at 50 frames a second.
MAX_WALK_FRAMES = 30_000

#: The lowest frame rate. Below it, a step falls between two frames.
MIN_FPS = 5.0

#: The highest frame rate.
MAX_FPS = 1000.0

#: People in one frame.
MAX_PEOPLE = 100

#: Recordings that one background learns from. Each takes about 25 kB while it does.
MAX_BACKGROUND_RECORDINGS = 200_000

#: Calibration walks in one gallery. Each is scored again after every change.
MAX_CALIBRATION_WALKS = 1000

#: Passages that get one answer together.
MAX_PASSAGES_TOGETHER = 1000

#: A background's file; real ones have 7 to 9 MB.
MAX_BACKGROUND_BYTES = 64_000_000

#: Characters in the name of a person or a camera.
MAX_NAME_LENGTH = 200


def check_frame_size(height: int, width: int) -> None:
    """Refuse a frame of more than `MAX_FRAME_PIXELS`."""
    if height * width > MAX_FRAME_PIXELS:
        raise InputError(
            f"a frame of {width} x {height} is past the limit of {MAX_FRAME_PIXELS:,} pixels."
        )


def check_mask_count(count: int) -> None:
    """Refuse more than `MAX_MASK_FRAMES` masks."""
    if count > MAX_MASK_FRAMES:
        raise InputError(f"{count:,} frames are past the limit of {MAX_MASK_FRAMES:,}.")


def check_stack_bytes(size: int) -> None:
    """Refuse more than `MAX_STACK_BYTES`."""
    if size > MAX_STACK_BYTES:
        raise InputError(
            f"{size:,} bytes of masks are past the limit of {MAX_STACK_BYTES:,}. Save them as .npy."
        )


def check_people(count: int) -> None:
    """Refuse more than `MAX_PEOPLE` in view."""
    if count > MAX_PEOPLE:
        raise CrowdError(
            f"more than {MAX_PEOPLE} people are in view at once, which is past the limit. "
            "Choose a part of the picture with --region."
        )


def check_calibration_walks(count: int) -> None:
    """Refuse more than `MAX_CALIBRATION_WALKS`."""
    if count > MAX_CALIBRATION_WALKS:
        raise InputError(
            f"{count:,} walks are past a calibration's limit of {MAX_CALIBRATION_WALKS:,}."
        )


def check_passages_together(count: int) -> None:
    """Refuse more than `MAX_PASSAGES_TOGETHER`."""
    if count > MAX_PASSAGES_TOGETHER:
        raise InputError(
            f"{count:,} passages are past the limit of {MAX_PASSAGES_TOGETHER:,} for one answer."
        )


def check_fps(fps: float) -> None:
    """Refuse a frame rate outside `MIN_FPS` to `MAX_FPS`."""
    try:
        valid = bool(MIN_FPS <= fps <= MAX_FPS)
    except (TypeError, ValueError):
        valid = False
    if not valid:
        raise InputError(
            f"the frame rate must be {MIN_FPS:g} to {MAX_FPS:g} a second, not {fps!r}."
        )
