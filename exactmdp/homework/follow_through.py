"""Follow-through: an answer that is wrong, but right given the student's own earlier wrong ones.

Each rule goes on from what the student believes, in one of the ways in which such answers are worked out by hand.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple, TypeAlias

from flint import fmpq

from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.scalars import scalar
from exactmdp.arithmetic.values import Value, finite, to_value
from exactmdp.claims.judging.at_numbers import side_value
from exactmdp.claims.judging.precision import Standard
from exactmdp.claims.reading.figures import Figure
from exactmdp.claims.statements import ActionClaim, Claim, Comparison, Optimality, Side
from exactmdp.errors import ExactMDPError
from exactmdp.homework.answers import best_by
from exactmdp.model.labels import Label
from exactmdp.model.policy import read_policy
from exactmdp.topics.core.entries import index_of, quantity_of, with_index
from exactmdp.topics.core.oracle import Oracle, UndefinedError
from exactmdp.topics.core.quantities import Entry
from exactmdp.topics.core.runs import OPTIMUM, NamedPolicy, Run, StateNumbers, values_run

ReadValue: TypeAlias = Callable[[Entry], Value]
_LIMITS, _SWEEPS = ("solution", "evaluation"), ("sweeps", "horizon")


class Beliefs(NamedTuple):
    """What a student's wrong answers say of one model: figures by their entries, and actions by theirs."""

    figures: Mapping[Entry, Value]
    actions: Mapping[Entry, Label]


def _number(value: Value) -> fmpq:
    if not isinstance(value, fmpq):
        raise UndefinedError("only finite numbers are followed through.")
    return value


def _backup(oracle: Oracle, beliefs: Beliefs, entry: Entry, is_asked: bool = True) -> Value:
    """One backup: Q from the student's values of the next states, and V from their Q-values or their action."""
    run, mdp = entry.run, oracle.mdp
    if entry in beliefs.figures and not is_asked:
        return beliefs.figures[entry]
    is_backup = run.topic in _LIMITS or (run.topic in _SWEEPS and index_of(run) and not run.option("in_place"))
    if not is_backup or entry.quantity not in ("V", "Q") or not mdp.actions(state := entry.labels[0]):
        return oracle.value(entry)
    if entry.quantity == "Q":
        before = run if run.topic in _LIMITS else with_index(run, (index_of(run) or 0) - 1)
        position, total = mdp.index(state), fmpq()
        for target, probability, reward in mdp.structure.rows[position][mdp.action_index(position, entry.labels[1])]:
            following = Entry("V", before, (mdp.states[target],))
            worth = _number(beliefs.figures[following] if following in beliefs.figures else oracle.value(following))
            step = _number(to_value(reward)) + _number(to_value(mdp.exact_discount)) * worth
            total += _number(to_value(probability)) * step
        return total
    q = {a: _number(_backup(oracle, beliefs, Entry("Q", run, (state, a)), False)) for a in mdp.actions(state)}
    if run.policy:
        mixture = read_policy(mdp, oracle.rules(run.policy))[mdp.index(state)]
        return sum((_number(to_value(share)) * q[mdp.actions(state)[a]] for a, share in mixture), fmpq())
    if (chosen := Entry("pi", run, (state,))) in beliefs.actions:
        return q[beliefs.actions[chosen]]
    return max(q.values(), key=lambda value: mdp.table.sense * value)


def _one_step(oracle: Oracle, beliefs: Beliefs) -> ReadValue:
    return partial(_backup, oracle, beliefs, is_asked=False)


def _as_given(oracle: Oracle, beliefs: Beliefs) -> ReadValue:
    """Use the student's figures as they stand, as in the difference of two of them."""
    return lambda entry: beliefs.figures[entry] if entry in beliefs.figures else oracle.value(entry)


