"""Modified policy iteration: a policy is evaluated by a few sweeps only, from the last values, and then improved.

Reference: Puterman, Markov Decision Processes, section 6.5.
"""

from collections.abc import Iterator
from itertools import count, islice

from flint import fmpq

from exactmdp.arithmetic.rational import to_fraction
from exactmdp.arithmetic.scalars import NumberLike, symbols_of
from exactmdp.arithmetic.symbols import need_numbers
from exactmdp.arithmetic.vector import Vector, distance
from exactmdp.bellman import Bellman
from exactmdp.model.inputs import PolicyLike, ValuesLike
from exactmdp.model.mdp import MDP, check_model
from exactmdp.model.policy import read_deterministic
from exactmdp.model.table import Policy, Ties
from exactmdp.progress import announce
from exactmdp.solvers.arguments import start_values, step_count, whole_number
from exactmdp.solvers.growth import MAX_DIGITS_IN_SWEEP, MAX_DIGITS_SWEPT, RECORD, Growth
from exactmdp.solvers.policy_iteration import Round, improved
from exactmdp.solvers.policy_steps import PolicyIteration, PolicyStep
from exactmdp.solvers.results.mappings import QTable, actions_of, by_state, policy_of
from exactmdp.solvers.results.unscaling import signed
from exactmdp.solvers.stopping import CAP, ExactTarget, Stop
from exactmdp.solvers.value_iteration import iterates, sweep


def modified_rounds(
    bellman: Bellman, policy: Policy, values: Vector, sweeps: int, planned: int
) -> Iterator[Round[Vector]]:
    """Yield rounds without end. The run is refused if the `planned` rounds, or those so far, would grow too large."""
    growth = Growth("sweeps", MAX_DIGITS_SWEPT, MAX_DIGITS_IN_SWEEP)
    for done in count():
        following = Bellman(bellman.table.following(list(policy.values())), bellman.discount)
        evaluation = islice(iterates(following, values), 1, sweeps + 1)
        for number, values in enumerate(evaluation, done * sweeps + 1):
            growth.check(number, max(planned, done + 1) * sweeps, values.numerators)
        best: Ties = {state: bellman.greedy(values, state) for state in policy}
        yield Round(policy, values, best)
        policy = improved(policy, best)


def modified_policy_iteration(
    mdp: MDP,
    sweeps: int,
    initial: PolicyLike | None = None,
    *,
    values: ValuesLike | None = None,
    rounds: int | None = None,
    tolerance: NumberLike | None = None,
    max_rounds: int = CAP,
) -> PolicyIteration:
    """Alternate `sweeps` synchronous sweeps of a policy with a greedy improvement, starting from `values`.

    The first policy is `initial`, or else greedy. The run stops after `rounds` rounds, at an error bound within
    `tolerance`, or by default when the policy is proved optimal. With one sweep a round, it is value iteration.

    >>> loop = MDP([("s", "stay", "s", 1, 2), ("s", "leave", "end", 1, 5)], terminal=["end"], discount="1/2")
    >>> modified_policy_iteration(loop, 2, {"s": "stay"}, rounds=1).values["s"]
    Fraction(3, 1)
    """
    need_numbers("modified policy iteration", check_model(mdp).symbols)
    each = step_count(sweeps, "sweeps", 1)
    limit = whole_number(max_rounds, "max_rounds", 1) if rounds is None else step_count(rounds, "rounds", 1)
    target, states = ExactTarget(mdp, mdp.table), range(len(mdp.nonterminal))
    within, start = target.read_tolerance(tolerance), start_values(mdp, values)
    need_numbers("modified policy iteration", [name for value in start for name in symbols_of(value)])
    bellman = Bellman(mdp.table, target.discount)
    old = bellman.vector(start)
    first = [bellman.greedy(old, state)[0] for state in states] if initial is None else read_deterministic(mdp, initial)
    planned = limit if rounds is not None and within is None else 0
    steps: list[PolicyStep] = []
    stopped: Stop | None = None
    growth = Growth("rounds")  # the values of every round are kept, unlike those of the sweeps within it
    for number, current in enumerate(modified_rounds(bellman, dict(enumerate(first)), old, each, planned), 1):
        announce(f"round {number}")
        policy, new = current.policy, current.values
        growth.check(number, max(planned, number), new.numerators, RECORD + 200 * len(states))
        steps.append(_step(mdp, bellman, current))
        bound = _error_bound(bellman, new, target)
        if within is not None and bound is not None and bound <= within:
            stopped = "tolerance"
        elif within is None and rounds is None and target.is_optimal(policy.__getitem__):
            stopped = target.reached()
        elif number == limit:
            stopped = "cap" if rounds is None else "count"
        elif rounds is None and improved(policy, current.ties) == policy and not distance(old, new):
            stopped = "stuck"
        if stopped:
            break
        old = new
    assert stopped is not None
    last, error = steps[-1], None if bound is None else to_fraction(bound)
    started = by_state(mdp, lambda state: signed(start[state], mdp.table.sense))
    return PolicyIteration(mdp, tuple(steps), last.policy, last.values, last.q, None, stopped, each, error, started)


def _error_bound(bellman: Bellman, values: Vector, target: ExactTarget) -> fmpq | None:
    """Bound the distance to V* by what one more sweep would change. At γ = 1, give the true error."""
    if target.discount == 1:
        return target.error(values)
    return distance(values, sweep(bellman, values)) / (1 - target.discount)


def _step(mdp: MDP, bellman: Bellman, current: Round[Vector]) -> PolicyStep:
    sense = mdp.table.sense
    return PolicyStep(
        mdp,
        policy_of(mdp, current.policy.__getitem__),
        by_state(mdp, lambda state: signed(current.values.at(state), sense)),
        QTable(mdp, lambda state: [signed(q, sense) for q in bellman.q(current.values, state)]),
        actions_of(mdp, current.ties.__getitem__),
    )
