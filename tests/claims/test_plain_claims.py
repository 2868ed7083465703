"""The short cut for claims such as ``V*(s) = 3.5`` reads them as the grammar does."""

from itertools import product

from exactmdp.claims.reading.notation import _after_spelling, _parsed, read_statement

WORDS = ["V", "gain", "breakpoint", "Thresholds", "is", "3", ""]
MARKS = ["", "*", "_2", "^lazy", "_2^pi", "star", "pi", "^", "**", "*2", "_", "₂", "^*", "x"]
BRACKETS = ["(s)", "(1,3)", "(,)", "(is)"]
FIGURES = ["3.5", "-1/3", ".", "+", "1//2"]


def test_the_short_cut_agrees_with_the_grammar():
    for word, marks, brackets, figure in product(WORDS, MARKS, BRACKETS, FIGURES):
        text = f"{marks}{brackets} = {figure}"
        assert _after_spelling(text) == _parsed("name", text)
        assert read_statement(word + text) == _parsed("statement", word + text)