def _solved_again(oracle: Oracle, beliefs: Beliefs) -> ReadValue:
    """Solve for the other states, with the student's values fixed and their actions as the only ones."""
    mdp = oracle.mdp

    def solver(run: Run) -> Oracle:
        known = {e.labels[0]: scalar(_number(x)) for e, x in beliefs.figures.items() if e[:2] == ("V", run)}
        taken = {e.labels[0]: action for e, action in beliefs.actions.items() if e[:2] == ("pi", run)}
        if not known and not taken:
            return oracle
        rows = [row for row in mdp.exact_transitions() if row[0] not in known and taken.get(row[0], row[1]) == row[1]]
        return oracle.variant(mdp.replace(transitions=rows, terminal=mdp.exact_terminal | known, start=None))

    solvers: dict[Run, tuple[Oracle, Run]] = {}

    def read(entry: Entry) -> Value:
        if (run := entry.run).topic not in _LIMITS:
            return oracle.value(entry)
        if run not in solvers:
            changed, rules = solver(run), oracle.rules(run.policy)
            kept = rules and NamedPolicy("", {s: rule for s, rule in rules.items() if s in changed.mdp.nonterminal})
            solvers[run] = changed, values_run(kept or None)
        return solvers[run][0].value(entry._replace(run=solvers[run][1]))

    return read


def _swept_on(oracle: Oracle, beliefs: Beliefs) -> ReadValue:
    """Go on sweeping from the student's latest earlier sweep."""

    def read(entry: Entry) -> Value:
        run, sweep = entry.run, index_of(entry.run) or 0
        same = [
            e.run for e in beliefs.figures if e.quantity == "V" and with_index(e.run, None) == with_index(run, None)
        ]
        earlier = [k for each in same if (k := index_of(each) or 0) < sweep]
        if run.topic not in _SWEEPS or not earlier:
            return oracle.value(entry)
        given, start = _as_given(oracle, beliefs), with_index(run, max(earlier))
        values = tuple((s, scalar(_number(given(Entry("V", start, (s,)))))) for s in oracle.mdp.nonterminal)
        options = {"initial" if run.topic == "sweeps" else "final": StateNumbers(values)}
        return oracle.value(entry._replace(run=with_index(run, sweep - max(earlier)).with_options(**options)))

    return read


def _own_policy(oracle: Oracle, beliefs: Beliefs) -> ReadValue:
    """Evaluate the policy that the student came to: their step of policy iteration, or their optimal policy."""
    policies: dict[NamedPolicy, NamedPolicy] = {}

    def theirs(policy: NamedPolicy) -> NamedPolicy:
        if policy.before and policy not in policies:
            step = "greedy", values_run(policy.before)
            taken = {entry.labels[0]: action for entry, action in beliefs.actions.items() if entry[:2] == step}
            rules = oracle.rules(NamedPolicy(policy.name, before=theirs(policy.before))) or {}
            policies[policy] = NamedPolicy(policy.name, {**rules, **taken})
        return policies.get(policy, policy)

    return lambda e: oracle.value(e.with_options(policy=theirs(e.run.policy)) if e.run.policy else e)


def _learned_on(oracle: Oracle, beliefs: Beliefs) -> ReadValue:
    """Go on learning from the student's estimates, targets and errors, each from the update that gave it."""

    def whole(run: Run) -> Run:
        return run.with_options(updates=None, episode=None, of_q=None)

    def read(entry: Entry) -> Value:
        if entry.run.topic != "learning":
            return oracle.value(entry)
        from exactmdp.solvers.learning.learn import with_beliefs

        run, believed = oracle.result(entry.run), defaultdict[int, dict[tuple[Label, ...] | str, fmpq]](dict)
        for other, value in beliefs.figures.items():
            if whole(other.run) == whole(entry.run) and (made := oracle.result(other.run)).plan.of_q == run.plan.of_q:
                if other.quantity in ("target", "error"):
                    believed[len(made.updates)][other.quantity] = _number(value)
                elif other.quantity == ("Q" if run.plan.of_q else "V") and not run.plan.features:
                    changes = enumerate((update.changes for update in made.updates), 1)
                    numbers = [k for k, each in changes if any(change.slot == other.labels for change in each)]
                    believed[max(numbers, default=len(made.updates))][other.labels] = _number(value)
        return to_value(quantity_of(entry).read(with_beliefs(run, believed), *entry.labels))

    return read


