"""Masks as segmenters and snapshot tools write them give the walk of clean ones."""

import pickle
from datetime import datetime, timedelta

import cv2
import numpy as np
import pytest
from films import crossing, overlap
from PIL import Image
from walkers import gallery_of, masks, save_frames

from gaitdyn import InputError, Walk, read_walks

CLEAN = (masks(0) > 127).view(np.uint8)
EXPECTED = Walk.from_masks(CLEAN).views[""]


def assert_clean(source, **options):
    (walk,) = read_walks(source, **options)
    np.testing.assert_array_equal(walk.views[""].frames, EXPECTED.frames)
    return walk


def parts(labels):
    def painted(mask):
        _, top, _, height = cv2.boundingRect(mask)
        down = (np.arange(len(mask)) - top) / height
        return mask * np.array(labels)[np.searchsorted([0.15, 0.52, 0.93], down)][:, None]

    return np.array(list(map(painted, CLEAN)))


@pytest.mark.parametrize(
    "stack",
    [
        parts([1, 2, 8, 10]).astype("u1"),
        parts([13, 5, 9, 1]).astype("f4"),
        parts([250, 1, 60, 255]).astype("u1"),
        parts([1, 1, 2, 2]),
        parts([1, 2, 2, 2]),
        np.where(CLEAN, parts([1, 2, 3, 0]), 255).astype("u1"),
        CLEAN[:, None],
        CLEAN[None],
        np.stack([1.0 - CLEAN, 1.0 * CLEAN], axis=1),
    ],
    ids=[
        "parts",
        "floats",
        "wide",
        "halves",
        "head",
        "scene is 255",
        "channel",
        "batch",
        "two classes",
    ],
)
def test_labels_and_axes(tmp_path, stack):
    np.save(tmp_path / "a.npy", stack)
    assert_clean(tmp_path / "a.npy")
    np.testing.assert_array_equal(Walk.from_masks(stack).views[""].frames, EXPECTED.frames)


def test_opencvs_mark_for_a_shadow_is_no_label(tmp_path):
    shadowed = np.maximum(255 * CLEAN, 127 * np.roll(CLEAN, 20, axis=2))
    assert_clean(save_frames(tmp_path, shadowed))


@pytest.mark.parametrize(
    "palette",
    [
        [(84, 1, 68), *[(37, 231, 253)] * 4],
        [(0, 128, 0), *[(0, 0, 128)] * 4],
        [(0, 0, 0), (0, 0, 40), (255, 255, 255), (0, 90, 0), (200, 0, 0)],
        [(120, 120, 120), (0, 0, 40), (255, 255, 255), (0, 90, 0), (200, 0, 0)],
    ],
    ids=["yellow on purple", "equally bright", "parts on black", "parts on grey"],
)
def test_palettes_of_any_colours(tmp_path, palette):
    assert_clean(save_frames(tmp_path, np.array(palette, np.uint8)[parts([1, 2, 3, 4])]))


@pytest.mark.parametrize("labels", [(1, 2), (1, 255), (24001, 24002)])
def test_people_with_labels_stay_apart_where_they_touch(tmp_path, labels):
    size = 120, 300
    back, front = (crossing(p, size=size, start_s=s) > 127 for p, s in ((0, -0.8), (3, -1.2)))
    assert (back & front).any(axis=(1, 2)).mean() > 0.2
    np.save(tmp_path / "a.npy", np.where(front, labels[1], back * labels[0]))
    walks = read_walks(tmp_path / "a.npy")
    assert [len(walk) > 50 for walk in walks] == [True, True]


@pytest.mark.parametrize("orientation", range(2, 9))
@pytest.mark.parametrize("kind", ["png", "tif"])
def test_exif_rotation_is_honoured(tmp_path, orientation, kind):
    turn = Image.Transpose
    undo = [turn.FLIP_LEFT_RIGHT, turn.ROTATE_180, turn.FLIP_TOP_BOTTOM, turn.TRANSPOSE]
    undo += [turn.ROTATE_90, turn.TRANSVERSE, turn.ROTATE_270]
    exif = Image.Exif()
    exif[0x0112] = orientation
    for number, mask in enumerate(255 * CLEAN):
        stored = Image.fromarray(mask).transpose(undo[orientation - 2])
        stored.save(tmp_path / f"{number}.{kind}", exif=exif)
    np.testing.assert_array_equal(assert_clean(tmp_path).views[""].boxes_px, EXPECTED.boxes_px)


def test_stacks_in_other_files(tmp_path):
    np.savez_compressed(tmp_path / "a.npz", masks=CLEAN, fps=25)
    cv2.imwritemulti(str(tmp_path / "a.tiff"), list(255 * CLEAN))
    (tmp_path / "090").mkdir()
    (tmp_path / "090/090.pkl").write_bytes(pickle.dumps(255 * CLEAN))
    save_frames(tmp_path / "floats", CLEAN.astype("f8"), "{}.tif")
    for name in "a.npz", "a.tiff", "090/090.pkl", "090", "floats":
        assert_clean(tmp_path / name)


