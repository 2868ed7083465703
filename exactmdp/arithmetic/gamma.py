"""The discount as a sympy symbol. It has a file to itself because importing it loads sympy."""

from sympy import Symbol

from exactmdp.arithmetic.symbols import DISCOUNT
from exactmdp.arithmetic.sympy_types import SympyExpression

gamma: SympyExpression = Symbol(DISCOUNT)
