"""Judging a statement where every symbol has a value, with a reason that can be checked by hand."""

from collections.abc import Callable, Iterable
from typing import TypeAlias

from flint import fmpq

from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.infinity import Infinity
from exactmdp.arithmetic.values import Value, difference_sign, finite, to_value
from exactmdp.claims.judging.precision import Standard
from exactmdp.claims.statements import RELATIONS, ActionClaim, Comparison, Optimality, RelatedSides, Side, runs
from exactmdp.claims.verdicts import WORDS, Finding, spaced
from exactmdp.document.blocks import Inline
from exactmdp.document.numbers import brief, described
from exactmdp.english import listing, shortened
from exactmdp.errors import ClaimError
from exactmdp.model.labels import Label, label_text
from exactmdp.model.mdp import MDP
from exactmdp.model.policy import read_policy
from exactmdp.model.table import Mixture
from exactmdp.solvers.results.mappings import rule_shares
from exactmdp.topics.core.entries import entry_name, quantity_of
from exactmdp.topics.core.oracle import Oracle, UndefinedError
from exactmdp.topics.core.quantities import Entry
from exactmdp.topics.core.runs import BEST_GAIN, OPTIMUM, Run, values_run
from exactmdp.topics.table import topic_named
from exactmdp.topics.values.quantities import GREEDY, PI, V

Pointwise: TypeAlias = Comparison | ActionClaim | Optimality
"""A statement that is true or false at each value of the symbols. One about breakpoints is not."""


def worst(findings: Iterable[Finding]) -> Finding:
    return max(findings, key=lambda finding: ([*WORDS].index(finding.status), not finding.near))


def side_name(side: Side) -> Inline:
    return entry_name(side.sole) if side.sole else shortened(side.figure.text)


def side_value(side: Side, oracle: Oracle, read: Callable[[Entry], Value] | None = None) -> Value:
    """Return the value of one side of a relation, with the entries as `read` gives them."""
    read = read or oracle.value
    if side.sole:
        return read(side.sole)
    values = {name: read(entry) for name, entry in side.entries}
    if any(isinstance(value, Infinity) for value in values.values()):
        raise UndefinedError("a value is infinite, so it cannot be part of a sum or product. Compare it by itself.")
    total = oracle.substituted(side.figure.value, {name: finite(value) for name, value in values.items()})
    if side.radicals and isinstance(total, RationalFunction):
        total = to_value(side.radicals.value(total))
        if side.radicals.is_left_in(total):
            raise ClaimError("a root cannot stand beside a value that varies. Put it on the other side, by itself.")
    return total


def policies_in(about: Iterable[Run], oracle: Oracle) -> list[list[Mixture]]:
    return [read_policy(oracle.mdp, oracle.rules(run.policy)) for run in about if run.policy]


def has_continuous_formulas(statement: Comparison, mdp: MDP) -> bool:
    """Tell whether the formulas of all entries hold where a probability becomes 0, too."""
    return all(test and test(mdp) for test in (quantity_of(entry).is_continuous for entry in statement.entries))


def compared(link: RelatedSides, left: Value, right: Value, standard: Standard) -> Finding:
    """Judge a link whose sides are these numbers. Only an equation is read as rounded."""
    if link.relation == "=":
        figure = link.right.figure
        return standard.judge(figure if figure.value is right else figure._replace(value=right), left)
    return Finding("exact" if difference_sign(left, right) in RELATIONS[link.relation] else "wrong")


def _working(oracle: Oracle, entry: Entry) -> Inline:
    """Return the sentence with which its topic derives an entry, where no symbol is free."""
    reason = topic_named(entry.run.topic).reason
    return oracle.kept(("reason", entry), lambda: reason(oracle.result(entry.run), entry)) if reason else ""


def _link(link: RelatedSides, oracle: Oracle, standard: Standard) -> Finding:
    left, right = side_value(link.left, oracle), side_value(link.right, oracle)
    found, figure, sole = compared(link, left, right, standard), link.right.figure, link.left.sole
    if found.status == "exact" and link.relation == "=":
        return Finding("exact", "", left)

    def left_is() -> Inline:
        return [side_name(link.left), " is ", described(left, figure.unit)]

    is_number = not link.right.entries and figure.value is right
    said = [
        oracle.kept(("is", sole, figure.unit), left_is) if sole else left_is(),
        "." if is_number else [", and ", side_name(link.right), " is ", described(right), "."],
    ]
    if found.status != "wrong":
        return Finding(found.status, spaced(said, found.reason), left)
    remark = found.reason
    if link.relation != "=" and figure.unit and Standard().judge(figure, left).status == "rounded":
        remark = f"It rounds to {shortened(figure.text)}, but an inequality is exact."
    if sole is None:
        return Finding("wrong", spaced(said, remark), left, found.near)
    return _noting_ties(Finding("wrong", spaced(said, remark, _working(oracle, sole)), left, found.near), sole, oracle)


def _noting_ties(wrong: Finding, entry: Entry, oracle: Oracle) -> Finding:
    """Say so if an entry is about a step of policy iteration, on the way to which we had to break a tie."""
    policy = entry.run.policy
    while policy and policy.before:
        before = policy.round_before
        greedy = (Entry(GREEDY.name, before, (s,)) for s in oracle.mdp.nonterminal if s not in policy.preferred)
        if oracle.kept(("ties", policy), lambda: any(len(oracle.best(each)) > 1 for each in greedy)):  # noqa: B023
            note = f"({policy.name} is taken to keep its action on a tie, or else to take the first best one.)"
            return wrong._replace(reason=spaced(wrong.reason, note), rests_on_tie=True)
        policy = policy.before
    return wrong