def test_stacks_that_cannot_be_used_say_why(tmp_path):
    np.savez(tmp_path / "a.npz", side=CLEAN, front=CLEAN)
    cv2.imwritemulti(str(tmp_path / "whole.tif"), list(CLEAN))
    (tmp_path / "cut.tif").write_bytes((tmp_path / "whole.tif").read_bytes()[:9000])
    cv2.imwrite(str(tmp_path / "one.tif"), CLEAN[0])
    for name, cause in {
        "a.npz": "side, front",
        "cut.tif": "damaged",
        "one.tif": "one image",
    }.items():
        with pytest.raises(InputError, match=cause):
            read_walks(tmp_path / name)


def test_commands_read_a_pickle_without_running_it(run, tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").mkdir, ()

    (tmp_path / "trap.pkl").write_bytes(pickle.dumps(Trap()))
    np.savez(tmp_path / "trap.npz", np.array([[[Trap()]]]))
    (tmp_path / "tree/Ada/nm-01/090").mkdir(parents=True)
    (tmp_path / "tree/Ada/nm-01/090/090.pkl").write_bytes(pickle.dumps(255 * CLEAN))
    assert run("enroll", "p.gait", "--from", "tree").stdout.startswith("Enrolled Ada: 1 walk")
    for name in "trap.pkl", "trap.npz":
        assert run("inspect", name).exit_code == run("enroll", "p.gait", "Eve", name).exit_code == 2
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize(
    "named",
    [
        lambda t: f"{t:%Y%m%d_%H%M%S_%f}"[:-3],
        lambda t: f"door2 {t:%Y-%m-%dT%H-%M-%S.%f}",
        lambda t: f"{t:%H-%M-%S}-{t.microsecond // 1000}",
        lambda t: f"{t.timestamp():.3f}".rstrip("0") + "0" * (not t.microsecond),
        lambda t: f"cam_{round(t.timestamp() * 1000)}",
        lambda t: f"01-{t:%Y%m%d%H%M%S}-{t.microsecond // 40_000:02}",
    ],
    ids=["date", "ISO", "clock, unpadded", "Unix", "Unix in ms", "frame of the second"],
)
def test_snapshots_are_timed_by_their_names(tmp_path, named):
    start = datetime(2024, 12, 31, 23, 59, 59)
    times = (start + timedelta(milliseconds=40 * n) for n in range(len(CLEAN)))
    walk = assert_clean(save_frames(tmp_path, 255 * CLEAN, "{}.png", list(map(named, times))))
    np.testing.assert_allclose(walk.views[""].times_s, EXPECTED.times_s, atol=1e-5)


@pytest.mark.parametrize("step", [1, 2])
def test_the_recordings_own_time_in_every_name_is_not_the_frames(tmp_path, step):
    numbers = range(0, step * len(CLEAN), step)
    folder = save_frames(tmp_path, 255 * CLEAN, "20241001_100058_{:04}.png", numbers)
    assert assert_clean(folder).end_s == pytest.approx(step * EXPECTED.times_s[-1])


@pytest.mark.parametrize("name", ["01_02_{:03}.png", "2024-10-01_{:04}.png", "20241001_{:06}.png"])
def test_a_count_is_no_time_whatever_stands_before_it(tmp_path, name):
    walk = assert_clean(save_frames(tmp_path, 255 * CLEAN, name))
    assert walk.end_s - walk.start_s == pytest.approx(EXPECTED.times_s[-1])


@pytest.mark.parametrize("zoom", [2, 4])
def test_enlarged_soft_edges_are_no_labels(zoom):
    soft = np.array([cv2.GaussianBlur(255 * mask, (0, 0), 2) for mask in CLEAN[:30]])
    large = soft.repeat(zoom, axis=1).repeat(zoom, axis=2)
    found, expected = (Walk.from_masks(each).views[""].frames for each in (large, large > 127))
    assert np.abs(found.astype(int) - expected).mean() < 1


def test_a_child_with_a_label_is_no_part_of_the_adult(tmp_path):
    adult = crossing(0, size=(180, 300), seconds=2, start_s=0.3) > 127
    child = np.zeros_like(adult)
    for mask, small in zip(adult, child, strict=True):
        x, y, width, height = cv2.boundingRect(mask.view("u1"))
        figure = mask[y : y + height, x : x + width][::2, ::2]
        small[y + height - len(figure) :, x + width - 2 :][: len(figure), : figure.shape[1]] = (
            figure
        )
    np.save(tmp_path / "a.npy", np.where(child, 2, adult))
    assert len(read_walks(tmp_path / "a.npy")) == 2


def test_logits_are_for_the_body_above_zero(tmp_path):
    inside, outside = (
        np.array([cv2.distanceTransform(mask, cv2.DIST_L2, 3) for mask in each])
        for each in (CLEAN, 1 - CLEAN)
    )
    logits = np.concatenate(
        [4 * np.tanh(inside / 4) - 30 * np.tanh(outside / 12), -1 - outside[:9]]
    )
    np.save(tmp_path / "a.npy", logits)
    assert_clean(tmp_path / "a.npy")
    np.testing.assert_array_equal(Walk.from_masks(logits).views[""].frames, EXPECTED.frames)


@pytest.mark.parametrize(("ignore", "brush"), [(255, 5), (255, 3), (-1, 7)])
@pytest.mark.parametrize("labels", [[15] * 4, [1, 2, 3, 4]], ids=["a person", "parts"])
def test_an_outline_to_ignore_is_no_part_of_the_body(tmp_path, ignore, brush, labels):
    around = np.array([cv2.dilate(mask, np.ones((brush, brush), "u1")) for mask in CLEAN])
    stack = np.where(CLEAN, parts(labels), ignore * around.astype(int))
    np.save(tmp_path / "a.npy", stack)
    assert_clean(tmp_path / "a.npy")
    np.testing.assert_array_equal(Walk.from_masks(stack).views[""].frames, EXPECTED.frames)


@pytest.mark.parametrize("label", [12, 20])
def test_a_dog_with_a_label_is_no_part_of_the_body(tmp_path, label):
    dogs = np.zeros_like(CLEAN)
    for mask, dog in zip(CLEAN, dogs, strict=True):
        left, top, width, height = cv2.boundingRect(mask)
        x, y = left + width // 2 + height // 4, top + height - height // 5
        cv2.ellipse(dog, (x, y), (height // 4, height // 10), 0, 0, 360, label, -1)
        for leg in x - height // 6, x + height // 6:
            cv2.line(dog, (leg, y), (leg, top + height - 1), label, 3)
    assert_clean(save_frames(tmp_path, np.where(CLEAN, 15, dogs)))


@pytest.mark.parametrize(("width", "body", "scene"), [(1, 255, 0), (3, 1, 0), (2, 0, 255)])
def test_a_line_around_the_picture_is_not_the_scene(tmp_path, width, body, scene):
    stack = np.full_like(CLEAN, body)
    inside = slice(None), slice(width, -width), slice(width, -width)
    stack[inside] = np.where(CLEAN[inside], body, scene)
    assert_clean(save_frames(tmp_path, stack))
    np.testing.assert_array_equal(Walk.from_masks(stack).views[""].frames, EXPECTED.frames)


@pytest.mark.parametrize("widths", [(1, 0, 1, 0), (0, 1, 0, 1), (0, 0, 2, 2), (1, 2, 3, 1)])
def test_nor_is_a_line_along_some_edges_a_body(tmp_path, widths):
    top, bottom, left, right = widths
    height, width = CLEAN.shape[1:]
    stack = np.ones_like(CLEAN)
    inside = slice(None), slice(top, height - bottom), slice(left, width - right)
    stack[inside] = CLEAN[inside]
    assert_clean(save_frames(tmp_path, stack))
    np.testing.assert_array_equal(Walk.from_masks(stack).views[""].frames, EXPECTED.frames)


def test_raw_thermal_pictures_are_stretched(tmp_path):
    truth = crossing(0)
    raw = np.random.default_rng(0).normal(7900 + 420 * (truth / 255), 25).astype("u2")
    stretched = np.interp(raw, (raw.min(), raw.max()), (0, 255)).astype("u1")
    found, expected = (
        overlap(*read_walks(save_frames(tmp_path / name, frames)), truth)
        for name, frames in (("raw", raw), ("stretched", stretched))
    )
    assert found == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize(
    ("name", "cause"), [("{}.npy", "Stack them"), ("{}.txt", "YOLO"), ("{}.json", "COCO")]
)
def test_a_file_for_each_frame_that_is_no_image_gets_one_message(run, tmp_path, name, cause):
    (tmp_path / "frames").mkdir()
    for number, mask in enumerate(CLEAN[:9]):
        with (tmp_path / "frames" / name.format(number)).open("wb") as file:
            np.save(file, mask)
    gallery_of(2, "p.gait").close()
    (line,) = run("identify", "p.gait", "frames").stderr.splitlines()
    assert cause in line


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("{}.npz", np.savez_compressed),
        ("{}.pkl", lambda path, mask: path.write_bytes(pickle.dumps(mask))),
        ("{}.npy", lambda path, mask: np.save(path, [1 - mask, mask])),
    ],
    ids=["archives", "pickles", "a plane for each class"],
)
def test_any_array_for_each_frame_gets_one_message(run, tmp_path, name, write):
    (tmp_path / "frames").mkdir()
    for number, mask in enumerate(CLEAN[:9]):
        write(tmp_path / "frames" / name.format(number), mask)
    gallery_of(2, "p.gait").close()
    (line,) = run("identify", "p.gait", "frames").stderr.splitlines()
    assert "Stack them" in line


def test_a_recording_of_one_frame_does_not_spoil_its_folder(run, tmp_path):
    (tmp_path / "walks").mkdir()
    np.save(tmp_path / "walks" / "a.npy", CLEAN[:1])
    np.save(tmp_path / "walks" / "b.npy", CLEAN)
    gallery_of(2, "p.gait").close()
    assert "b.npy" in run("identify", "p.gait", "walks").stdout
