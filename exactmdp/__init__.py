"""Finite Markov decision processes in exact rational and symbolic arithmetic.

The public names are listed in __init__.pyi. Each is imported when it is first used, so that the command starts quickly.
"""

import re
from importlib import import_module
from pkgutil import get_data

_STUB = get_data(__name__, "__init__.pyi").decode()
_MODULES = {name: module for module, name in re.findall(r"^from (\S+) import \(?\s*(\w+)", _STUB, re.MULTILINE)}
__all__ = list(_MODULES)


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'exactmdp' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(_MODULES[name]), name)
    return value


def __dir__() -> list[str]:
    return sorted(__all__)
