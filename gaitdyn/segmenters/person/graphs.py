"""Edits a LiteRT model before it is loaded. It knows nothing of what the model is for."""

from collections.abc import Sequence
from copy import copy
from typing import Any

import flatbuffers
import numpy as np
from ai_edge_litert import schema_py_generated as schema
from numpy.typing import ArrayLike

from gaitdyn.base.arrays import AnyArray, FloatArray

_OPERATORS = schema.BuiltinOperator
_TYPES = {
    "int8": schema.TensorType.INT8,
    "int32": schema.TensorType.INT32,
    "float32": schema.TensorType.FLOAT32,
}

# The version of the operator that takes a scale for each row of weights.
_SCALED_ROWS = 12


class Graph:
    """A model's layers, each known by the number of the tensor that it makes."""

    def __init__(self, content: bytes) -> None:
        self._model = schema.ModelT.InitFromPackedBuf(content, 0)
        self._graph = self._model.subgraphs[0]
        self._makers = {int(each.outputs[0]): each for each in self._graph.operators}

    def weights(self, layer: int) -> tuple[FloatArray, FloatArray]:
        """A convolution's kernel and biases, which are stored in 16 bits."""
        kernel, biases = (self._widened(each) for each in self._makers[layer].inputs[1:])
        return kernel, biases

    def connect(self, layer: int, place: int, tensor: int) -> None:
        """Replace one of a layer's inputs."""
        inputs = list(self._makers[layer].inputs)
        inputs[place] = tensor
        self._makers[layer].inputs = inputs

    def constant(self, values: ArrayLike, kind: str) -> int:
        """A new tensor."""
        array: AnyArray = np.asarray(values, kind)
        self._model.buffers.append(schema.BufferT())
        self._model.buffers[-1].data = np.frombuffer(array.tobytes(), np.uint8)
        tensor = schema.TensorT()
        tensor.shape = list(array.shape)
        tensor.type = _TYPES[kind]
        tensor.buffer = len(self._model.buffers) - 1
        return self._added(tensor)

    def sliced(self, layer: int, start: Sequence[int], size: Sequence[int]) -> int:
        """A new layer, with a part of another's output."""
        operator = schema.OperatorT()
        operator.opcodeIndex = self._code(_OPERATORS.SLICE, version=1)
        operator.inputs = [layer, self.constant(start, "int32"), self.constant(size, "int32")]
        operator.outputs = [self._added(copy(self._graph.tensors[layer]))]
        operators = self._graph.operators
        operators.insert(operators.index(self._makers[layer]) + 1, operator)
        return int(operator.outputs[0])

    def round_products(self, layers: range) -> None:
        """Have those of the layers that only mix channels multiply in 8 bits.

        The runtime finds a scale for each pixel as it goes, so nothing needs calibrating.
        """
        code = self._code(_OPERATORS.FULLY_CONNECTED, _SCALED_ROWS)
        for layer in filter(self._only_mixes, layers):
            kernel, biases = self.weights(layer)
            rows = kernel.reshape(len(kernel), -1)
            scales = np.maximum(np.abs(rows).max(axis=1), 1e-9) / 127
            rounded = self.constant((rows / scales[:, None]).round(), "int8")
            scaling = self._graph.tensors[rounded].quantization = schema.QuantizationParametersT()
            scaling.scale = scales
            scaling.zeroPoint = np.zeros(len(scales), np.int64)

            operator = self._makers[layer]
            options = schema.FullyConnectedOptionsT()
            options.keepNumDims = options.asymmetricQuantizeInputs = True
            options.fusedActivationFunction = operator.builtinOptions.fusedActivationFunction
            operator.opcodeIndex = code
            operator.builtinOptionsType = schema.BuiltinOptions.FullyConnectedOptions
            operator.builtinOptions = options
            operator.inputs = [operator.inputs[0], rounded, self.constant(biases, "float32")]

    def packed(self, source: int, shape: Sequence[int], outputs: Sequence[int]) -> bytes:
        """A model of only what lies between these tensors. The runtime works out their shapes."""
        needed = set(outputs)
        kept = []
        for operator in reversed(self._graph.operators):
            if operator.outputs[0] in needed - {source}:
                kept.append(operator)
                needed.update(operator.inputs)
        self._graph.operators = kept[::-1]
        self._graph.inputs = [source]
        self._graph.outputs = list(outputs)
        self._graph.tensors[source].shape = list(shape)
        self._model.signatureDefs = None
        builder = flatbuffers.Builder(2**23)
        builder.Finish(self._model.Pack(builder), b"TFL3")
        return bytes(builder.Output())

    def _only_mixes(self, layer: int) -> bool:
        operator = self._makers[layer]
        code = self._model.operatorCodes[operator.opcodeIndex].deprecatedBuiltinCode
        is_convolution = code == _OPERATORS.CONV_2D
        return is_convolution and tuple(self._graph.tensors[operator.inputs[1]].shape[1:3]) == (
            1,
            1,
        )

    def _widened(self, tensor: int) -> FloatArray:
        stored = self._graph.tensors[self._makers[tensor].inputs[0]]
        halves = self._model.buffers[stored.buffer].data.view(np.float16)
        return np.asarray(halves, np.float32).reshape(stored.shape)

    def _code(self, operator: int, version: int) -> int:
        code = schema.OperatorCodeT()
        code.builtinCode = code.deprecatedBuiltinCode = operator
        code.version = version
        self._model.operatorCodes.append(code)
        return len(self._model.operatorCodes) - 1

    def _added(self, tensor: Any) -> int:
        self._graph.tensors.append(tensor)
        return len(self._graph.tensors) - 1
