"""Large sparse integer systems, by numeric-symbolic iterative refinement.

One float factorisation gives a few dozen bits of the solution at each step, and the residual is kept in
integers. Floats only propose: an answer is returned when its residual, in unbounded integers, is zero.

Reference: Z. Wan, "An algorithm to solve integer linear systems exactly using numerical methods", 2006.
"""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from operator import mul

import numpy as np
from flint import fmpz

from exactmdp.arithmetic.linear.float_matrix import Array, Sparse
from exactmdp.arithmetic.vector import Vector
from exactmdp.progress import announce

_ROUNDS = 8
_STEPS_PER_CHUNK = 6
_PROBE_BITS = 8
_SMALL_FACTORS = 720720  # what the denominator of one random sum of the unknowns most often lacks


def find_denominator(chunks: Iterable[tuple[int, int]], slack: int, confidence: int) -> int | None:
    """Guess the denominator of t from chunks ``(digits, bits)`` of its binary digits; None if they run out first.

    After K bits the digits so far, T, must be within `slack` of t · 2^K. The pairs (q, qT - p · 2^K) form a
    lattice, in which t's own p/q is a very short vector. A reduced basis is kept up to date by Euclid's algorithm
    on leading bits only, until its short vector is `confidence` bits shorter than chance would make it.

    >>> third = [(2**100 // 3, 100)]
    >>> find_denominator(third, 1, 20)
    3
    """
    q0, e0, q1, e1 = fmpz(0), fmpz(1), fmpz(1), fmpz(0)
    total = 0
    for digits, bits in chunks:
        total += bits
        e0, e1 = (e0 << bits) + q0 * digits, (e1 << bits) + q1 * digits
        shift = max(q0.bit_length(), q1.bit_length()) - 1
        a, b = int(e0 >> shift), int(e1 >> shift)
        u0, v0, u1, v1 = 1, 0, 0, 1
        margin = slack.bit_length() + 3
        while b.bit_length() > max(u1.bit_length(), v1.bit_length()) + margin:
            times, rest = divmod(a, b)
            a, b, u0, u1, v0, v1 = b, rest, u1, u0 - times * u1, v1, v0 - times * v1
        q0, q1, e0, e1 = u0 * q0 + v0 * q1, u1 * q0 + v1 * q1, u0 * e0 + v0 * e1, u1 * e0 + v1 * e1
        if q1 and abs(e1) <= abs(q1) * slack and 2 * q1.bit_length() + margin + confidence < total:
            return int(abs(q1))
    return None


