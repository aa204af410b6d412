"""Calls an exported function through its C interface."""

import ctypes
import operator
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _arrays
from ._build import Json
from ._errors import ArgumentError, RunError

_OPERATORS = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.floordiv}
_SCALARS: dict[str, Any] = {
    name: np.ctypeslib.as_ctypes_type(np.uint16 if name == "f16" else dtype) for name, dtype in _arrays.DTYPES.items()
}


def _is_by_value(argument: Json) -> bool:
    return argument["passing"] == "in" and argument["type"] != "str" and not argument["shape"]


def _address(value: Any) -> Any:
    return value if isinstance(value, bytes) else value.ctypes.data


class Function:
    """An exported function. A struct passes as a mapping or any object with its fields, and returns as a dict."""

    def __init__(self, code: ctypes.CDLL, interface: Json, export: Json) -> None:
        self.__name__: str = export["name"]
        self._export = export
        self._arguments: list[Json] = export["arguments"]
        self._entry = code[export["symbol"]]
        self._entry.argtypes = [_SCALARS[a["type"]] if _is_by_value(a) else ctypes.c_void_p for a in self._arguments]
        self._last_error = code[interface["last_error"]]
        self._last_error.restype = ctypes.c_char_p
        self._free = code[interface["free"]]
        self._free.argtypes, self._free.restype = [ctypes.c_void_p], None

    def __repr__(self) -> str:
        return f"<TL function {self.__name__}({', '.join(part['name'] for part in self._export['parameters'])})>"

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        # For each C argument, the bytes of a string, or else an array: even a size is one, of rank 0.
        values: list[Any] = [None] * len(self._arguments)
        for part, value in self._match(args, kwargs):
            self._take_apart(part, value, part["name"], values)

        passed = []
        for position, argument in enumerate(self._arguments):
            if values[position] is None:
                is_pointer = argument["passing"] == "allocated"
                values[position] = np.empty((), np.uintp if is_pointer else _arrays.DTYPES[argument["type"]])
            value = values[position]
            if _is_by_value(argument):
                passed.append((value.view(np.uint16) if argument["type"] == "f16" else value).item())
            else:
                passed.append(_address(value))

        if self._entry(*passed) != 0:
            raise RunError(self._last_error().decode(errors="replace"))
        return self._put_together(self._export["result"], values)

    def _refusal(self, message: str) -> ArgumentError:
        return ArgumentError("{file}:{line}:{column}: error: ".format_map(self._export) + message)

    def _match(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[tuple[Json, Any]]:
        parts = self._export["parameters"]
        labels = [part["name"] for part in parts[len(args) :]]
        if len(args) > len(parts) or kwargs.keys() != set(labels):
            raise self._refusal(f"'{self.__name__}' takes ({', '.join(part['name'] for part in parts)}), each once")
        return list(zip(parts, [*args, *(kwargs[label] for label in labels)], strict=True))

    def _take_apart(self, part: Json, value: Any, path: str, values: list[Any]) -> None:
        if "argument" in part:
            try:
                values[part["argument"]] = self._convert(self._arguments[part["argument"]], value, values)
            except (ValueError, BufferError) as cause:
                raise self._refusal(f"the argument '{path}' of '{self.__name__}': {cause}") from None
        elif "struct" in part:
            for field in part["parts"]:
                name = field["name"]
                item = value.get(name) if isinstance(value, Mapping) else getattr(value, name, None)
                if item is None:
                    raise self._refusal(f"'{path}' has no field '{name}', which {part['struct']} needs")
                self._take_apart(field, item, f"{path}.{name}", values)
        elif isinstance(value, tuple | list) and len(value) == len(part["parts"]):
            for index, item in enumerate(value):
                self._take_apart(part["parts"][index], item, f"{path}[{index}]", values)
        else:
            raise self._refusal(f"'{path}' must be a tuple of {len(part['parts'])}")

    def _convert(self, argument: Json, value: Any, values: list[Any]) -> Any:
        """Also fills in the sizes that this argument is the first to show."""
        if argument["type"] == "str":
            if not isinstance(value, str) or "\0" in value:
                raise ValueError("expected a str with no NUL in it")
            return value.encode(errors="surrogateescape")

        convert = _arrays.for_writing if argument["passing"] == "inout" else _arrays.for_reading
        array = convert(value, argument["type"])
        if array.ndim != len(argument["shape"]):
            raise ValueError(f"expected {len(argument['shape'])} axes, but got the shape {array.shape}")
        for size, actual in zip(argument["shape"], array.shape, strict=True):
            if isinstance(size, dict) and "argument" in size and values[size["argument"]] is None:
                values[size["argument"]] = np.int64(actual)
        if array.shape != (wanted := _shape(argument, values)):
            raise ValueError(f"expected the shape {wanted}, but got {array.shape}")
        return array

    def _put_together(self, part: Json, values: list[Any]) -> Any:
        if "struct" in part:
            return {field["name"]: self._put_together(field, values) for field in part["parts"]}
        if "parts" in part:
            return tuple(self._put_together(item, values) for item in part["parts"]) or None

        argument, value = self._arguments[part["argument"]], values[part["argument"]]
        if argument["type"] == "str":
            text = ctypes.string_at(int(value))
            self._free(int(value))
            return text.decode(errors="surrogateescape")
        if argument["passing"] == "allocated":
            value = np.asarray(_arrays.Allocation(int(value), argument["type"], _shape(argument, values), self._free))
        array = _arrays.from_library(value, argument["type"])
        return array if array.ndim else array[()]


def _size(size: int | Json, values: list[Any]) -> int:
    if isinstance(size, int):
        return size
    if "argument" in size:
        return int(values[size["argument"]])
    return int(_OPERATORS[size["operator"]](_size(size["left"], values), _size(size["right"], values)))


def _shape(argument: Json, values: list[Any]) -> tuple[int, ...]:
    return tuple(_size(size, values) for size in argument["shape"])
