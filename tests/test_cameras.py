import numpy as np
import pytest
from walkers import masks, rig_walk, silhouettes

from gaitdyn import GaitWarning, Walk
from gaitdyn.cameras import align, outline, synthesize, synthesize_by_phase, synthesized_widths
from gaitdyn.silhouettes import step_rhythm


def frames_off(first, second, offset_s, side_on):
    """How far the alignment is from the truth, up to whole steps."""
    step_s = 1 / step_rhythm(side_on).cadence_hz
    miss = align(first, second).offset_s - offset_s
    return 25 * abs(miss - step_s * round(miss / step_s))


def test_the_synthesized_width_of_a_turning_ellipse_is_constant():
    around = np.linspace(0, 2 * np.pi, 3600)
    heading = np.linspace(0, np.pi, 50)[:, None]
    rim = (7 * np.cos(around) + 3j * np.sin(around)) * np.exp(1j * heading)
    widths = np.ptp(rim.real, axis=1), np.ptp(rim.imag, axis=1)
    assert np.ptp(widths[0]) > 7
    np.testing.assert_allclose(synthesized_widths(*widths), np.hypot(14, 6), rtol=1e-4)


@pytest.mark.parametrize("view", [0, 18, 36, 54, 72, 90])
@pytest.mark.parametrize("late_s", [-0.45, 0.3])
def test_cameras_at_right_angles_are_aligned_within_a_frame(view, late_s):
    first = silhouettes(1, view)
    second = silhouettes(1, view + 90, start_s=late_s, fps=30, frames=80)
    assert frames_off(first, second, late_s, silhouettes(1)) <= 1


def test_cropped_frames_are_aligned_by_the_legs():
    first, second = (
        Walk.from_masks(silhouettes(2, view, start_s=late_s).frames).views[""]
        for view, late_s in ((36, 0), (126, 0.28))
    )
    assert frames_off(first, second, 0.28, silhouettes(2)) <= 1.5


def test_the_synthesized_silhouette_depends_less_on_heading_than_one_view():
    def profile(view):
        both = synthesize(silhouettes(0, view), silhouettes(0, view + 90), 0)
        return both.width_px.mean(axis=0), outline(silhouettes(0, view)).width_px.mean(axis=0)

    fused, single = np.ptp([profile(view) for view in (0, 36, 72)], axis=0).mean(axis=1)
    assert fused < single / 2


def test_only_moments_that_both_cameras_saw_are_synthesized():
    holed = masks(0, 0).copy()
    holed[30:40] = 0
    both = synthesize(silhouettes(0), Walk.from_masks(holed).views[""], offset_s=0.4)
    np.testing.assert_allclose(both.times_s * 25, [*range(10, 40), *range(50, 75)])


def test_a_camera_that_shows_nobody_is_left_out_with_a_warning():
    with pytest.warns(GaitWarning, match="camera front: no walk found"):
        walk = Walk.from_masks({"side": masks(0), "front": np.zeros((30, 40, 40))})
    assert walk.cameras == ("side",)


def test_changing_an_outline_changes_no_later_one():
    rig = rig_walk(0)
    before = synthesize_by_phase(*rig.views.values()).width_px
    rig.outline("side").width_px[:] = 0
    np.testing.assert_array_equal(synthesize_by_phase(*rig.views.values()).width_px, before)