def ranking(oracle: Oracle, entry: Entry) -> dict[Label, Entry] | None:
    """Return, for each action, the entry by which it is ranked in one such as pi*(s); None if there are none."""
    if (score := quantity_of(entry).ranked_by) is None:
        return None
    (state,) = entry.labels
    actions = oracle.mdp.structure.actions[0] if quantity_of(entry).read_labels else oracle.mdp.actions(state)
    return {action: Entry(score, entry.run, (state, action)) for action in actions}


def _action_reason(oracle: Oracle, claim: ActionClaim, best: tuple[Label, ...]) -> Inline:
    """Say why some claimed actions are not the `best`."""
    if (scores := ranking(oracle, claim.entry)) is None:
        found = listing([*map(label_text, best)])
        said = [entry_name(claim.entry), f" is {found}." if len(best) == 1 else f" may be any of {found}."]
        return spaced(said, _working(oracle, claim.entry))

    def score(action: Label) -> Inline:
        return [entry_name(scores[action]), " is ", described(oracle.value(scores[action]))]

    if claim.mode == "none":
        action = next(action for action in claim.actions if action in best)
        return [f"No action is better than {label_text(action)}: ", score(action), "."]
    worse = [action for action in claim.actions if action not in best]
    if not worse:
        tied = [action for action in best if action not in claim.actions]
        return [f"There is a tie with {listing([*map(label_text, tied)])}: ", score(tied[0]), ", too."]
    better, claimed = label_text(best[0]), label_text(worse[0])
    high, low = oracle.value(scores[best[0]]), oracle.value(scores[worse[0]])
    if not difference_sign(high, low):
        return (
            f"The Q-value of {claimed} ties with that of {better}, but at γ = 1 that is not enough: "
            f"no policy that always takes {claimed} here attains V* everywhere."
        )
    margin = [" by ", brief(abs(high - low))] if isinstance(high, fmpq) and isinstance(low, fmpq) else []
    return [f"The action {better} is better", margin, ": ", score(best[0]), ", and ", score(worse[0]), "."]


def _actions(claim: ActionClaim, oracle: Oracle) -> Finding:
    best = oracle.best(claim.entry)
    if not claim.holds(best):
        return _noting_ties(Finding("wrong", _action_reason(oracle, claim, best), best), claim.entry, oracle)
    is_tied = claim.mode == "each" and len(best) > len(claim.actions)
    return Finding("exact", f"The best actions are {listing([*map(label_text, best)])}." if is_tied else "", best)


def state_value(run: Run, state: Label) -> Entry:
    return Entry(V.name, run, (state,))


def _best_gain(claim: Optimality, oracle: Oracle) -> Finding:
    optimal_policy = oracle.result(BEST_GAIN).policy
    for state in oracle.mdp.nonterminal:
        best, gain = (oracle.value(Entry("gain", run, (state,))) for run in runs(claim))
        if difference_sign(gain, best):
            figures = [described(gain), ", and the best is ", described(best), "."]
            reason = [f"In {label_text(state)} its gain is ", *figures]
            return Finding("exact" if claim.denied else "wrong", reason, optimal_policy)
    if claim.denied:
        return Finding("wrong", "It has the best gain in every state.", optimal_policy)
    return Finding("exact", "", optimal_policy)


def _optimality(claim: Optimality, oracle: Oracle) -> Finding:
    if claim.on_average:
        return _best_gain(claim, oracle)
    evaluation, optimal_policy = values_run(claim.policy), oracle.result(OPTIMUM).policy
    values = {s: [oracle.value(state_value(run, s)) for run in (evaluation, OPTIMUM)] for s in oracle.mdp.nonterminal}
    falls_short = [state for state, pair in values.items() if difference_sign(*pair)]

    def worse_action(state: Label) -> Inline:
        """Say why an action that the policy takes in a state is not optimal, if there is one."""
        rule, entry = oracle.result(evaluation).policy[state], Entry(PI.name, OPTIMUM, (state,))
        taken = ActionClaim(entry, tuple(rule_shares(rule)))
        return "" if taken.holds(oracle.best(entry)) else _action_reason(oracle, taken, oracle.best(entry))

    # At γ = 1 a mixture may attain V* though one of its actions, taken always, would loop for ever.
    if claim.each and not falls_short and oracle.mdp.exact_discount == 1:
        for state in values:
            if cause := worse_action(state):
                return Finding("wrong", [f"It fails in {label_text(state)}. ", cause], optimal_policy)
    if not falls_short and claim.denied:
        return Finding("wrong", "It attains V* in every state.", optimal_policy)
    if not falls_short:
        return Finding("exact", "", optimal_policy)
    state = next(filter(worse_action, falls_short), falls_short[0])
    value, best = map(described, values[state])
    cause = (
        worse_action(state) or "Each of its actions is optimal by itself, but at γ = 1 they do not attain V* together."
    )
    reason = [f"In {label_text(state)} its value is ", value, ", and V* is ", best, ". ", cause]
    return Finding("exact" if claim.denied else "wrong", reason, optimal_policy)


def judge_at(statement: Pointwise, oracle: Oracle, standard: Standard) -> Finding:
    """Judge a statement against a model in which nothing that it depends on is free."""
    if isinstance(statement, Comparison):
        return worst(_link(link, oracle, standard) for link in statement.links)
    return _actions(statement, oracle) if isinstance(statement, ActionClaim) else _optimality(statement, oracle)