_RULES = (_as_given, _one_step, _solved_again, _swept_on, _own_policy, _learned_on)


def _said(claim: Claim) -> tuple[Side, Figure] | None:
    """Return the side that a claim gives a figure for, and the last figure that it gives."""
    statement = claim.statement
    if isinstance(statement, Comparison) and statement.is_equation:
        return statement.links[-1].left, statement.links[-1].right.figure
    return None


def _choices(claim: Claim) -> Iterator[tuple[Entry, Label]]:
    statement = claim.statement
    if isinstance(statement, ActionClaim) and len(statement.actions) == 1:
        entry = statement.entry
        yield entry._replace(quantity="pi") if entry.quantity == "A" else entry, statement.actions[0]
    elif isinstance(statement, Optimality) and not statement.on_average:
        for state, rule in (statement.policy.rules or {}).items():
            actions = [*rule] if isinstance(rule, Mapping) else [rule]
            yield from [(Entry("pi", OPTIMUM, (state,)), actions[0])] if len(actions) == 1 else ()


def _beliefs(earlier: Sequence[Claim], root: Oracle, oracle: Oracle, shift: int) -> Beliefs:
    """Gather what is believed of one model. A rounded figure is moved by `shift` halves of its last digit."""
    figures: dict[Entry, Value] = {}
    actions: dict[Entry, Label] = {}
    for claim in earlier:
        said, is_same_model = _said(claim), root.at(claim.settings) is oracle and not claim.condition.symbol
        if said and (entry := said[0].sole):
            figure = said[1]
            if isinstance(figure.value, RationalFunction) and not claim.settings:  # a formula, to put numbers into
                with suppress(ExactMDPError):
                    figures[entry] = oracle.substituted(figure.value)
            elif is_same_model and isinstance(figure.value, fmpq):
                figures[entry] = figure.value + shift * (figure.unit or fmpq()) / 2
        elif is_same_model:
            actions |= _choices(claim)
    return Beliefs(figures, actions)


def _follows(claim: Claim, oracle: Oracle, reads: Sequence[ReadValue], standard: Standard) -> bool:
    """Tell whether a claim is right by one rule. `reads` go on from the figures as typed, from below and from above."""
    if (said := _said(claim)) is None:
        best = partial(best_by, oracle, read=reads[0], sense=oracle.mdp.table.sense)
        if isinstance(claim.statement, ActionClaim):
            return claim.statement.holds(best(claim.statement.entry))
        return bool(choices := [*_choices(claim)]) and all(action in best(entry) for entry, action in choices)
    (side, figure), value = said, side_value(said[0], oracle, reads[0])
    if not isinstance(figure.value, fmpq) or not isinstance(value, fmpq):
        return type(value) is type(figure.value) and bool(value == figure.value)
    if standard.judge(figure._replace(margin=None), value).status != "wrong":
        return True
    # The student may have gone on with more digits than they typed. Any value between the two ends would then do.
    low, high = sorted(_number(finite(side_value(side, oracle, read))) for read in reads[1:])
    nearest = min(max(figure.value, low), high)
    return low != high and bool(figure.unit) and standard.judge(figure._replace(margin=None), nearest).status != "wrong"


def follows_through(claims: Sequence[Claim], earlier: Sequence[Claim], root: Oracle, standard: Standard) -> bool:
    """Tell whether all the claims of a wrong answer are right, given the wrong claims of `earlier` answers."""
    oracle = root.at(claims[0].settings)
    if claims[0].condition.symbol or claims[0].condition.everywhere:
        return False
    beliefs = [_beliefs(earlier, root, oracle, shift) for shift in (0, -1, 1)]
    for rule in _RULES if beliefs[0].figures or beliefs[0].actions else ():
        with suppress(ExactMDPError):  # the rule has nothing to say of this question
            reads = [rule(oracle, each) for each in beliefs]
            if all(_follows(claim, oracle, reads, standard) for claim in claims):
                return True
    return False
