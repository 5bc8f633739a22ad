"""Masks as people save them, to small labels with 0 for the scene."""

import cv2
import numpy as np

from gaitdyn.base.arrays import AnyArray, ByteArray
from gaitdyn.base.limits import check_frame_size
from gaitdyn.errors import InputError
from gaitdyn.silhouettes.sequence import pixel_sums

#: In pixels.
MIN_SIDE = 8

# Scores between 0 and 1 that span less than this show nobody.
_MIN_SCORE_RANGE = 0.25

# Labels fill areas, where soft edges and JPEG's noise change from pixel to pixel. In a label
# image, this share of the lesser values' pixels have three neighbours like themselves.
_FLAT_SHARE = 0.6

# A body has at most this many labelled parts.
_FEW_LABELS = 32

# Where there are more labels, the median one must be as large as a person.
_PERSON_PIXELS = 200

_MOST_LABELS = 128

# OpenCV's background subtractors give a shadow this value, and the body 255.
_SHADOW = 127

# A line along an edge of the picture is at most this wide.
_BORDER_PX = 4

# The scene fills this share of the row just inside such a line.
_INSIDE_BORDER = 0.75

# An "ignore" outline leaves the body at most this share of its edge to the scene.
_UNOUTLINED = 0.1

_BESIDE = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def binary_mask(image: AnyArray) -> ByteArray:
    """1 on the body and 0 elsewhere, whatever the image's type, range, channels or polarity.

    Examples
    --------
    >>> inverted = np.full((8, 8), 65535, np.uint16)
    >>> inverted[2:6, 3:5] = 0
    >>> int(binary_mask(inverted).sum())
    8
    """
    return (label_mask(image) > 0).view(np.uint8)


def label_mask(image: AnyArray) -> ByteArray:
    """`binary_mask`, but the parts or people that a segmenter told apart are 1, 2, 3 and so on.

    Examples
    --------
    >>> palette = np.full((8, 8, 3), (84, 1, 68), np.uint8)
    >>> palette[1:4, 2:6], palette[4:7, 2:6] = (0, 0, 128), (0, 128, 0)
    >>> label_mask(palette)[:, 3].tolist()
    [0, 1, 1, 1, 2, 2, 2, 0]
    """
    image = _without_border(shaped(image))
    labels = _labels(image)
    if labels is not None:
        return labels
    plane = _one_plane(image)[None]
    return _thresholded(plane, *_ranges(plane))[0]


def label_stack(planes: AnyArray) -> ByteArray:
    """`label_mask` for each of (masks, height, width), and quick where they have no labels."""
    if any(_lines_px(planes[0])):
        return np.array(list(map(label_mask, planes)))
    if planes.dtype in (np.uint8, np.bool_) and planes.view(np.uint8).max() <= 1:
        return _on_empty_scene(planes.view(np.uint8))
    # Labels show where most is left over, or lost, by a threshold.
    low, high = _ranges(planes)
    if planes.dtype.kind == "f" or (high.astype(float) - low).max() > 1:
        is_between = (planes > _for_each(low)) & (planes < _for_each(high))
        between = pixel_sums(is_between.view(np.uint8))
        if between.any() and _labels(planes[between.argmax()]) is not None:
            return np.array(list(map(label_mask, planes)))
    return _thresholded(planes, low, high)


def shaped(image: AnyArray) -> AnyArray:
    """A checked mask of shape (height, width), or (height, width, 3) if it has colours."""
    try:
        image = np.asarray(image)
    except ValueError as error:
        raise InputError("a mask's rows differ in length.") from error
    if image.dtype.kind not in "biuf":
        raise InputError(f"masks must be numbers or booleans, not {image.dtype}.")
    if image.ndim == 3 and 0 < len(image) < MIN_SIDE <= image.shape[2]:
        image = image[0] if len(image) == 1 else _strongest_plane(image)
    if image.ndim not in (2, 3) or image.shape[2:] > (4,) or 0 in image.shape[2:]:
        raise InputError(f"a mask must have the shape (height, width), not {image.shape}.")
    if min(image.shape[:2]) < MIN_SIDE:
        raise InputError(f"a mask of {image.shape[1]} x {image.shape[0]} pixels is too small.")
    check_frame_size(*image.shape[:2])
    if image.ndim == 2:
        return image
    if image.shape[2] in (2, 4) and image[..., -1].min() != image[..., -1].max():
        return image[..., -1]
    is_grey = image.shape[2] < 3 or all((image[..., 0] == image[..., n]).all() for n in (1, 2))
    return image[..., 0] if is_grey else image[..., :3]


