"""A network of GaitSet's shape under ONNX Runtime. Its weights are random: it is for time alone.

The layer sizes are those for CASIA-B of Chao, He, Zhang and Feng, AAAI 2019.
"""

from collections.abc import Sequence

import numpy as np
import onnxruntime
from onnx import TensorProto, helper, numpy_helper

from gaitdyn.base.arrays import ByteArray, FloatArray

HEIGHT, WIDTH = 64, 44
CHANNELS = 32, 64, 128
STRIPS = 1, 2, 4, 8, 16
AXES = 256


class Layers:
    """A graph as it is built. Each method adds to it, and returns the name of its result."""

    def __init__(self) -> None:
        self.nodes: list = []
        self.constants: list = []
        self._rng = np.random.default_rng(0)

    def add(self, kind: str, *inputs: str, **settings: object) -> str:
        name = f"layer{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], **settings))
        return name

    def constant(self, values: object) -> str:
        name = f"constant{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(values), name))
        return name

    def weights(self, shape: Sequence[int], inputs: int) -> str:
        return self.constant(self._rng.normal(0, (2 / inputs) ** 0.5, shape).astype(np.float32))

    def convolved(self, features: str, given: int, made: int, size: int = 3) -> str:
        kernel = self.weights((made, given, size, size), given * size * size)
        return self.add("LeakyRelu", self.add("Conv", features, kernel, pads=[size // 2] * 4))

    def block(self, features: str, given: int, made: int, first_size: int = 3) -> str:
        return self.convolved(self.convolved(features, given, made, first_size), made, made)

    def halved(self, features: str) -> str:
        return self.add("MaxPool", features, kernel_shape=[2, 2], strides=[2, 2])

    def over_frames(self, features: str) -> str:
        return self.add("ReduceMax", features, axes=[0])

    def strips(self, features: str, count: int) -> str:
        """(strips, 1, channels): the mean plus the maximum of each."""
        split = self.add("Reshape", features, self.constant([CHANNELS[-1], count, -1]))
        pooled = (self.add(kind, split, axes=[2]) for kind in ("ReduceMean", "ReduceMax"))
        return self.add("Transpose", self.add("Add", *pooled), perm=[1, 2, 0])


def network() -> bytes:
    """From frames (count, 1, 64, 44) to a vector for each of 62 strips."""
    layers, (first, second, third) = Layers(), CHANNELS
    frames = layers.halved(layers.block("frames", 1, first, first_size=5))
    whole = layers.halved(layers.block(layers.over_frames(frames), first, second))
    frames = layers.halved(layers.block(frames, first, second))
    whole = layers.block(layers.add("Add", whole, layers.over_frames(frames)), second, third)
    pooled = layers.over_frames(layers.block(frames, second, third))
    whole = layers.add("Add", whole, pooled)
    strips = [layers.strips(each, count) for each in (pooled, whole) for count in STRIPS]
    maps = layers.weights((2 * sum(STRIPS), third, AXES), third)
    vectors = layers.add("MatMul", layers.add("Concat", *strips, axis=0), maps)

    given = helper.make_tensor_value_info("frames", TensorProto.FLOAT, ["count", 1, HEIGHT, WIDTH])
    made = helper.make_tensor_value_info(vectors, TensorProto.FLOAT, None)
    graph = helper.make_graph(layers.nodes, "peer", [given], [made], layers.constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    return model.SerializeToString()


class Peer:
    """It takes masks of 64 × 64 that are centred already, and does nothing to clean them."""

    def __init__(self, threads: int) -> None:
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = threads
        self._session = onnxruntime.InferenceSession(network(), settings, ["CPUExecutionProvider"])

    def embed(self, masks: ByteArray) -> FloatArray:
        margin = (masks.shape[2] - WIDTH) // 2
        frames = masks[:, None, :, margin : margin + WIDTH].astype(np.float32)
        return self._session.run(None, {"frames": frames})[0].ravel()

    def nearest(self, known: Sequence[ByteArray], probes: Sequence[ByteArray]) -> list[int]:
        """For each probe, the place of the nearest known walk."""
        gallery = np.array(list(map(self.embed, known)))
        halves = np.square(gallery).sum(axis=1) / 2
        return [int(np.argmin(halves - gallery @ self.embed(probe))) for probe in probes]
