"""The options of topics, as lines and clauses set them: ``start: cool``, ``… with plan = up, up``."""

import re
from collections.abc import Iterable

from exactmdp.arithmetic.symbols import DISCOUNT
from exactmdp.claims.reading.names import quantity_spelled
from exactmdp.claims.reading.notation import symbol_named
from exactmdp.claims.reading.scope import Scope, option_named
from exactmdp.model.brackets import split, unwrapped
from exactmdp.model.states import find_state
from exactmdp.topics.core.options import Holds, Option
from exactmdp.topics.core.runs import Run
from exactmdp.topics.table import topic_named

_LINE = re.compile(r"([a-z]+(?:[-_ ][a-z]+)?) ?[:=] ?(.*)", re.IGNORECASE)


def is_symbol(word: str, scope: Scope) -> bool:
    return symbol_named(word) == DISCOUNT or symbol_named(word) in scope.symbols


def option_called(word: str, scope: Scope) -> Option | None:
    """Return the option that a word names, unless the model has a symbol of that name."""
    return None if is_symbol(word, scope) else option_named(re.sub("[_ ]", "-", word.lower()))


def option_line(text: str, scope: Scope) -> tuple[Option, str] | None:
    """Return the option that a line such as ``start: cool`` sets, and the text of its value."""
    if not (line := _LINE.fullmatch(text)):
        return None
    # Where an option is spelled as a quantity is, "steps: 3" sets it, and "steps: [3, 2]" is a table.
    if quantity_spelled(line[1].lower()) and not (line[2].isdigit() and len(scope.mdp.nonterminal) > 1):
        return None
    option = option_called(line[1], scope)
    return (option, line[2]) if option else None


def with_written_option(scope: Scope, option: Option, text: str) -> Scope:
    """Return the scope with an option set from its text. "none" takes it away."""
    is_label = find_state(scope.mdp, text) is not None or text in scope.actions
    if option.holds is Holds.COUNT and text.lower() in ("none", "infinite", "inf", "∞"):
        return scope.with_option(option.word, None)
    if text.lower() == "none" and not is_label:
        return scope.with_option(option.word, None)
    if option.holds in (Holds.STATES, Holds.ACTIONS):
        text = ", ".join(split(r"[,;\n]", unwrapped(text, "[")))
    scope = scope.with_option(option.word, scope.read_option(option, text))
    return scope.with_option("in-place", True) if option.word == "order" else scope


def options_used(runs: Iterable[Run]) -> set[str]:
    """Return the words of the options that some runs have."""
    return {
        option.word
        for run in set(runs)
        for option in topic_named(run.topic).options
        if run.option(option.name) is not None
    }
