"""Finding the denominator of a rational number from its binary digits, as they arrive."""

from collections.abc import Iterable

from flint import fmpz


def find_denominator(chunks: Iterable[tuple[int, int]], slack: int, confidence: int) -> int | None:
    """Guess the denominator of t from chunks ``(digits, bits)``; return None if they run out first.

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
