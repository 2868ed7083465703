"""Judging a statement where every symbol has a value."""

from collections.abc import Iterable

from exactmdp.arithmetic.values import Value
from exactmdp.claims.judging.precision import Standard
from exactmdp.claims.judging.reasons import action_reason, backup
from exactmdp.claims.reading.figures import Finding, sign
from exactmdp.claims.statements import (
    RELATIONS,
    Choice,
    Comparison,
    Link,
    Optimality,
    Quantity,
    Side,
    Source,
)
from exactmdp.claims.wording import shown
from exactmdp.english import listing, sentences, shortened
from exactmdp.model.labels import label_text
from exactmdp.model.mdp import MDP
from exactmdp.topics.core.oracle import Oracle

TIE_NOTE = "is taken to keep its action on a tie, or else to take the first best one."
_SEVERITY = {"exact": 0, "rounded": 1, "wrong": 2}


def worst(findings: Iterable[Finding]) -> Finding:
    return max(findings, key=lambda finding: (_SEVERITY[finding.status], not finding.near))


def side_name(side: Side, mdp: MDP) -> str:
    return side.sole.name(mdp) if side.sole else shortened(side.figure.text)


def compared(link: Link, left: Value, right: Value, standard: Standard) -> Finding:
    """Judge a link whose sides are these numbers. Only an equation is read as rounded."""
    if link.relation == "=":
        figure = link.right.figure
        return standard.judge(figure if figure.value is right else figure._replace(value=right), left)
    return Finding("exact" if sign(left, right) in RELATIONS[link.relation] else "wrong")


def _link(link: Link, oracle: Oracle, standard: Standard) -> Finding:
    left, right = oracle.side(link.left), oracle.side(link.right)
    found, figure, sole = compared(link, left, right, standard), link.right.figure, link.left.sole
    is_number = not link.right.quantities and figure.value is right
    if found.status == "exact" and link.relation == "=":
        return Finding("exact", "", left)

    def value() -> str:
        return f"{side_name(link.left, oracle.mdp)} is {shown(left, figure.unit)}"

    said = oracle.kept(("is", sole, figure.unit), value) if sole else value()
    said += "." if is_number else f", and {side_name(link.right, oracle.mdp)} is {shown(right)}."
    if found.status != "wrong":
        return Finding(found.status, sentences(said, found.reason), left)
    remark = found.reason
    if link.relation != "=" and figure.unit and Standard().judge(figure, left).status == "rounded":
        remark = f"It rounds to {shortened(figure.text)}, but an inequality is exact."
    derived = backup(oracle, sole) if sole else ""
    return Finding("wrong", sentences(said, remark, derived, _tie_note(sole, oracle)), left, found.near)


def _tie_note(quantity: Quantity | None, oracle: Oracle) -> str:
    policy = quantity and quantity.source.policy
    while policy and policy.before:
        before = Source(policy=policy.before)
        states = (s for s, state in enumerate(oracle.mdp.nonterminal) if state not in policy.preferred)
        if oracle.kept(("ties", policy), lambda: any(len(oracle.best(before, s)) > 1 for s in states)):  # noqa: B023
            return f"({policy.name} {TIE_NOTE})"
        policy = policy.before
    return ""


def _choice(choice: Choice, oracle: Oracle) -> Finding:
    best = oracle.best(choice.source, choice.state)
    actions = tuple(oracle.mdp.structure.actions[choice.state][action] for action in best)
    if not choice.holds(best):
        note = _tie_note(Quantity("V", choice.source), oracle)
        return Finding("wrong", sentences(action_reason(oracle, choice, best), note), actions)
    tied = choice.mode == "each" and len(best) > len(choice.actions)
    return Finding("exact", f"The best actions are {listing([*map(label_text, actions)])}." * tied, actions)


def _optimality(claim: Optimality, oracle: Oracle) -> Finding:
    mdp, own, optimum = oracle.mdp, Source(policy=claim.policy), Source()
    values = {s: [oracle.value(Quantity("V", x, s)) for x in (own, optimum)] for s in range(len(mdp.nonterminal))}
    short = [state for state, pair in values.items() if sign(*pair)]
    policy = oracle.result(optimum).policy

    def worse_actions(state: int) -> tuple[int, ...]:
        rule = oracle.result(own).policy[mdp.states[state]]
        taken = (mdp.action_index(state, action) for action in (rule if isinstance(rule, dict) else [rule]))
        return tuple(action for action in taken if action not in oracle.best(optimum, state))

    # At γ = 1 a mixture may attain V* though one of its actions, taken always, would loop for ever.
    for state in values if claim.each and not short and mdp.exact_discount == 1 else ():
        if worse := worse_actions(state):
            cause = action_reason(oracle, Choice(optimum, state, worse), oracle.best(optimum, state))
            return Finding("wrong", f"It fails in {label_text(mdp.states[state])}. {cause}", policy)
    if not short:
        return Finding("wrong" if claim.denied else "exact", "It attains V* in every state." * claim.denied, policy)
    state = next((state for state in short if worse_actions(state)), short[0])
    value, best = map(shown, values[state])
    reason = f"In {label_text(mdp.states[state])} its value is {value}, and V* is {best}."
    if worse := worse_actions(state):
        cause = action_reason(oracle, Choice(optimum, state, worse), oracle.best(optimum, state))
    else:
        cause = "Each of its actions is optimal by itself, but at γ = 1 they do not attain V* together."
    return Finding("exact" if claim.denied else "wrong", sentences(reason, cause), policy)


def judge_at(statement: Comparison | Choice | Optimality, oracle: Oracle, standard: Standard) -> Finding:
    """Judge a statement against a model in which nothing that it depends on is free."""
    if isinstance(statement, Comparison):
        if len(statement.links) == 1:
            return _link(statement.links[0], oracle, standard)
        return worst(_link(link, oracle, standard) for link in statement.links)
    return _choice(statement, oracle) if isinstance(statement, Choice) else _optimality(statement, oracle)
