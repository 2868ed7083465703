"""Numbers that are written with roots: ``2 + √2``, ``sqrt(10)/10``, ``0.1^(1/3)``."""

import re

from exactmdp.arithmetic.algebraic.numbers import Algebraic, from_sympy
from exactmdp.arithmetic.scalars import Scalar, scalar, symbols_of, to_sympy
from exactmdp.arithmetic.symbols import DISCOUNT
from exactmdp.errors import ClaimError, LimitError, quoted

MAX_LENGTH = 60
_ROOT = re.compile(
    r"(?:√|sqrt) ?(?P<square>[0-9.]+|[({][0-9./ ]+[)}])"
    r"|(?<![\w.^])(?P<base>[0-9.]+|\([0-9./ ]+\))(?:\^|\*\*)(?:[({]1/(?P<degree>[0-9]{1,2})[)}]|0?\.5(?![0-9]))"
)


def read_radicals(text: str) -> Algebraic | None:
    """Return the value of an expression with roots of numbers, or None if the text has no root.

    >>> print(read_radicals("1/(1 - √2/2)"))
    2 + √2 ≈ 3.414214
    """
    names: dict[tuple[Scalar, int], str] = {}  # of each root, by its base and degree

    def named(match: re.Match[str]) -> str:
        root = scalar(match["square"] or match["base"]), int(match["degree"] or 2)
        return f"({names.setdefault(root, f'root_{len(names)}')})"

    rest = _ROOT.sub(named, text)
    if not names:
        return None
    if len(names) > 2 or len(text) > MAX_LENGTH or re.search(r"\^|\*\*|[0-9.][eE]|[²³¹⁰-⁹]", rest):
        raise LimitError(f"{quoted(text)} is past the limit for a number with roots: two of them, and no other power.")
    formula = scalar(rest)
    if not set(symbols_of(formula)) <= set(names.values()):
        raise ClaimError(f"cannot read {quoted(text)}: a root may stand among numbers, but not beside a symbol.")
    import sympy

    degrees = [degree for _, degree in names]
    number = None
    if min(degrees) > 0 and (len(degrees) == 1 or max(degrees) <= 3):
        roots = {sympy.Symbol(name): sympy.root(to_sympy(base), degree) for (base, degree), name in names.items()}
        number = from_sympy(to_sympy(formula).xreplace(roots), DISCOUNT)
    if number is None:
        raise ClaimError(f"cannot read {quoted(text)} as a real number.")
    return number
