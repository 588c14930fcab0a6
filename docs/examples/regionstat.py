"""Region markers for Python, through ctypes. Copy this file next to your program.

    from regionstat import region, region_add

    with region("load"):
        region_add("bytes", len(data))

    @region("solve")
    def solve() -> None:
        ...

They record when libregionstat.so is preloaded, and otherwise do nothing.

SPDX-License-Identifier: MIT
"""

import ctypes
import functools
import inspect
from typing import Any, Callable, Optional, TypeVar, cast

__all__ = ["region", "region_add"]

_Function = TypeVar("_Function", bound=Callable[..., Any])


def _find_marker(symbol: str) -> Optional[Callable[..., None]]:
    # Unlike CDLL, PyDLL keeps the GIL, so a marker does not hand over to another thread.
    marker = getattr(ctypes.PyDLL(None), symbol, None)
    if marker is not None:
        marker.restype = None
    return cast(Optional[Callable[..., None]], marker)


_begin = _find_marker("region_begin")
_end = _find_marker("region_end")
_add = _find_marker("region_add")


def _encoded(name: str) -> bytes:
    return str.encode(name, "utf-8", "backslashreplace")


def region_add(name: str, amount: float) -> None:
    """Adds to the innermost region's column value.NAME."""
    if _add:
        _add(_encoded(name), ctypes.c_double(amount))


class region:
    """A named region: a context manager, and a decorator. It holds no state, so it can be shared."""

    __slots__ = ("_name",)

    def __init__(self, name: str) -> None:
        self._name = _encoded(name)

    def __enter__(self) -> None:
        if _begin:
            _begin(self._name)

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if _end:
            _end(self._name)

    def __call__(self, function: _Function) -> _Function:
        if (
            inspect.isgeneratorfunction(function)
            or inspect.iscoroutinefunction(function)
            or inspect.isasyncgenfunction(function)
        ):
            raise TypeError(
                f"{function!r} returns before it does its work: mark the code that drives it"
            )
        if not _begin or not _end:
            return function
        begin, end, name = _begin, _end, self._name

        @functools.wraps(function)
        def marked(*arguments: Any, **keywords: Any) -> Any:
            begin(name)
            try:
                return function(*arguments, **keywords)
            finally:
                end(name)

        return cast(_Function, marked)
