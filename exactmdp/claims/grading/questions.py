"""A column of an answer sheet: a claim with its value left out, which each student's cell fills in."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from exactmdp.arithmetic.symbols import DISCOUNT
from exactmdp.claims.grading.headings import Asked, refuse_stray_numbers, split_heading
from exactmdp.claims.grading.typed import bare_action, bare_range, bare_value, with_gamma
from exactmdp.claims.reading.clauses import read_clauses
from exactmdp.claims.reading.names import Name, Written, action_claim, is_plain_word, read_name
from exactmdp.claims.reading.notation import (
    Clause,
    Points,
    Prose,
    Sides,
    names_in,
    plain_sign,
    read_sentence,
    read_statement,
    scan_name,
    sole_name,
    terminal,
)
from exactmdp.claims.reading.parser import Given, claims_of, completed, only_symbol, read_claims
from exactmdp.claims.reading.relations import read_side, value_statement
from exactmdp.claims.reading.scope import Scope
from exactmdp.claims.reading.steps import has_letter_index
from exactmdp.claims.reading.tidying import tidied, unpunctuated
from exactmdp.claims.statements import (
    ActionClaim,
    Breakpoints,
    Claim,
    Comparison,
    Condition,
    Optimality,
    Statement,
    runs,
)
from exactmdp.english import yes_or_no
from exactmdp.errors import ClaimError, ExactMDPError, quoted
from exactmdp.model.labels import label_text
from exactmdp.model.states import find_state
from exactmdp.topics.core.runs import Run
from exactmdp.topics.table import topic_named
from exactmdp.topics.values.quantities import V

_EQUALS = re.compile(r" ?(?:(?P<about>is (?:about|approximately|roughly) )|==?|:|is |(?=[≈~])) ?", re.IGNORECASE)


def _is_often_numbered(name: Written) -> bool:
    """Tell whether a name with a number, such as V_2, is a question. Q1, A2 and the like are titles of columns."""
    return name.quantity is V or name.names_a_policy


def _is_readable(name: Written, scope: Scope) -> bool:
    try:
        read_name(name, scope)
    except ClaimError:
        return False
    return True


def _is_marked_as_quantity(name: Written, body: str, scope: Scope) -> bool:
    if name.star or (name.arguments and find_state(scope.mdp, name.arguments) is not None):
        return True
    is_scripted = _is_often_numbered(name) and re.search(r"[_^]", body)
    return bool(name.indices or name.policies) and bool(is_scripted or "," in (name.arguments or ""))


def is_question(heading: str, scope: Scope) -> bool:
    """Tell a question, even a misspelt one, from a column such as a name, ``Q1`` or ``email``."""
    sentence = read_sentence(split_heading(heading[:2000]).text)
    body = read_sentence(sentence.before_iff).body if sentence.before_iff else sentence.body
    if not isinstance(read_statement(body), Sides) or re.search(r"\w[_^]?\* ?[([]", body):
        return True
    if any(find_state(scope.mdp, inner) is not None for inner in re.findall(r"\w\(([^()]*)\)", body)):
        return True
    if re.match(r"[\W\d]*(?:gain|breakpoints?)\b(?! [a-z]{3})", body, re.IGNORECASE):
        return True
    try:
        names = names_in(body)
        name = scan_name(body)
    except ClaimError:
        return True
    if any(_is_marked_as_quantity(inner, body, scope) for _, inner in names):
        return True
    if name is None or is_plain_word(name, body, scope):
        return False
    if name.end == len(body) and not name.quantity.needs_brackets and len(body) > 1 and name.arguments is None:
        # A word such as "return" may head any column, unless a clause, a mark or a sign shows that it asks something.
        is_asked = sentence.clauses or re.search("[_^*]", body) or heading.strip().endswith(("=", "?"))
        return bool(is_asked) or (body.islower() and _is_readable(name, scope))
    if name.end == len(body) and name.quantity.read_labels and sentence.clauses:  # belief with history = …
        return True
    is_table = name.end == len(body) and (name.star or "^" in body or (_is_often_numbered(name) and name.indices))
    return bool(is_table or name.arguments is not None)


def _is_whole_claim(form: Sides | Prose | Points) -> bool:
    if isinstance(form, Points):
        return form.sign is not None
    return isinstance(form, Prose) or bool(form.signs)


class Question:
    """`claims` turns an answer into what it claims. A heading that is a whole claim asks for true or false."""

    def __init__(self, heading: str, scope: Scope, is_bare: bool = False) -> None:
        """A heading that `is_bare` is known to have no number and no points."""
        self.heading = heading
        self.text, self.points = Asked(" ".join(tidied(heading).split()), None) if is_bare else split_heading(heading)
        if not is_bare:
            refuse_stray_numbers(self.text)
        self._name: Name | None = None  # if the question is one name and no formula
        self._written: Written | None = None
        self.is_numeric = self.is_true_or_false = self.is_one_point = False  # the last, of several breakpoints
        self.probe: Claim | None = None  # any claim about the same quantity
        self.runs: Sequence[Run] = ()  # those that it asks about
        # One student's way of breaking ties must not reach another.
        self._scope = replace(scope, follows=False)
        self._sentence = sentence = read_sentence(self.text)
        self._body, self._form = sentence.body, read_statement(sentence.body)
        self.settings, self.condition = scope.settings, Condition()  # those under which a value is asked for
        self._read: Callable[[str], Sequence[Claim]]
        self._ranged: Claim | None = None  # the claim whose range is asked for
        if sentence.before_iff is not None:
            self._read = partial(self._range, sentence.before_iff)
            self._ranged = read_claims(sentence.before_iff, self._scope)[0]
            self.runs = runs(self._ranged.statement)
        elif _is_whole_claim(self._form):
            self.is_true_or_false, given = True, read_claims(self.text, self._scope)
            self._read = lambda answer: given
            self.probe, self.runs = given[0], runs(given[0].statement)
        elif has_letter_index(sentence, self._scope):
            self._read = self._formula_in_n
            self.probe = self._probe_in_n()
        else:
            self._ask_for_value(*read_clauses(sentence.clauses, self._scope))

    def _ask_for_value(self, scope: Scope, condition: Condition) -> None:
        """Set up a question whose answer is a figure, an action or a table."""
        written = self._written = sole_name(self._body)
        name = self._name = read_name(written, scope) if written else None
        self._heading_scope = scope  # with the heading's clauses
        self.settings, self.condition = scope.settings, condition
        if isinstance(self._form, Points) or (name and name.is_table):
            self.runs = [name.run] if name else []
            self.is_one_point = isinstance(self._form, Points) and not self._form.complete
            self._read, self.is_numeric = self._table, self.is_one_point
            return
        make: Callable[[str], Statement]
        sample: Statement
        if name and name.arguments is not None and name.quantity.gives_actions:
            state = name.acting_state(scope.mdp)
            if state >= len(scope.mdp.nonterminal):
                raise ClaimError(f"{quoted(name.arguments)} is terminal, and has no actions.")
            make = partial(action_claim, name, state, scope=scope)
            sample = ActionClaim(name.action_entry(scope.mdp, state), scope.mdp.structure.actions[state][:1])
        else:
            left, self.is_numeric = read_side(self._body, scope, False), True
            if not left.entries:
                raise ClaimError(f"{quoted(self._body)} is no quantity of the model.")
            make = partial(value_statement, left, scope=scope)
            sample = make("0")
        self.probe, self.runs = Claim("", sample, scope.settings, condition), runs(sample)
        complete = completed(condition, sample, scope, self._scope)
        self._read = lambda answer: [Claim(answer, make(answer), scope.settings, complete)]

    @property
    def table(self) -> Name | None:
        """The name of the table that is asked for, if one is."""
        return self._name if self._name and self._name.is_table else None

    @property
    def is_in_steps(self) -> bool:
        """Whether its index is a letter, as in ``V_n(s)``."""
        return has_letter_index(self._sentence, self._scope)

    @property
    def asks_for_points(self) -> bool:
        """Whether the answer is one breakpoint, or all of them."""
        return isinstance(self._form, Points) and not self.is_true_or_false

    @property
    def range_symbol(self) -> str | None:
        """The symbol whose range is asked for, where the answer does not name one; None for other questions."""
        if self._ranged is None:
            return None
        if self._ranged.steps:
            return self._ranged.steps.letter
        return self._ranged.condition.symbol or only_symbol(self._scope.with_settings(dict(self._ranged.settings)))

    def _range(self, claimed: str, answer: str) -> Sequence[Claim]:
        """Read the range that follows "iff". The answer may repeat that word, and the claim before it."""
        answer = re.sub(rf"^(?:(?i: {re.escape(claimed)}))?{terminal('IFF').pattern}", "", f" {answer}").strip()
        answer = bare_range(answer, lambda: self.range_symbol or DISCOUNT)
        if read_sentence(f" {answer}").clauses:
            raise ClaimError(f"{quoted(answer)} is more than a range.")
        sentence, text = read_sentence(claimed), f"{self.text} {answer}"
        clauses = (*sentence.clauses, Clause("IFF", "iff", answer))
        return claims_of(sentence._replace(clauses=clauses, tail=text[len(sentence.body) :]), text, self._scope)

    def _formula_in_n(self, answer: str) -> Sequence[Claim]:
        if read_sentence(f" {answer}").clauses or terminal("RELATION").search(answer):
            raise ClaimError(f"{quoted(answer)} is more than a formula.")
        body = f"{self._body} = {answer}"
        return claims_of(self._sentence._replace(body=body), body + self._sentence.tail, self._scope)

    def _probe_in_n(self) -> Claim:
        """Read the question with a figure for its answer, or else with an action."""
        for action in dict.fromkeys(action for actions in self._scope.mdp.structure.actions for action in actions):
            with suppress(ExactMDPError):
                if isinstance((claim := self._formula_in_n(label_text(action))[0]).statement, ActionClaim):
                    return claim
        return self._formula_in_n("0")[0]

    def _table(self, answer: str) -> Sequence[Claim]:
        if read_sentence(f" {answer}").clauses:
            raise ClaimError(f"{quoted(answer)} adds a condition to the question.")
        sign = terminal("GIVES").match(answer) if answer[0] in "=≈~" and "\n" not in answer else None
        given = Given(answer[sign.end() :].strip(), plain_sign(sign[0])) if sign else Given(answer)
        claims = claims_of(self._sentence, f"{self.text} {given.sign} {given.text}", self._scope, given)
        statements = [claim.statement for claim in claims]
        if not isinstance(statements[0], Optimality | Breakpoints):
            self._check_complete(statements)
        return claims

    def _check_complete(self, statements: Sequence[Statement]) -> None:
        mdp = self._scope.mdp
        entries = [next(s.entries) for s in statements if isinstance(s, Comparison)]
        given = {entry.labels for entry in entries} | {s.entry.labels for s in statements if isinstance(s, ActionClaim)}
        by_action = any(len(labels) > 1 for labels in given)
        for state, actions in zip(mdp.nonterminal, mdp.structure.actions, strict=True):
            wanted = {(state, action) for action in actions} if by_action else {(state,)}
            if (entries or len(actions) > 1) and not wanted <= given:
                raise ClaimError(f"the table is not complete in {quoted(state)}.")

    def truth(self, answer: str) -> bool:
        """Read the answer to a true-or-false question."""
        # A 0 or 1 may be the student's value of the quantity.
        if (truth := yes_or_no(answer.rstrip(".!"))) is None or not answer[0].isalpha():
            raise ClaimError(f"{quoted(answer)} is neither true nor false.")
        return truth

    def _is_asked(self, written: Written) -> bool:
        """Tell whether a name is the question's own, in any spelling. It may leave out its marks or its brackets."""
        name, mdp = self._name, self._scope.mdp
        if name is None or self._written is None or written.quantity is not self._written.quantity:
            return False
        if written.is_marked and read_name(written, self._heading_scope).run != name.run:
            return False
        if written.arguments is None or name.arguments is None:
            return written.arguments is None
        return name._replace(arguments=written.arguments).labels(mdp) == name.labels(mdp)

    def _without_question(self, answer: str) -> str:
        """Take off what an answer repeats of its question, as in ``v(cool) = 3.5`` or ``fast is optimal``."""
        name, mdp = self._name, self._scope.mdp
        answer = answer.removesuffix(self._sentence.tail)
        asks_for_action = name and name.quantity.gives_actions and not name.quantity.is_set
        if name and asks_for_action and name.arguments and isinstance(prose := read_statement(answer), Prose):
            is_same_state = not prose.state or name._replace(arguments=prose.state).labels(mdp) == name.labels(mdp)
            return prose.subject if is_same_state and not prose.denied and not prose.only else answer
        if name and (written := scan_name(answer)) and (sign := _EQUALS.match(answer, written.end)):
            is_entry = name.arguments is None and find_state(mdp, answer[: written.end]) is not None
            if not is_entry and self._is_asked(written):
                return ("≈ " if sign["about"] else "") + answer[sign.end() :]
        value, equals, last = (part.strip() for part in answer.rpartition("="))
        if self.is_numeric and equals and (written := sole_name(last)):
            return value if written.arguments is not None and self._is_asked(written) else answer
        spaced = r"\s*".join(map(re.escape, self._body.replace(" ", "")[:200]))
        again = re.match(spaced + r"\s*(?:=|(?=[≈~]))\s*", answer, re.IGNORECASE)
        return answer[again.end() :] if again else answer

    def claims(self, answer: str) -> Sequence[Claim]:
        if not self.is_true_or_false and not answer.replace(".", "", 1).lstrip("-").isdigit():
            answer = unpunctuated("\n".join(filter(None, map(tidied, answer.splitlines()))))
            answer = self._as_meant(answer)
        if not answer:
            raise ClaimError("it has no value.")
        return self._read(answer)

    def _as_meant(self, answer: str) -> str:
        """Take off the words that a student puts round an answer."""
        symbols = self._scope.symbols
        if self.is_numeric:
            answer = bare_value(answer, symbols, self._without_question)
            return with_gamma(answer, symbols) if self._is_discounted else answer
        answer = self._without_question(answer)
        if self._ranged:
            return with_gamma(answer, symbols)
        is_action = self._name and self._name.quantity.gives_actions and not self._name.is_table
        return bare_action(answer, self._scope.actions) if is_action else answer

    @property
    def _is_discounted(self) -> bool:
        """Whether γ may stand in the answer. Elsewhere, g is the gain."""
        return all(topic_named(run.topic).discounted for run in self.runs)
