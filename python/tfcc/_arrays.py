"""Turns Python values into the arrays that a library takes, and its memory into arrays."""

import weakref
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

# NumPy has no bf16, so the library gets the upper halves of f32 numbers.
_DTYPES = {"bool": "?", "u8": "u1", "i32": "i4", "i64": "i8", "f16": "f2", "bf16": "u2", "f32": "f4", "f64": "f8"}
DTYPES = {name: np.dtype(code) for name, code in _DTYPES.items()}


def _view(value: Any) -> Array:
    is_foreign = not isinstance(value, np.ndarray) and hasattr(value, "__dlpack__")
    return np.from_dlpack(value) if is_foreign else np.asarray(value)


def _is_laid_out(array: Array) -> bool:
    return array.flags.c_contiguous and array.flags.aligned


def _round_to_bf16(array: Array) -> Array:
    bits = array.view(np.uint32).astype(np.int64)
    nearest_even = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
    return np.where(np.isnan(array), 0x7FC0, nearest_even).astype(np.uint16)


def for_reading(value: Any, element: str) -> Array:
    """`value` itself, if its type and layout allow, or else a copy. Floats are rounded, and integers must fit."""
    if element == "bf16":
        return _round_to_bf16(for_reading(value, "f32"))
    array, dtype = _view(value), DTYPES[element]
    if array.dtype == dtype and _is_laid_out(array):
        return array
    if array.size and array.dtype.kind not in {"b": "b", "f": "biuf"}.get(dtype.kind, "biu"):
        raise ValueError(f"expected {element}, but got {array.dtype}")
    converted = array.astype(dtype, order="C")
    if dtype.kind != "f" and (converted != array).any():
        raise ValueError(f"a number does not fit in {element}")
    return converted


def for_writing(value: Any, element: str) -> Array:
    """`value` itself, since an update of a copy would be lost."""
    array = _view(value)
    is_array = hasattr(value, "__dlpack__") and element != "bf16"
    if not (is_array and array.dtype == DTYPES[element] and _is_laid_out(array) and array.flags.writeable):
        raise ValueError(f"it is inout, so it must be a writable, contiguous array of {element}")
    return array


def from_library(array: Array, element: str) -> Array:
    return np.asarray(array.astype(np.uint32) << np.uint32(16)).view(np.float32) if element == "bf16" else array


class Allocation:
    """Memory that a library has given away. It is freed when the last array that views it is."""

    def __init__(self, address: int, element: str, shape: tuple[int, ...], free: Callable[[int], None]) -> None:
        self.__array_interface__ = {
            "version": 3,
            "data": (address, False),
            "typestr": DTYPES[element].str,
            "shape": shape,
        }
        weakref.finalize(self, free, address).atexit = False
