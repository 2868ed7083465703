"""The combinations of numbers that an exercise may take, their codes, and the order in which a seed tries them.

Papers that were handed out depend on all of this, so in format 1 none of it may change.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from hashlib import sha256
from math import prod

from exactmdp.arithmetic.rational import to_fmpq
from exactmdp.topics.core.oracle import Settings

_LETTERS = "BCDFGHJKLNPQRSTVWX"  # these spell no word, and no month that a spreadsheet would make a date of
CODE = re.compile(r"(?<![a-z0-9])([a-z]{3})[- ]?([0-9]{1,30})(?![a-z0-9])", re.IGNORECASE)


def drawn(*words: object) -> int:
    """Return a large number that looks random, and is the same for the same words on every machine."""
    return int.from_bytes(sha256(" ".join(map(str, words)).encode()).digest())


class Candidates:
    """Every way to give each symbol one of its values. They are numbered from 0.

    A code is the number, counted from 1, after three letters that check the values. So it tells the variant without
    the seed, and a mistyped code, or one from before the values were changed, is not taken for another variant.

    >>> candidates = Candidates({"R": [Fraction(4), Fraction(6)], "p": [Fraction(1, 2)]})
    >>> candidates.settings(1), candidates.number_of(candidates.code(1)), candidates.number_of("BBB2")
    ((('R', Fraction(6, 1)), ('p', Fraction(1, 2))), 1, None)
    """

    def __init__(self, values: Mapping[str, Sequence[Fraction]]) -> None:
        self.values = {name: values[name] for name in sorted(values)}
        self.count = prod(map(len, values.values()))

    def settings(self, number: int) -> Settings:
        chosen = []
        for name, values in self.values.items():
            number, position = divmod(number, len(values))
            chosen.append((name, values[position]))
        return tuple(chosen)

    def code(self, number: int) -> str:
        # FLINT writes 1/2 as 1/2. Our own printers may change.
        values = (f"{name}={to_fmpq(x)}" for name, x in self.settings(number) if isinstance(x, Fraction))
        check, base = drawn(number, *values), len(_LETTERS)
        return "".join(_LETTERS[check // base**place % base] for place in range(3)) + str(number + 1)

    def number_of(self, text: str) -> int | None:
        """Return the number of the one valid code in some text."""
        numbers = {int(digits) - 1: letters.upper() for letters, digits in CODE.findall(text)}
        valid = [n for n, letters in numbers.items() if 0 <= n < self.count and self.code(n).startswith(letters)]
        return valid[0] if len(valid) == 1 else None

    def shuffled(self, seed: object) -> Iterator[int]:
        """Yield every number once, by the shuffle of Fisher and Yates. Only the places that were swapped are kept."""
        moved: dict[int, int] = {}
        for place in range(self.count):
            other = place + drawn(seed, place) % (self.count - place)
            yield moved.get(other, other)
            moved[other] = moved.pop(place, place)
