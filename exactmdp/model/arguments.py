"""Checks on what users pass to functions, so that a slip gets a clear error and never a wrong answer."""

import inspect
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import SupportsFloat, TypeGuard, TypeVar, overload

from flint import fmpq

from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.infinity import Infinity
from exactmdp.arithmetic.scalars import NumberLike, Scalar, scalar
from exactmdp.english import counted
from exactmdp.errors import ExactMDPError, ModelError, NumberError, quoted

_Item = TypeVar("_Item")


@contextmanager
def reading_field(field: str, words: str = "") -> Iterator[None]:
    """Report any error as a fault in one argument of a model. The message starts with its name, or with `words`."""
    try:
        yield
    except ExactMDPError as error:
        raise ModelError(f"{words or 'the ' + field}: {error.message}", field=field) from error


def _has_float(given: object) -> TypeGuard[SupportsFloat]:
    return hasattr(given, "__float__")  # far quicker than `isinstance` with a protocol


def number_like(given: object) -> NumberLike | Infinity:
    """Return something of unknown type that stands where a number must, if it is of a type that can hold one."""
    if isinstance(given, str | RationalFunction | fmpq | Infinity) or _has_float(given):
        return given
    raise NumberError(f"{quoted(given)} is not a number.")


def read_number(given: object) -> Scalar:
    return scalar(number_like(given))


@overload
def listed(items: Iterable[_Item], what: str) -> list[_Item]: ...
@overload
def listed(items: object, what: str) -> list[object]: ...
def listed(items: object, what: str) -> object:
    """Read things in order. Text, a set and a mapping can be looped over too, but not as the user meant."""
    if isinstance(items, Iterable) and not isinstance(items, str | bytes | Mapping | set | frozenset):
        with suppress(TypeError):  # a NumPy array with no axes
            return list(items)
    raise ModelError(f"{what} must be a list, not {quoted(items)}.")


def distinct_labels(items: object, what: str) -> dict[Hashable, None]:
    """Read states or actions, in order and each once."""
    if isinstance(items, Iterable):
        with suppress(TypeError):
            return dict.fromkeys(items)
    raise ModelError(f"{what} must be a list of hashable labels, such as text or tuples, not {quoted(items)}.")


def is_function_of(function: object, count: int, what: str) -> TypeGuard[Callable[..., object]]:
    """Tell whether something is a function, and refuse one that cannot be called with `count` arguments."""
    if not callable(function) or hasattr(function, "free_symbols"):  # some sympy numbers can be called
        return False
    try:
        inspect.signature(function).bind(*[None] * count)
    except TypeError:
        raise ModelError(f"{what} must take {counted(count, 'argument')}.") from None
    except ValueError:  # some built-in functions have no signature
        pass
    return True


def flag(value: object, name: str) -> bool:
    """Read True or False. Anything else is most likely an argument in the wrong place."""
    if value is None or (isinstance(value, Hashable) and value in (True, False)):
        return bool(value)
    raise ModelError(f"{name} is True or False, not {quoted(value)}.")
