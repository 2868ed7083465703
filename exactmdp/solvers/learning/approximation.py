"""Linear estimates V ≈ x·w of a policy's values in a model: the best fit, and where TD goes on average.

With the features as the rows of X and the weighting μ on the diagonal of D, the expected TD(0) update is
w ← w + α·(b - A·w), where A = XᵀD(X - γPX) and b = XᵀDr.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

from flint import fmpq

from exactmdp.arithmetic.scalars import FieldElement, Number, NumberLike, Scalar, field_element, scalar, symbols_of
from exactmdp.errors import LimitError, SolverError, quoted
from exactmdp.model.arguments import read_number
from exactmdp.model.frozen import is_pandas
from exactmdp.model.graph import all_successors, reachable, recurrent_classes
from exactmdp.model.inputs import ByState, PolicyLike, ValuesLike
from exactmdp.model.mdp import MDP
from exactmdp.model.policy import read_policy
from exactmdp.model.rows import substituted
from exactmdp.model.states import given_by_state
from exactmdp.model.table import Mixture, compile_table
from exactmdp.solvers.arguments import step_count
from exactmdp.solvers.learning.estimates import Budget
from exactmdp.solvers.learning.matrices import (
    DenseMatrix,
    DenseRow,
    applied_to,
    inner_product,
    matrix_product,
    reduced,
    resting_point,
    solution,
    transposed,
)
from exactmdp.solvers.learning.names import VectorLike
from exactmdp.solvers.learning.plan import read_vector, read_weights
from exactmdp.solvers.learning.stability import is_stable
from exactmdp.solvers.long_run.visits import stationary
from exactmdp.solvers.results.mappings import Result, RuleMap, ValueMap, by_state, rules_of
from exactmdp.solvers.valuations import evaluate

MAX_FEATURES = 100


@dataclass(frozen=True, eq=False, repr=False)
class Approximation(Result):
    """`fit` and `fixed_point` are weights. Where many serve, each is the one that is reached from the first weights."""

    mdp: MDP
    policy: RuleMap
    mixtures: Sequence[Mixture]
    features: DenseMatrix  # X
    shares: DenseRow  # μ, which sums to 1
    start: DenseRow  # the first weights
    step_size: fmpq | None
    updates: int | None
    weighted_by: str = field(default="uniform")

    def _public(self, row: DenseRow | None) -> tuple[Number, ...] | None:
        return None if row is None else tuple(map(self.mdp.public, row))

    @cached_property
    def _weighted(self) -> DenseMatrix:
        """XᵀD."""
        return transposed([[share * x for x in row] for share, row in zip(self.shares, self.features, strict=True)])

    @cached_property
    def gram(self) -> DenseMatrix:
        """XᵀDX."""
        return matrix_product(self._weighted, self.features)

    @cached_property
    def system(self) -> tuple[DenseMatrix, DenseRow]:
        """A and b. A terminal state is worth its own value, whatever its features."""
        process, discount = self.mdp.table.under(self.mixtures), field_element(self.mdp.exact_discount)
        differences, rewards = [list(row) for row in self.features], list[FieldElement]()
        ends = process.terminal_values()
        for state, ((reward, targets, weights),) in enumerate(process.choices):
            for target, weight in zip(targets, weights, strict=True):
                if target in ends:
                    reward += weight * discount * ends[target]
                    continue
                for k, x in enumerate(self.features[target]):
                    differences[state][k] -= weight * discount * x / process.scales[state]
            rewards.append(reward * fmpq(process.sense, process.scales[state]))
        return matrix_product(self._weighted, differences), applied_to(self._weighted, rewards)

    @cached_property
    def true_values(self) -> ValueMap:
        return evaluate(self.mdp, dict(self.policy)).values

    @cached_property
    def _finite_values(self) -> DenseRow | None:
        values = [self.true_values.exact(state) for state in self.mdp.nonterminal]
        finite = [field_element(value) for value in values if isinstance(value, Scalar)]
        return finite if len(finite) == len(values) else None

    @cached_property
    def fit_right(self) -> DenseRow | None:
        """XᵀDV, if the values are finite."""
        return self._finite_values and applied_to(self._weighted, self._finite_values)

    @cached_property
    def exact_fit(self) -> DenseRow | None:
        return self.fit_right and resting_point(self.gram, self.fit_right, self.start)

    @cached_property
    def exact_fixed_point(self) -> DenseRow | None:
        return resting_point(*self.system, self.start) or solution(*self.system)

    @property
    def fit(self) -> tuple[Number, ...] | None:
        """The weights with the least weighted squared error against the true values; None if those are infinite."""
        return self._public(self.exact_fit)

    @property
    def fixed_point(self) -> tuple[Number, ...] | None:
        """The weights at which the expected TD update is 0; None if there are none."""
        return self._public(self.exact_fixed_point)

    def is_only_solution(self, matrix: DenseMatrix) -> bool:
        return len(reduced(matrix)[1]) == len(self.start)

    def has_one_estimate(self, matrix: DenseMatrix) -> bool:
        """Tell whether all solutions of a system give the same estimates, as they do if only the features repeat."""
        return len(reduced([*matrix, *self.features])[1]) == len(reduced(matrix)[1])

    def estimates(self, weights: DenseRow) -> ValueMap:
        values = [*applied_to(self.features, weights), *self.mdp.structure.terminal]
        return by_state(self.mdp, lambda state: scalar(values[state]))

    def squared_error(self, weights: DenseRow | None) -> Scalar | None:
        """Return Σ μ(s)·(V(s) - x(s)·w)²."""
        if weights is None or self._finite_values is None:
            return None
        gaps = [v - x for v, x in zip(self._finite_values, applied_to(self.features, weights), strict=True)]
        return scalar(inner_product(self.shares, [gap * gap for gap in gaps]))

    @property
    def converges(self) -> bool | None:
        """Whether the expected TD updates converge from all weights: at the step size, or else at all small ones.

        It is None if that depends on symbols.
        """
        is_steady = is_stable(self.system[0], self.step_size)
        return is_steady and self.exact_fixed_point is not None

    @cached_property
    def _sweep_step(self) -> tuple[DenseMatrix, DenseRow]:
        """Return (XᵀDX)⁻¹A and (XᵀDX)⁻¹b, with the pseudo-inverse if the features are dependent."""
        matrix, right = self.system
        zero = [fmpq()] * len(right)
        *columns, shift = (resting_point(self.gram, column, zero) or zero for column in (*transposed(matrix), right))
        return transposed(columns), shift

    @property
    def exact_sweep(self) -> tuple[DenseMatrix, DenseRow]:
        """M and c, where a sweep that fits the weights to their own backups by least squares gives M·w + c."""
        step, shift = self._sweep_step
        return [[int(i == j) - x for j, x in enumerate(row)] for i, row in enumerate(step)], shift

    @property
    def sweep(self) -> tuple[tuple[Number, ...], ...]:
        """The matrix by which a least-squares sweep multiplies the weights."""
        return tuple(tuple(map(self.mdp.public, row)) for row in self.exact_sweep[0])

    @property
    def sweeps_converge(self) -> bool | None:
        return is_stable(self._sweep_step[0], fmpq(1)) and self.exact_fixed_point is not None

    @cached_property
    def exact_steps(self) -> list[DenseRow]:
        """The first weights, and those after each of the expected updates that were asked for."""
        (matrix, right), steps, budget = self.system, [self.start], Budget()
        for number in range(self.updates or 0):
            moves = zip(steps[-1], right, applied_to(matrix, steps[-1]), strict=True)
            steps.append([w + (self.step_size or fmpq()) * (b - x) for w, b, x in moves])
            for weight in steps[-1]:
                budget.spend(weight, number + 1)
        return steps

    @property
    def weights(self) -> tuple[Number, ...]:
        """The weights after the last expected update."""
        return tuple(map(self.mdp.public, self.exact_steps[-1]))

    def __repr__(self) -> str:
        return f"Approximation(fit={self.fit}, fixed_point={self.fixed_point}, converges={self.converges})"


def _on_policy(mdp: MDP, mixtures: Sequence[Mixture]) -> DenseRow:
    """Return the long-run share of the steps in each state, where an episode that ends is followed by a new one."""
    size, process = len(mdp.nonterminal), mdp.table.under(mixtures)
    start = {mdp.index(state): share for state, share in (mdp.exact_start or {}).items() if share}
    if max(start, default=0) >= size:
        raise SolverError("for the on-policy weighting, the model must not start in a terminal state.")

    def restarting(state: int) -> Iterator[tuple[int, Scalar, Scalar]]:
        for t, p, _ in process.rows(state, 0):
            if t >= size and not start:
                raise SolverError("the on-policy weighting depends on where episodes start. Give the model a start.")
            for target, part in ({t: Fraction(1)} if t < size else start).items():
                yield target, scalar(p * part), Fraction()

    chain = compile_table([[[*restarting(state)]] for state in range(size)], (), 1)
    successors = all_successors(chain)
    reached = reachable(start or successors, successors.__getitem__)
    classes = recurrent_classes({state: successors[state] for state in reached})
    if len(classes) > 1:
        raise SolverError("the policy's chain has several closed classes, so give the weighting by state.")
    found = stationary(chain, dict.fromkeys(classes[0], 0))
    return [found.get(state, fmpq()) for state in range(size)]


def _by_acting_state(mdp: MDP, given: object, what: str, default: object = None) -> list[object]:
    entries = given_by_state(mdp, given, mdp.nonterminal)
    if entries is None:
        raise SolverError(f"{what} are given by state, not as {quoted(given)}.")
    for position, state in enumerate(mdp.nonterminal):
        if entries.setdefault(position, default) is None:
            raise SolverError(f"no {what.removeprefix('the ')} are given for {quoted(state)}.")
    return [entries[position] for position in range(len(mdp.nonterminal))]


def approximate(
    mdp: MDP,
    features: ByState[VectorLike],
    policy: PolicyLike | None = None,
    *,
    weighting: ValuesLike | None = None,
    behaviour: PolicyLike | None = None,
    weights: VectorLike | None = None,
    step_size: NumberLike | None = None,
    updates: int | None = None,
) -> Approximation:
    """Estimate a policy's values by linear `features`, a list of numbers for each state.

    The `weighting` of the states is ``"uniform"``, ``"on-policy"`` or numbers by state. With a `behaviour` it is that
    policy's own. `updates` expected updates are made from the first `weights`, by the `step_size`.

    >>> from exactmdp import load
    >>> approximate(load("tsitsiklis-van-roy").subs(gamma=1, epsilon=0), {"first": 1, "second": 2}).sweep
    ((Fraction(6, 5),),)
    """
    mixtures = read_policy(mdp, policy)
    known = {*mdp.symbols, *mdp.given}

    def number(given: object) -> Scalar:
        for name in set(symbols_of(value := read_number(given))) - known:
            raise SolverError(f"{quoted(name)} is no symbol of the model. Features and weights can hold only those.")
        return substituted(value, mdp.given)

    table = features.T.to_dict("list") if is_pandas(features, 2) else features
    rows = [read_vector(number, row) for row in _by_acting_state(mdp, table, "the features")]
    if not rows or len(rows[0]) > MAX_FEATURES:
        raise LimitError(f"there must be a state with actions, and at most {MAX_FEATURES} features.")
    start = read_weights(number, weights, {(state,): row for state, row in zip(mdp.states, rows, strict=False)})
    word = weighting.lower().replace(" ", "-") if isinstance(weighting, str) else "given"
    if behaviour is not None and weighting is not None:
        raise SolverError("a behaviour sets the weighting. Give just one of them.")
    shares: DenseRow
    if behaviour is not None or word == "on-policy":
        word = "on-policy" if behaviour is None else "behaviour"
        shares = _on_policy(mdp, mixtures if behaviour is None else read_policy(mdp, behaviour))
    elif weighting is None or word == "uniform":
        word, shares = "uniform", [fmpq(1, len(rows))] * len(rows)
    else:
        shares = [field_element(number(x)) for x in _by_acting_state(mdp, weighting, "weightings", 0)]
        if any(isinstance(x, fmpq) and x < 0 for x in shares) or not (total := sum(shares[1:], shares[0])):
            raise SolverError("the weighting must not be negative, nor 0 everywhere.")
        shares = [share / total for share in shares]
    size = None if step_size is None else field_element(substituted(scalar(step_size), mdp.given))
    if size is not None and (not isinstance(size, fmpq) or size <= 0):
        raise SolverError(f"here the step size is a number above 0, not {quoted(step_size)}.")
    if updates is not None and step_count(updates, "the number of updates") and size is None:
        raise SolverError("expected updates need a step size.")
    return Approximation(
        mdp.noting(mixtures), rules_of(mdp, mixtures), mixtures, rows, shares, start, size, updates, word
    )