class _Refiner:
    """Long division by a matrix, in base 2^`bits`."""

    def __init__(self, rows: Sequence[Mapping[int, int]], m_matrix: bool) -> None:
        self.size = len(rows)
        lengths = list(map(len, rows))
        entries = list(chain.from_iterable(row.values() for row in rows))
        self.width = max(max(entries), -min(entries)).bit_length()
        # Products may wrap around in 64 bits: the residual is short, so it still comes out right.
        self.kind = np.int64 if self.width <= 56 else object
        columns = np.fromiter(chain.from_iterable(rows), np.int32, len(entries))
        starts = np.cumsum([0, *lengths], dtype=np.int32)
        self.matrix = Sparse(np.array(entries, self.kind), columns, starts, self.size)
        self.norms = np.maximum.reduceat(abs(self.matrix.entries), starts[:-1])
        scaled = (self.matrix.entries / np.repeat(self.norms, lengths)).astype(float)
        self.approximate = Sparse(scaled, columns, starts, self.size).solver(m_matrix=m_matrix)
        # The inverse of an M-matrix has no negative entry, so its row sums give its norm.
        sums = self.approximate(np.ones(self.size))
        if not m_matrix:  # entries may cancel, so the norm is estimated from some more sums, with a margin
            probes = np.random.default_rng(0).choice([-1.0, 1.0], (3, self.size))
            sums = 1 + abs(sums) + self.size**0.5 * sum(abs(self.approximate(probe)) for probe in probes)
        # The determinant of an M-matrix is at most the product of its diagonal. Any other has Hadamard's bound.
        self.determinant_bits = sum(int(norm).bit_length() for norm in self.norms)
        self.determinant_bits += 0 if m_matrix else sum(length.bit_length() for length in lengths)
        if not 0 < sums.min() <= sums.max() < 2.0**40:
            raise ArithmeticError("the matrix is too near to singular for floats")
        # Rounding leaves half a unit in each unknown, and no row of an M-matrix adds up to twice its largest entry.
        self.rounding = 8 * (self.norms if m_matrix else self.norms * np.array(lengths, float))
        self.growth = int(sums.max()) + 1
        self.bits = min(40, (49 - self.growth.bit_length()) // 8 * 8)

    def _divide(self, estimate: Array, dividend: Array) -> tuple[Array, Array]:
        """Return the next digit of each unknown, and the residual. `estimate` is the scaled `dividend` in floats."""
        digits = np.rint(self.approximate(np.asarray(estimate, float))).astype(np.int64)
        return digits, dividend - self.matrix @ digits.astype(self.kind, copy=False)

    def nearest(self, right: Sequence[int]) -> list[int]:
        """Return integers near to the solution, however long the right side is."""
        octets = self.bits // 8
        places = max(max(right), -min(right)).bit_length() // self.bits + 1
        raw = np.zeros((self.size, places, 8), np.uint8)
        packed = b"".join(abs(number).to_bytes(places * octets, "little") for number in right)
        raw[:, :, :octets] = np.frombuffer(packed, np.uint8).reshape(self.size, places, octets)
        table = raw.view("<i8")[:, :, 0].T.copy()
        del raw, packed
        table *= np.array([-1 if number < 0 else 1 for number in right])
        residual = np.zeros(self.size, self.kind)
        for place in reversed(range(places)):
            down = table[place].astype(self.kind, copy=False)
            estimate = residual / self.norms * 2.0**self.bits + down / self.norms
            table[place], residual = self._divide(estimate, (residual << self.bits) + down)
        # One last pass: if the solution is whole, what is left is a small whole error, and this removes it.
        carry, _ = self._divide(residual / self.norms, residual)
        for row in table:
            row += carry
            carry = row >> self.bits
        data = np.ascontiguousarray(table.T, "<i8").view(np.uint8).reshape(self.size, places, 8)[:, :, :octets]
        top = places * self.bits
        return [
            int.from_bytes(row.tobytes(), "little") + (c << top) for row, c in zip(data, carry.tolist(), strict=True)
        ]

    def denominator(self, right: Sequence[int], seed: int) -> int:
        """Guess the common denominator of the solution, for a right side no longer than the matrix's entries."""
        weights = np.frombuffer(random.Random(seed).randbytes(self.size), np.uint8).astype(np.int64) | 1
        weights += np.arange(self.size) % 2
        slack = (self.size * self.growth) << (_PROBE_BITS + 3)
        confidence = self.width + 32
        limit = 2 * self.determinant_bits + slack.bit_length() + confidence + 300

        def chunks() -> Iterator[tuple[int, int]]:
            residual = np.array(right, self.kind)
            for done in range(0, limit, _STEPS_PER_CHUNK * self.bits):
                announce(f"solving {self.size:,} equations exactly: {done * 3 // 10:,} digits")
                block = np.empty((_STEPS_PER_CHUNK, self.size), np.int64)
                for row in block:
                    row[:], residual = self._divide(residual / self.norms * 2.0**self.bits, residual << self.bits)
                if (abs(residual) > self.rounding).any():
                    raise ArithmeticError("the residual does not shrink")
                # The digits are weighted in two halves, so that no sum overflows 64 bits.
                total, highs, lows = 0, (block >> 26) @ weights, (block & 2**26 - 1) @ weights
                for high, low in zip(highs.tolist(), lows.tolist(), strict=True):
                    total = (total << self.bits) + (high << 26) + low
                yield total, _STEPS_PER_CHUNK * self.bits

        found = find_denominator(chunks(), slack, confidence)
        if found is None:
            raise ArithmeticError("no denominator appeared")
        return found * _SMALL_FACTORS


def refine(rows: Sequence[Mapping[int, int]], right: Sequence[int], m_matrix: bool = True) -> Vector | None:
    """Solve a nonsingular system exactly, or return None if floats cannot guide the way."""
    try:
        with np.errstate(all="ignore"):
            refiner = _Refiner(rows, m_matrix)
            numerators, denominator = refiner.nearest(right), 1
            for attempt in range(_ROUNDS):
                at = numerators.__getitem__
                residual = [
                    b * denominator - sum(map(mul, row.values(), map(at, row)))
                    for row, b in zip(rows, right, strict=True)
                ]
                if not any(residual):
                    return Vector(numerators, denominator)
                factor = refiner.denominator(residual, attempt)
                corrections = refiner.nearest([r * factor for r in residual])
                numerators = [n * factor + c for n, c in zip(numerators, corrections, strict=True)]
                denominator *= factor
    except ArithmeticError:
        pass
    return None