def is_mask(image: AnyArray) -> bool:
    """Whether an image is no photograph: it has labels, or mostly its darkest and lightest tone.

    Examples
    --------
    >>> is_mask(np.eye(16)), is_mask(np.arange(256).reshape(16, 16))
    (True, False)
    """
    image = _without_border(shaped(image))
    plane = _one_plane(image).astype(np.float32)
    low, high = plane.min(), plane.max()
    margin = 0.04 * (high - low)
    dark, light = np.mean(plane <= low + margin), np.mean(plane >= high - margin)
    between = 1 - dark - light
    # Black bars can make a photograph mostly dark, but then hardly any of it is lightest.
    if between < 0.4 and min(dark, light) > 0.1 * between:
        return True
    return (labels := _labels(image)) is not None and bool(_rim(labels).astype(bool).mean() < 0.5)


def _strongest_plane(planes: AnyArray) -> AnyArray:
    """A network's output, with one plane for each class or person, as labels."""
    low, high = float(planes.min()), float(planes.max())
    is_sure = planes.max(axis=0) > (0 if low < 0 else (low + high) / 2)
    return np.where(is_sure, planes.argmax(axis=0) + 1, 0)


def _rim(image: AnyArray) -> AnyArray:
    return np.concatenate([image[0], image[-1], image[:, 0], image[:, -1]])


def _lines_px(image: AnyArray) -> list[int]:
    """For each of `_from_each_edge`, the width of a line along it that is not the scene's."""
    if min(image.shape[:2]) < 8 * _BORDER_PX:
        return []
    # Every edge has one of these two corners.
    inside = image[_BORDER_PX:-_BORDER_PX, _BORDER_PX:-_BORDER_PX]
    if all(np.array_equal(image[at, at], inside[at, at]) for at in (0, -1)):
        return []
    scene = _scene_within_lines(image)
    return [_line_px(side, scene) for side in _from_each_edge(image)]


def _line_px(side: AnyArray, scene: AnyArray) -> int:
    """Of one value, in the first rows."""
    rows = side[: _BORDER_PX + 1, _BORDER_PX:-_BORDER_PX]
    if np.array_equal(rows[0, 0], scene):
        return 0
    shares = (rows == rows[0, 0]).reshape(*rows.shape[:2], -1).all(axis=2).mean(axis=1)
    width = int((shares < 1).argmax())
    return width if shares[width] < 1 - _INSIDE_BORDER else 0


def _from_each_edge(image: AnyArray) -> list[AnyArray]:
    """Views whose first row is the top, the bottom, the left and the right."""
    turned = image.swapaxes(0, 1)
    return [image, image[::-1], turned, turned[::-1]]


