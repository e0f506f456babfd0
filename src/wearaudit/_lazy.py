"""Exports and attributes that are found on first use."""

import functools
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from importlib import import_module
from typing import Any, TypeVar

__all__ = ["cached_property", "lazy_exports"]

Value = TypeVar("Value")


class cached_property(functools.cached_property[Value]):  # noqa: TID251
    """The standard one without the lock of Python 3.11, under which all instances' threads take turns."""

    def __init__(self, function: Callable[[Any], Value]) -> None:
        super().__init__(function)
        self.lock = nullcontext()


def lazy_exports(package: str, modules: Mapping[str, str]) -> Callable[[str], Any]:
    """Return a package's `__getattr__` (PEP 562), given the module inside it that holds each name.

    One command then does not wait for the libraries of the others.
    """

    def load(name: str) -> Any:
        if name not in modules:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return getattr(import_module(f"{package}.{modules[name]}"), name)

    return load
