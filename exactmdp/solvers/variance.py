"""The variance of a policy's return.

The return from s is G = r + γG′, where G′ is the return from the next state s′. By the law of total variance,

    Var(s) = d(s) + γ² E[Var(s′)],   where d(s) = E[(r + γV(s′) - V(s))²].

So the variances are the values of the policy's chain when each state pays d(s) and the discount is γ².

Reference: Sobel, "The variance of discounted Markov decision processes", 1982.
"""

import copyreg
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction

from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.scalars import Scalar, field_element, scalar
from exactmdp.arithmetic.symbols import give_numbers
from exactmdp.errors import LimitError, SolverError, quoted
from exactmdp.model.distributions import by_outcome
from exactmdp.model.graph import leading_to, recurrent_classes
from exactmdp.model.inputs import PolicyLike
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP, check_model
from exactmdp.model.policy import read_policy
from exactmdp.model.table import CompiledTable, Rows, compile_table
from exactmdp.solvers.by_components import evaluate_process
from exactmdp.solvers.growth import digits
from exactmdp.solvers.results import unscaling
from exactmdp.solvers.results.mappings import Result, RuleMap, ValueMap, by_state
from exactmdp.solvers.valuations import evaluate

MAX_VARIANCE_DIGITS = 10_000_000


@dataclass(frozen=True, eq=False)
class FirstSteps:
    """What a policy's first step may bring, by the position of each state whose return has a variance."""

    mdp: MDP
    outcomes: Mapping[int, Rows]
    means: ValueMap

    def mean(self, state: int) -> Scalar:
        """Return V(s), for the position of a state that has a variance."""
        mean = self.means.exact(self.mdp.states[state])
        assert isinstance(mean, Fraction | RationalFunction)  # its return is a finite number
        return mean

    def _chances(self, state: int) -> dict[int, Scalar]:
        """Return the probability of each next state."""
        return by_outcome((t, p) for t, p, _ in self.outcomes[state])

    def spread(self, state: int) -> Scalar:
        """Return d(s), the variance that the first step causes."""
        # d(s) = E[(r + γV(s′))²] - V(s)², multiplied out so that each next state's formula is used just once.
        chance = self._chances(state)
        paid: dict[int, Scalar] = defaultdict(Fraction)
        for t, p, r in self.outcomes[state]:
            paid[t] += p * r
        later = {t: self.mdp.exact_discount * self.mean(t) for t in chance}
        squares = sum(p * r**2 for _, p, r in self.outcomes[state]) + 2 * sum(paid[t] * later[t] for t in later)
        return scalar(squares + sum(chance[t] * later[t] ** 2 for t in later) - self.mean(state) ** 2)

    def paying(self, pay: Callable[[int], Scalar]) -> CompiledTable:
        """Return the policy's chain, with `pay` for each state's reward. A state with no variance idles."""
        mdp, zero = self.mdp, Fraction()
        rows: list[list[Rows]] = [[[(state, Fraction(1), zero)]] for state in range(len(mdp.nonterminal))]
        for state in self.outcomes:
            amount = pay(state)
            rows[state] = [[(t, p, amount) for t, p in self._chances(state).items()]]
        return compile_table(rows, [zero] * len(mdp.exact_terminal), sense=1)

    def expected_sums(self, pay: Callable[[int], Scalar], discount: Scalar) -> ValueMap:
        """Return the solution of X(s) = pay(s) + discount · E[X(s′)], which is 0 in the terminals."""
        mdp = self.mdp
        solved = evaluate_process(self.paying(pay), field_element(discount))

        def read(state: int) -> object:
            if state < len(mdp.nonterminal) and state not in self.outcomes:
                raise SolverError(f"the return from {quoted(mdp.states[state])} has no variance. {why_undefined(mdp)}")
            return unscaling.value(solved, state)

        return by_state(mdp, read)


@dataclass(frozen=True, eq=False)
class Variance(Result):
    """The mean and the variance of a policy's return from each state.

    `undefined` lists the states that have no variance, since at γ = 1 their return need not be a finite number.
    Reading the variance of one is an error.
    """

    mdp: MDP = field(repr=False)
    policy: RuleMap
    means: ValueMap
    variances: ValueMap
    undefined: tuple[Label, ...]
    steps: FirstSteps = field(repr=False)


def variance(mdp: MDP, policy: PolicyLike | None = None) -> Variance:
    """Return the mean and the variance of a policy's return, by state. The policy is given as for `evaluate`.

    >>> coin = MDP([("s", "toss", "s", "1/2", 1), ("s", "toss", "s", "1/2", -1)])
    >>> variance(coin).means["s"], variance(coin.subs(gamma="1/2")).variances["s"]
    (Fraction(0, 1), Fraction(4, 3))
    """
    evaluation = evaluate(check_model(mdp), policy)
    mdp = evaluation.mdp
    if mdp.extras.continuous:
        raise SolverError("in continuous time the rows hold only mean rewards, which do not give the variance.")
    mixtures = read_policy(mdp, evaluation.policy)
    # These are the rows as they were written. The model's `table` keeps only the mean reward of each action.
    outcomes: dict[int, Rows] = {
        state: [(t, scalar(share * p), r) for action, share in mixture for t, p, r in rows[action] if p]
        for state, (rows, mixture) in enumerate(zip(mdp.structure.rows, mixtures, strict=True))
    }
    unsettled = _unsettled(mdp, outcomes) if mdp.exact_discount == 1 else set()
    undefined = tuple(mdp.states[state] for state in sorted(unsettled))
    steps = FirstSteps(mdp, {s: rows for s, rows in outcomes.items() if s not in unsettled}, evaluation.values)
    _check_length([steps.mean(state) for state in steps.outcomes])
    variances = steps.expected_sums(steps.spread, scalar(mdp.exact_discount**2))
    return Variance(mdp, evaluation.policy, evaluation.values, variances, undefined, steps)


def _check_length(means: Sequence[Scalar]) -> None:
    """Refuse formulas that would be too long. A variance has thrice the degree of a mean, in thrice as long numbers."""
    formulas = [mean for mean in means if isinstance(mean, RationalFunction)]
    if (needed := 9 * digits(formulas)) > MAX_VARIANCE_DIGITS:
        free = sorted({name for formula in formulas for name in formula.symbols})
        raise LimitError(
            f"the formulas of the variances would take about {needed:,} digits, and the limit is "
            f"{MAX_VARIANCE_DIGITS:,}. {give_numbers(free)}"
        )


def _unsettled(mdp: MDP, outcomes: Mapping[int, Rows]) -> set[int]:
    """Return the states from which the undiscounted return may fail to be a finite number.

    A recurrent class takes each of its steps infinitely often, so the sum converges only if they all pay 0.
    """
    successors = {state: {t for t, _, _ in rows} for state, rows in outcomes.items()}
    endless = [
        members[0]
        for members in recurrent_classes(successors)
        if mdp.unending or any(reward for state in members for _, _, reward in outcomes[state])
    ]
    return leading_to(endless, successors)


def why_undefined(mdp: MDP) -> str:
    """Say why a state has no variance, and what to do about it."""
    if mdp.unending:
        return "The policy may never end, which at γ = 1 this model counts as infinite. Use a discount below 1."
    return "The policy may loop for ever, with rewards whose sum has no finite limit. Use a discount below 1."


# A result holds functions, which cannot be pickled, so it is stored as the call that makes it.
copyreg.pickle(Variance, lambda result: (variance, (result.mdp, dict(result.policy))))
