"""Whether a figure is right at the digits that were written, or by the standard that a grader has set."""

from dataclasses import dataclass

from flint import fmpq

from exactmdp.arithmetic.infinity import Infinity
from exactmdp.arithmetic.rational import magnitude
from exactmdp.arithmetic.reading.literals import read_numeral
from exactmdp.arithmetic.scalars import NumberLike, scalar
from exactmdp.arithmetic.values import Value, difference_sign, to_value
from exactmdp.claims.reading.figures import Figure, within
from exactmdp.claims.verdicts import Finding, TrueAnswer
from exactmdp.english import shortened
from exactmdp.errors import ClaimError, quoted

MAX_PLACES = 1000
NOISE = fmpq(1, 10**12)  # relative error that arithmetic in doubles may gather
_ONE = fmpq(1)


def is_truncation(figure: Figure, exact: Value) -> bool:
    """Tell whether a decimal has the first digits of the exact value."""
    if figure.unit is None or not isinstance(figure.value, fmpq) or isinstance(exact, Infinity):
        return False
    direction = difference_sign(exact, fmpq()) or 1
    beyond = figure.value + direction * figure.unit
    return (
        direction * difference_sign(exact, figure.value) >= 0 > direction * difference_sign(exact, beyond)
        and figure.value * direction >= 0
    )


def is_noise(value: Value, exact: TrueAnswer, scale: fmpq | int = 0) -> bool:
    """Tell whether two numbers differ only as results in floats do. Beside an exact 0, noise is relative to `scale`."""
    return isinstance(value, fmpq) and isinstance(exact, fmpq) and abs(value - exact) <= NOISE * (abs(exact) or scale)


def read_tolerance(number: NumberLike) -> fmpq:
    if not isinstance(value := to_value(scalar(number)), fmpq) or value < 0:
        raise ClaimError(f"the tolerance must be a number from 0 up, not {quoted(number)}.")
    return value


@dataclass(frozen=True)
class Standard:
    """How close a figure that is not exact must be: by default, half a unit of its last digit."""

    digits: int | None = None  # the least number of significant digits
    places: int | None = None  # the least number of decimal places
    tolerance: fmpq | None = None  # takes the place of the last digit
    relative: bool = False

    @classmethod
    def of(
        cls, digits: int | None = None, places: int | None = None, tolerance: NumberLike | None = None
    ) -> "Standard":
        """Check what a user gave. A tolerance with a % sign is relative to the exact value."""
        for name, count in ("digits", digits), ("places", places):
            if count is not None and (type(count) is not int or not 0 <= count <= MAX_PLACES):
                raise ClaimError(f"{name} must be a whole number from 0 to {MAX_PLACES:,}, not {quoted(count)}.")
        if tolerance is None:
            return cls(digits, places)
        if digits is not None or places is not None:
            raise ClaimError("give a tolerance or a least number of digits, not both.")
        is_relative = isinstance(tolerance, str) and tolerance.strip().endswith("%")
        return cls(tolerance=read_tolerance(tolerance), relative=is_relative)

    def judge(self, figure: Figure, exact: Value) -> Finding:
        """Judge a number against a number. The reason is only what there is to say beyond the exact value."""
        value = figure.value
        if not difference_sign(value, exact):
            return Finding("exact")
        if isinstance(exact, Infinity) or not isinstance(value, fmpq):
            return Finding("wrong")
        if self.tolerance is not None:
            if self._tolerates(value, exact, self.tolerance):
                return Finding("rounded", "That is within the tolerance.")
            return Finding("wrong", "The error is beyond the tolerance.")
        if figure.margin is not None and not within(value, exact, figure.margin):
            return Finding("wrong")
        if figure.margin is not None and self.digits is None and self.places is None:
            return Finding("rounded")
        return self._by_digits(figure, value, exact)

    def _by_digits(self, figure: Figure, value: fmpq, exact: Value) -> Finding:
        """Judge a figure that is not exact by its last digit, and by the digits that are asked for."""
        asked = self._asked_unit(value)
        if figure.unit is None and asked is not None and asked >= 1 and read_numeral(figure.text):
            # Whole numbers were asked for, so this one may be rounded. Its last zeros may only hold places.
            unit = _ONE
            while unit < asked and (value / (10 * unit)).q == 1:
                unit *= 10
            figure = figure._replace(unit=unit)
        if figure.unit is None:
            if within(value, exact, min(asked or _ONE, _ONE) / 2) and read_numeral(figure.text):
                remark = f"{shortened(figure.text)} is its rounding, but an integer is exact without ≈."
                return Finding("wrong", remark, near=True)
            return Finding("wrong")
        if within(value, exact, figure.unit / 2) or (figure.cut and is_truncation(figure, exact)):
            if asked is None or (figure.unit <= asked and (value or not self.digits)):
                return Finding("rounded")
            near = bool(value) and within(value, exact, asked / 2)
            return Finding("wrong", f"{figure.text} has fewer than the {self._demand()} asked for.", near=near)
        if is_truncation(figure, exact) and "/" not in figure.text:
            return Finding("wrong", f"{shortened(figure.text)} is truncated, not rounded.")
        return Finding("wrong")

    def _tolerates(self, value: fmpq, exact: Value, tolerance: fmpq) -> bool:
        if not self.relative:
            return within(value, exact, tolerance)
        # |value - exact| ≤ t·|exact| is (1 - t)·|exact| ≤ ±value ≤ (1 + t)·|exact|, with no product of an algebraic.
        direction = difference_sign(exact, fmpq())
        if not direction or direction * difference_sign(value / (1 + tolerance), exact) > 0:
            return False
        if tolerance == 1:
            return bool(direction * value >= 0)
        return direction * difference_sign(1 - tolerance, fmpq()) * difference_sign(value / (1 - tolerance), exact) >= 0

    def _asked_unit(self, value: fmpq) -> fmpq | None:
        exponents = [] if self.places is None else [-self.places]
        if self.digits:
            exponents.append((magnitude(value) if value else 0) - self.digits + 1)
        return fmpq(10) ** min(exponents) if exponents else None

    def _demand(self) -> str:
        counts = (self.digits, "significant digits"), (self.places, "decimal places")
        return " and ".join(f"{count} {name}" for count, name in counts if count)


BY_DIGITS = Standard()
FOR_MARKS = Standard(digits=2)  # what earns marks without review, unless the grader sets a standard
