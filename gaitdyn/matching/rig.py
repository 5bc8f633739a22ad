"""Matches a walk's cameras to a gallery's."""

import warnings
from collections.abc import Collection
from dataclasses import replace

from gaitdyn.base.names import UNNAMED, camera_label
from gaitdyn.errors import CameraError, GaitWarning
from gaitdyn.walk import Walk


def for_enrolment(walk: Walk, cameras: Collection[str]) -> Walk:
    """The walk under the gallery's names for its cameras. New named cameras are welcome."""
    if UNNAMED in cameras and walk.cameras != (UNNAMED,):
        raise CameraError(
            f"the gallery's one camera has no name, and this walk names {_listed(walk.cameras)}. "
            "Leave the name out, or start a gallery with named cameras."
        )
    return _under_only_camera(walk, cameras) if walk.cameras == (UNNAMED,) and cameras else walk


def for_probing(walk: Walk, cameras: Collection[str]) -> Walk:
    """The walk, with only those cameras that the gallery has."""
    if walk.cameras == (UNNAMED,) or (UNNAMED in cameras and len(walk.cameras) == 1):
        return _under_only_camera(walk, cameras)
    shared = {camera: view for camera, view in walk.views.items() if camera in cameras}
    if len(shared) < len(walk.views):
        unknown = _listed([camera for camera in walk.views if camera not in shared])
        message = f"the gallery has no camera {unknown}; it has {_listed(cameras)}."
        if not shared:
            raise CameraError(message)
        warnings.warn(message, GaitWarning, stacklevel=3)
        return replace(walk, views=shared)
    return walk


def under_known_cameras(walk: Walk, cameras: Collection[str]) -> Walk:
    """`for_probing` where any camera is welcome."""
    return _under_only_camera(walk, cameras) if len(cameras) == len(walk.views) == 1 else walk


def _under_only_camera(walk: Walk, cameras: Collection[str]) -> Walk:
    if len(cameras) > 1:
        raise CameraError(
            f"the gallery has the cameras {_listed(cameras)}. Say which one saw this walk, "
            f"as in {min(cameras)}=PATH or {{{min(cameras)!r}: ...}}."
        )
    if walk.cameras == tuple(cameras):
        return walk
    return replace(walk, views=dict(zip(cameras, walk.views.values(), strict=True)), offsets_s={})


def _listed(cameras: Collection[str]) -> str:
    return ", ".join(map(camera_label, sorted(cameras)))
