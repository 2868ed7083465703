"""The sign of every term of a rational sequence that follows a linear recurrence.

If one positive root is larger than all others, its term outweighs theirs from some n on, and the terms before that are
computed. Interval arithmetic finds that n: its bounds are proved, and the signs themselves come from integers. Where
roots of one size take turns, as in a periodic chain, every p-th term is taken by itself. No method is known for all
sequences, so some are left undecided.
"""

from collections.abc import Callable
from functools import lru_cache
from math import lcm
from typing import NamedTuple, cast

from flint import acb, acb_poly, arb, ctx, fmpq, fmpq_mat, fmpq_poly, fmpz

from exactmdp.arithmetic.algebraic.descartes import sign
from exactmdp.arithmetic.in_n.fitting import Recurrence
from exactmdp.arithmetic.in_n.formula import Single
from exactmdp.arithmetic.in_n.polynomials import Polynomial, polynomial, rational

MAX_TERMS = 20_000  # that are computed one by one
_PERIODS = (*range(1, 13), 20, 24, 30, 60)
_BITS = 512


class Signs(NamedTuple):
    """The signs from the term `start` on: first those of `head`, and then those of `cycle`, again and again."""

    start: int
    head: tuple[int, ...]
    cycle: tuple[int, ...]

    @property
    def settled(self) -> int:
        return self.start + len(self.head)

    def at(self, n: int) -> int:
        return self.head[n - self.start] if n < self.settled else self.cycle[(n - self.settled) % len(self.cycle)]


def _shortest_recurrence(terms: list[fmpq] | list[fmpz]) -> fmpq_poly:
    """Return the monic characteristic polynomial, given twice as many terms as its degree can be."""
    order = len(terms) // 2
    reduced, rank = fmpq_mat([terms[k : k + order + 1] for k in range(order)]).rref()
    return fmpq_poly([*(-reduced[k, rank] for k in range(rank)), 1])


class _Integers:
    """The sequence times a positive factor c·dⁿ that makes its terms and its recurrence whole."""

    def __init__(self, terms: list[fmpq]) -> None:
        recurrence = _shortest_recurrence(terms)
        self.order, growth = recurrence.degree(), recurrence.denom()
        for prime, _ in growth.factor_smooth(10):  # a smaller factor often does, and keeps the terms short
            while all((recurrence[k] * (growth / fmpq(prime)) ** (self.order - k)).q == 1 for k in range(self.order)):
                if growth % prime:
                    break
                growth //= prime
        self._weights = [-(recurrence[k] * growth ** (self.order - k)).p for k in range(self.order)]
        unit = lcm(*(int(term.q) for term in terms[: self.order]))
        self._terms = [(term * unit * growth**k).p for k, term in enumerate(terms[: self.order])]

    def first(self, count: int) -> list[fmpz]:
        while len(self._terms) < count:
            last = self._terms[len(self._terms) - self.order :]
            self._terms.append(sum((w * term for w, term in zip(self._weights, last, strict=True)), fmpz()))
        return self._terms[:count]


@lru_cache(maxsize=64)
def _roots(factor: Polynomial) -> list[acb]:
    return [root for root, _ in cast("list[tuple[acb, int]]", rational(factor).numer().complex_roots())]


def _outweighs_from(terms: list[fmpz]) -> int | None:
    """Return an n from which all terms have one sign, or None if no positive root is proved to be the largest."""
    factors = {
        polynomial((f / f.leading_coefficient()).coeffs()): m for f, m in _shortest_recurrence(terms).factor()[1]
    }
    zeros = factors.pop((fmpq(), fmpq(1)), 0)
    parts: list[tuple[acb, int, arb, object]] = []  # each root, a power of n, the coefficient's size, and which root
    for term in Recurrence(factors, start=zeros).formula(lambda k: fmpq(terms[k])).terms:
        if isinstance(term, Single):
            base, coefficient = cast("tuple[fmpq, fmpq]", (term.base, term.coefficient))
            parts.append((acb(base), term.power, abs(arb(coefficient)), base))
        else:
            for k, root in enumerate(_roots(term.polynomial)):
                size = abs(acb_poly([acb(c) for c in rational(term.coefficient).coeffs()])(root))
                parts.append((root, term.power, size, (term.polynomial, k)))
    if not parts:
        return zeros
    largest = max(parts, key=lambda part: abs(part[0]).mid())[3]
    top, power, weight, _ = leading = max((part for part in parts if part[3] == largest), key=lambda part: part[1])
    rest = [
        (size / weight, j - power, arb(1) if which == largest else abs(root) / top.real, which == largest)
        for root, j, size, which in (part for part in parts if part is not leading)
    ]
    if not (top.imag.is_zero() and top.real > 0 and all(same or ratio < 1 for _, _, ratio, same in rest)):
        return None
    n = max(zeros, 1)
    while n <= MAX_TERMS:
        falling = all(j <= 0 or ratio * (1 + arb(1) / n) ** j < 1 for _, j, ratio, _ in rest)
        if falling and sum((size * arb(n) ** j * ratio**n for size, j, ratio, _ in rest), arb()) < 1:
            return n
        n += 1 + n // 8
    return None


def signs_of(term: Callable[[int], fmpq], order: int, start: int = 0) -> Signs | None:
    """Return all signs of a sequence that has a recurrence of at most some `order` from `start` on; None if undecided.

    >>> signs_of(lambda n: fmpq(1, 3) - fmpq(1, 2) ** n, 2)
    Signs(start=0, head=(-1, -1), cycle=(1,))
    """
    whole = _Integers([term(n) for n in range(start, start + 2 * order)])
    if not whole.order:
        return Signs(start, (), (0,))
    for period in _PERIODS:
        terms, length = whole.first(2 * whole.order * period), 0
        for phase in range(period):
            with ctx.workprec(_BITS + terms[-1].bit_length()):
                settles = _outweighs_from(terms[phase::period])
            if settles is None or settles * period > MAX_TERMS:
                break
            length = max(length, settles * period)
        else:
            signs = tuple(map(sign, whole.first(length + period)))
            while length and signs[length - 1] == signs[length - 1 + period]:
                length -= 1
            return Signs(start, signs[:length], signs[length : length + period])
    return None
