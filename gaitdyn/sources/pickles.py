"""Reads OpenGait's pickled frames without running anything that they name."""

import io
import pickle
import pickletools
import re
from typing import Any

import numpy as np

from gaitdyn.base.arrays import AnyArray
from gaitdyn.errors import InputError

# One array takes about 50 operations. The cap also bounds the table that unpickling allocates.
_MOST_OPERATIONS = 1000


class _Call:
    """Stands in for whatever the pickle would call, and only notes the arguments."""

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments
        self.state: Any = None

    def __setstate__(self, state: Any) -> None:
        self.state = state


class _Recorder(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        from_numpy = module.split(".")[0] == "numpy"
        if from_numpy and name in ("_reconstruct", "_frombuffer", "ndarray", "dtype"):
            return _Call
        if (module, name) == ("_codecs", "encode"):  # how protocol 2 spells bytes
            return _Call
        raise pickle.UnpicklingError(f"it asks for {module}.{name}")


def read_pickled_array(data: bytes) -> AnyArray:
    """The one array of numbers that `data` holds. Anything else is refused."""
    try:
        for count, (operation, argument, _) in enumerate(pickletools.genops(data)):
            is_put = operation.name.endswith("PUT")
            if count > _MOST_OPERATIONS or (is_put and int(argument or 0) > _MOST_OPERATIONS):
                raise pickle.UnpicklingError("it holds more than one array")
        return _rebuilt(_Recorder(io.BytesIO(data), encoding="latin-1").load())
    except Exception as error:  # a malformed pickle can raise nearly anything
        raise InputError(f"not a pickle of one array of numbers ({error!s:.80}).") from error


def _rebuilt(call: _Call) -> AnyArray:
    if call.state is None:
        content, dtype, shape, order = call.arguments[:4]
    else:
        _, shape, dtype, by_columns, content = call.state
        order = "F" if by_columns else "C"
    if isinstance(content, _Call):
        content = content.arguments[0]
    if not re.fullmatch("[biuf][1248]", dtype.arguments[0]) or dtype.state[1] not in tuple("<>|="):
        raise TypeError("its values are not numbers")
    raw = content.encode("latin-1") if isinstance(content, str) else content
    return np.frombuffer(raw, dtype.state[1] + dtype.arguments[0]).reshape(shape, order=order)
