"""Values by state, from text and from files."""

import re
from contextlib import suppress

from exactmdp.arithmetic.reading.bounded import one_input
from exactmdp.arithmetic.scalars import Scalar, scalar
from exactmdp.errors import LabelError, NumberError, quoted
from exactmdp.formats.by_state.cells import TableError
from exactmdp.formats.by_state.sources import Given, GivenByState, each_once, from_file, from_text, is_file
from exactmdp.formats.files.sheets import with_decimal_point
from exactmdp.formats.files.text import FilePath, file_name, placed
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP, check_model
from exactmdp.model.rows import substituted


def load_values(mdp: MDP, source: FilePath) -> dict[Label, Scalar]:
    """Read values by state from a file, or else from the text `source` itself. States may be left out."""
    name = file_name(source)
    if not is_file(check_model(mdp), source):
        return parse_values(mdp, name)
    with placed(lambda: name):
        return _values(mdp, from_file(mdp, name, "values", _from_text))


def parse_values(mdp: MDP, text: str) -> dict[Label, Scalar]:
    """Read a table of values. One number stands for every state that is not terminal.

    >>> from exactmdp import load
    >>> parse_values(load("racing"), "cool=3,5; *=2")
    {'cool': Fraction(7, 2), 'warm': Fraction(2, 1)}
    """
    return _values(mdp, _from_text(mdp, text))


def _from_text(mdp: MDP, text: str) -> GivenByState:
    text = text.strip()
    if re.fullmatch(r"[-+−]?[0-9]+,[0-9]+", text):
        raise TableError(f"{quoted(text)} may be one number or two. Write a decimal point, or a space after the comma.")
    try:
        scalar(text)
    except NumberError:
        if not re.search(r"[\s,;:=→]|->", text):
            raise
        return from_text(mdp, text, "values")
    if re.search(r"[\d.]\s+[-+−][\d.]", text):  # "1 -2" is a sum, and also a list as NumPy prints it
        entries: GivenByState = []
        with suppress(TableError, LabelError):
            entries = from_text(mdp, text, "values")
        if entries:
            raise TableError(f"{quoted(text)} may be one sum or a list. Put commas between the values of a list.")
    return [(state, Given(text)) for state in range(len(mdp.nonterminal))]


@one_input()
def _values(mdp: MDP, entries: GivenByState) -> dict[Label, Scalar]:
    values = {}
    for state, given in each_once(mdp, entries).items():
        with placed(given.place):
            values[mdp.states[state]] = substituted(scalar(with_decimal_point(str(given.written))), mdp.given)
    return values