def _scene_within_lines(image: AnyArray) -> AnyArray:
    rim = _rim(image[_BORDER_PX:-_BORDER_PX, _BORDER_PX:-_BORDER_PX])
    return np.asarray(np.sort(rim, axis=0)[len(rim) // 2])


def _without_border(image: AnyArray) -> AnyArray:
    if not any(widths_px := _lines_px(image)):
        return image
    cleared, scene = image.copy(), _scene_within_lines(image)
    for side, width_px in zip(_from_each_edge(cleared), widths_px, strict=True):
        side[:width_px] = scene
    return cleared


def _is_outline(mask: ByteArray, label: int) -> bool:
    """Whether a label wraps all the others, as the "ignore" of segmentation data sets does."""
    others = ((mask > 0) & (mask != label)).view(np.uint8)
    around = mask[cv2.dilate(others, _BESIDE) > others]
    return bool(np.count_nonzero(around == 0) < _UNOUTLINED * len(around))


def _one_plane(image: AnyArray) -> AnyArray:
    """Colours become their distance from the scene's."""
    if image.ndim == 2:
        return image
    scene = np.median(_rim(image), axis=0).astype(np.float32)
    return cv2.transform(np.abs(image.astype(np.float32) - scene), np.ones((1, 3)))


def _labels(image: AnyArray) -> ByteArray | None:
    """None unless the image has several flat values beside the scene's."""
    if image.dtype.kind == "f" and image.ndim == 2 and (image != image.round()).any():
        return None
    if image.ndim == 3 and image.dtype == np.uint8:
        image = image @ np.array([2**16, 2**8, 1], np.int32)
    elif image.ndim == 3:
        image = image @ np.array([1, np.exp(1), np.pi])
    values, counts = np.unique(_rim(image), return_counts=True)
    covered = image != values[counts.argmax()]
    values, labels, counts = np.unique(image[covered], return_inverse=True, return_counts=True)
    are_few = len(values) <= _FEW_LABELS or np.median(counts) > _PERSON_PIXELS
    if not (1 < len(values) <= _MOST_LABELS and are_few) or values.tolist() == [_SHADOW, 255]:
        return None
    mask = np.zeros(image.shape, np.uint8)
    mask[covered] = labels + 1
    # "Ignore" is the highest value, or a negative one.
    ignored = 1 if values[0] < 0 else len(values)
    if _is_outline(mask, ignored):
        mask[mask == ignored] = 0
        counts[ignored - 1] = 0
        if len(values) == 2:
            return np.minimum(mask, 1)
    middle = mask[1:-1, 1:-1]
    sides = mask[:-2, 1:-1], mask[2:, 1:-1], mask[1:-1, :-2], mask[1:-1, 2:]
    alike = np.array([side == middle for side in sides]).sum(axis=0, dtype=np.uint8)
    lesser = alike[(middle > 0) & (middle != counts.argmax() + 1)] >= 3
    is_labelled = lesser.sum() > _FLAT_SHARE * len(lesser) and np.isfinite(values).all()
    return mask if is_labelled else None


def _ranges(planes: AnyArray) -> tuple[AnyArray, AnyArray]:
    flat = planes.reshape(len(planes), -1)
    low, high = flat.min(axis=1), flat.max(axis=1)
    if not (np.isfinite(low).all() and np.isfinite(high).all()):
        raise InputError("a mask holds NaN or infinite values.")
    return low, high


def _thresholded(planes: AnyArray, low: AnyArray, high: AnyArray) -> ByteArray:
    low, high = low.astype(float), high.astype(float)
    middle = np.where(high - low < _MIN_SCORE_RANGE, high, (low + high) / 2)
    # Logits are for the body above 0, whatever their range. A mask of 0 and −1 is none.
    middle[(low < 0) & (high != 0)] = 0
    # In the masks' own type, which spares converting them.
    middle = (middle if planes.dtype.kind == "f" else np.floor(middle)).astype(planes.dtype)
    return _on_empty_scene((planes > _for_each(middle)).view(np.uint8))


def _for_each(values: AnyArray) -> AnyArray:
    """To compare masks with. NumPy is far faster with one number than with one for each."""
    return values[0] if (values == values[0]).all() else values[:, None, None]


def _on_empty_scene(masks: ByteArray) -> ByteArray:
    """Masks of 0 and 1, with those inverted whose rim is mostly 1."""
    rims = np.concatenate([masks[:, 0], masks[:, -1], masks[:, :, 0], masks[:, :, -1]], axis=1)
    is_inverted = 2 * pixel_sums(rims[:, None]) > rims.shape[1]
    return masks ^ is_inverted[:, None, None] if is_inverted.any() else masks
