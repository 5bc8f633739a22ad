"""BlazePose's landmark network, cut down to what a walker needs. It takes a third of the time.

The file is pinned by its hash, so its layers can go by their numbers.
"""

from typing import NamedTuple

import numpy as np

from gaitdyn.base.arrays import FloatArray

#: The side of the square that the network was trained on, and the middle columns that it is shown.
SIDE_PX = 256
WIDTH_PX = 160

# The picture with a black border of one pixel, and the layer that reads it.
_BORDERED, _FIRST = 203, 204

# The landmarks need the whole square. So at this step the features are padded out to it, and on the
# way back up to the mask they are cut to the middle again.
_WHOLE_STEP_PX = 16
_PADDING, _PADDED_BY = 255, 2
_WHOLE_AGAIN, _JOINED = 274, 275

# The later layers that enlarge the features, with the step that each gives them.
_ENLARGING = {276: 8, 278: 4, 282: 2}

# These see the body coarsely. Rounding in earlier layers would move its outline.
_DEEP = range(232, 272)

_LANDMARKS, _PRESENCE, _FEATURES = 337, 342, 283

# What csrc/mask_head.h does to the features: blocks of a filter and a mix, and a last filter.
_BLOCKS = (284, 285), (287, 288), (291, 292), (294, 295)
_LAST = 297


class Landmarker(NamedTuple):
    """The model for LiteRT, and the weights of the layers that the core runs.

    The model takes blue, green and red of shape (1, `SIDE_PX` + 2, `WIDTH_PX` + 2, 3). It gives the
    landmarks in the whole square's pixels, the presence, and the features of the mask.
    """

    content: bytes
    blocks: FloatArray
    last: FloatArray


def cut_down(content: bytes) -> Landmarker:
    """From the published file."""
    from gaitdyn.segmenters.person.graphs import Graph

    graph = Graph(content)
    kernel, _ = graph.weights(_FIRST)
    graph.connect(_FIRST, 1, graph.constant(kernel[..., ::-1], "float32"))

    rows, columns = SIDE_PX // _WHOLE_STEP_PX, WIDTH_PX // _WHOLE_STEP_PX
    aside = (rows - columns) // 2
    margins = [[0, 0], [_PADDED_BY] * 2, [_PADDED_BY + aside] * 2, [0, 0]]
    graph.connect(_PADDING, 1, graph.constant(margins, "int32"))
    graph.connect(_JOINED, 0, graph.sliced(_WHOLE_AGAIN, [0, 0, aside, 0], [1, rows, columns, 48]))
    for layer, step in _ENLARGING.items():
        graph.connect(layer, 1, graph.constant([SIDE_PX // step, WIDTH_PX // step], "int32"))
    graph.round_products(_DEEP)

    blocks = [_block(*graph.weights(filters), *graph.weights(mix)) for filters, mix in _BLOCKS]
    kernel, bias = graph.weights(_LAST)
    last = _filters(kernel, bias.repeat(kernel.shape[-1]) / kernel.shape[-1])
    shape = 1, SIDE_PX + 2, WIDTH_PX + 2, 3
    content = graph.packed(_BORDERED, shape, [_LANDMARKS, _PRESENCE, _FEATURES])
    return Landmarker(content, np.ascontiguousarray(blocks), np.ascontiguousarray(last))


def _filters(kernel: FloatArray, biases: FloatArray) -> FloatArray:
    return np.column_stack([kernel.reshape(9, -1).T, biases])


def _block(
    kernel: FloatArray, biases: FloatArray, mix: FloatArray, mix_biases: FloatArray
) -> FloatArray:
    return np.column_stack([_filters(kernel, biases), mix.reshape(len(mix), -1), mix_biases])
