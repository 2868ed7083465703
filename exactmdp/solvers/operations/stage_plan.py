"""A finite horizon whose data or policy change by stage. It is solved as one model of pairs (stage, state)."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from exactmdp.arithmetic.algebraic.spans import shown
from exactmdp.arithmetic.infinity import Infinity
from exactmdp.arithmetic.scalars import Number
from exactmdp.arithmetic.symbols import need_numbers
from exactmdp.arithmetic.values import Exact
from exactmdp.errors import LabelError, LimitError, SolverError
from exactmdp.model.arguments import listed
from exactmdp.model.frozen import Frozen
from exactmdp.model.inputs import PolicyLike, StartLike, ValuesLike
from exactmdp.model.labels import Label, Labels, label_text
from exactmdp.model.mdp import MDP, check_model
from exactmdp.model.operations.extras import DISCOUNTED, FORBIDDEN
from exactmdp.model.operations.stages import MAX_STAGES, from_stages
from exactmdp.model.policy import labelled_policy, read_policy
from exactmdp.model.rows import MAX_TRANSITIONS
from exactmdp.solvers.arguments import step_count
from exactmdp.solvers.long_run.chain import labelled_start
from exactmdp.solvers.results.mappings import Lazy, Result, ValueMap, rule_shares
from exactmdp.solvers.valuations import Solution, Valuation, evaluate, solve


@dataclass(frozen=True, eq=False)
class StagePlan(Result):
    """``values[k][s]`` is what the state s is worth from stage k on. The last k is when time is up.

    ``actions[k][s]`` holds its best actions, or those of the policy; none if a forbidden end cannot be avoided.
    `valuation` solves the model of pairs, in which ``pairs[k][s]`` is that state.
    """

    mdp: MDP = field(repr=False)
    values: Mapping[int, ValueMap]
    actions: Mapping[int, Mapping[Label, tuple[Label, ...]]]
    valuation: Valuation = field(repr=False)
    pairs: Mapping[int, Mapping[Label, Label]] = field(repr=False)
    exact_start_value: Exact | None = field(repr=False)

    @property
    def start_value(self) -> Number | None:
        """The expected value of the start, if there is one."""
        return None if self.exact_start_value is None else shown(self.exact_start_value, self.mdp.own_symbols)

    def pair(self, stage: int, state: Label) -> Label:
        """Return the state of the model of pairs."""
        if stage not in self.pairs:
            raise LabelError(f"there is no stage {stage}: they run from {min(self.pairs)} to {max(self.pairs)}.")
        return [*self.pairs[stage].values()][Labels(self.pairs[stage], "state").find(state)]


def stages_of(mdp: MDP) -> dict[int, dict[Label, Label]] | None:
    """Return the states of each stage, if they are pairs as `from_stages` makes them, or as a file has those."""
    found: dict[int, dict[Label, Label]] = {}
    numbers: dict[Label, int] = {}
    for state in (state for state in mdp.states if state != DISCOUNTED):
        if not (pair := re.fullmatch(r"\((-?[0-9]{1,9}),(.+)\)", label_text(state), re.DOTALL)):
            return None
        numbers[state] = int(pair[1])
        found.setdefault(numbers[state], {})[state[1] if isinstance(state, tuple) and len(state) == 2 else pair[2]] = (
            state
        )
    steps = ((s, t) for s, action, t, _, _ in mdp.exact_transitions() if action != FORBIDDEN and t != DISCOUNTED)
    return dict(sorted(found.items())) if found and all(numbers[t] == numbers[s] + 1 for s, t in steps) else None


def solve_stages(
    mdp: MDP,
    decisions: int | None = None,
    final: ValuesLike | None = None,
    forbidden: Iterable[Label] = (),
    policy: PolicyLike | None = None,
    *,
    policies: Sequence[PolicyLike] | None = None,
    start: StartLike | None = None,
) -> StagePlan:
    """Solve a model that has stages, or an ordinary one over some `decisions`, by backward induction.

    For an ordinary model, `final` and `forbidden` are as in `from_stages`, and `policies` gives one for each stage.

    >>> from exactmdp import load
    >>> solve_stages(load("toymaker", discount=1), policies=["plain", {"good": "advertise", "poor": "plain"}]).values[1]
    {'good': Fraction(13, 2), 'poor': Fraction(-16, 5)}
    """
    if policies is not None and policy is not None:
        raise SolverError("give one policy for all stages, or policies for each; not both.")
    if decisions is None and policies is None:
        if stages_of(check_model(mdp)) is None:
            raise SolverError("the model has no stages. Give their number with --decisions, or a policy for each.")
        if final is not None or forbidden:
            raise SolverError("a model that has stages has its own final values and forbidden states.")
        model = mdp if start is None else mdp.replace(start=labelled_start(mdp, start))
    else:
        model, policy = _repeated(check_model(mdp), decisions, final, forbidden, policy, policies, start)
    if policy is None and model.table.has_choice:
        need_numbers("finding the best actions by stage", model.symbols)
    valuation = solve(model) if policy is None else evaluate(model, policy)
    pairs = stages_of(model)
    assert pairs is not None

    def by_state(states: Mapping[Label, Label]) -> ValueMap:
        own = [*states.values()]
        return Lazy([*states], Labels(states, "state").find, lambda k: valuation.values.exact(own[k]), mdp.own_symbols)

    def taken(pair: Label) -> tuple[Label, ...]:
        if isinstance(valuation, Solution):
            return () if isinstance(valuation.values.exact(pair), Infinity) else valuation.optimal_actions[pair]
        return tuple(rule_shares(valuation.policy[pair]))

    *acting, _ = pairs
    actions = {k: Frozen({s: taken(pair) for s, pair in pairs[k].items() if model.actions(pair)}) for k in acting}
    values = Frozen({k: by_state(states) for k, states in pairs.items()})
    at_start = None if model.exact_start is None else valuation.exact_start_value
    return StagePlan(mdp, values, Frozen(actions), valuation, pairs, at_start)


def _repeated(
    mdp: MDP,
    decisions: int | None,
    final: ValuesLike | None,
    forbidden: Iterable[Label],
    policy: PolicyLike | None,
    policies: Sequence[PolicyLike] | None,
    start: StartLike | None,
) -> tuple[MDP, PolicyLike | None]:
    """Return the model of pairs that has the same data in each stage, and the policy for it."""
    if (FORBIDDEN,) in mdp.structure.actions:
        raise SolverError("the model has stages of its own.")
    given = None if policies is None else listed(policies, "the policies")
    count = step_count(len(given or ()) if decisions is None else decisions, "the number of decisions", 1, MAX_STAGES)
    if given is not None and len(given) != count:
        raise SolverError(f"there are {len(given)} policies for {count} decisions.")
    if (needed := count * mdp.structure.count_transitions()) > MAX_TRANSITIONS:
        raise LimitError(
            f"{count:,} stages would have {needed:,} transitions together, and the limit is {MAX_TRANSITIONS:,}. "
            "Ask for fewer; or use 'exactmdp horizon' or finite_horizon(), which keep one copy of the model."
        )
    first = labelled_start(mdp, start)
    model = from_stages([mdp] * count, final, forbidden, discount=mdp.exact_discount, start=first)
    if given is None and policy is None:
        return model, None
    by_stage = enumerate((labelled_policy(mdp, read_policy(mdp, each)) for each in given or [policy] * count), 1)
    return model, {(k, state): rule for k, rules in by_stage for state, rule in rules.items()}
