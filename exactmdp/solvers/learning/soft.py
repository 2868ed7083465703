"""Policies that explore: the ε-greedy one of a table of Q-values, and the best ε-soft one of a model."""

from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property

from exactmdp.arithmetic.scalars import NumberLike, Scalar, scalar, symbols_of
from exactmdp.arithmetic.symbols import give_numbers
from exactmdp.errors import LimitError, SolverError, quoted
from exactmdp.model.frozen import by_label
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP, check_model
from exactmdp.model.policy import epsilon_greedy, read_epsilon
from exactmdp.model.rows import MAX_TRANSITIONS, substituted
from exactmdp.solvers.learning.learn import Learning, learn
from exactmdp.solvers.learning.log import Episodes
from exactmdp.solvers.learning.names import EstimatesLike
from exactmdp.solvers.results.mappings import ActionsMap, QTable, Result, RuleMap, ValueMap
from exactmdp.solvers.valuations import Evaluation, Solution, evaluate, solve

MAX_SYMBOLIC_ACTIONS = 2_000  # each action leads wherever any does, so the formulas are long, and their pieces many


def no_episodes(model: MDP | None = None) -> Episodes:
    """Return an empty log, whose estimates stay the initial ones."""
    terminal = tuple(check_model(model).exact_terminal) if model else ()
    given = dict(model.given) if model else {}
    return Episodes((), terminal, (), (), model, given=given, settings={"method": "greedy"}).subs(gamma=1)


def greedy_policy(q: EstimatesLike, epsilon: NumberLike | None = None, *, model: MDP | None = None) -> Learning:
    """Return the `greedy_actions` of a table ``{state: {action: value}}``, and its ε-greedy `policy`.

    Every action has the probability ε/|A|, and the best ones share the rest evenly. With a `model` whose rewards are
    costs, the least value is the best.

    >>> greedy_policy({"s": {"left": 1, "right": 2}}, epsilon=0.1).policy["s"]
    {'left': Fraction(1, 20), 'right': Fraction(19, 20)}
    """
    if not hasattr(by_label(q), "items"):
        raise SolverError(f"expected a table of Q-values by state and action, but found {quoted(q)}.")
    return learn(no_episodes(model), initial=q, epsilon=epsilon)


@dataclass(frozen=True, eq=False)
class SoftSolution(Result):
    """The best of the policies that give every action at least the probability ε/|A|.

    It is ε-greedy for its own Q-values. `optimal_actions` are the greedy ones, with all ties.
    """

    mdp: MDP = field(repr=False)
    exact_epsilon: Scalar = field(repr=False)
    values: ValueMap
    optimal_actions: ActionsMap
    blurred: Solution = field(repr=False)  # of the model in which every choice is overruled with probability ε

    @cached_property
    def evaluation(self) -> Evaluation:
        return evaluate(self.mdp, epsilon_greedy(self.mdp, dict(self.blurred.policy), self.exact_epsilon))

    @property
    def policy(self) -> RuleMap:
        return self.evaluation.policy

    @property
    def q(self) -> QTable:
        return self.evaluation.q


def best_soft_policy(mdp: MDP, epsilon: NumberLike) -> SoftSolution:
    """Find the best ε-soft policy, by solving the model in which an action is replaced at random with probability ε.

    >>> from exactmdp import load
    >>> best_soft_policy(load("racing"), "1/10").policy["cool"]
    {'slow': Fraction(1, 20), 'fast': Fraction(19, 20)}
    """
    chance = read_epsilon(substituted(scalar(epsilon), check_model(mdp).given))
    count = sum(map(len, mdp.structure.actions))
    if count > MAX_SYMBOLIC_ACTIONS and (free := sorted({*mdp.symbols, *symbols_of(chance)})):
        raise LimitError(
            f"with a free symbol, the best ε-soft policy is found for up to {MAX_SYMBOLIC_ACTIONS:,} actions in all, "
            f"and this model has {count:,}. {give_numbers(free)}"
        )
    if (needed := sum(len(rows) * sum(map(len, rows)) for rows in mdp.structure.rows)) > MAX_TRANSITIONS:
        raise LimitError(
            f"with exploration built in, the model would have {needed:,} transitions, and the limit is "
            f"{MAX_TRANSITIONS:,}. Solve it without, and evaluate the ε-greedy policy of that solution."
        )
    rows: list[tuple[Label, Label, Label, NumberLike, Scalar]] = []
    for state, actions, outcomes in zip(mdp.states, mdp.structure.actions, mdp.structure.rows, strict=False):
        for chosen in actions:
            for taken, of_action in zip(actions, outcomes, strict=True):
                shares = [chance * Fraction(1, len(actions)), 1 - chance if taken == chosen else Fraction()]
                # With a symbol the two stay apart, so that the model is valid only where each is a probability.
                for share in filter(None, shares if symbols_of(chance) else [shares[0] + shares[1]]):
                    rows += [(state, chosen, mdp.states[t], share * p, r) for t, p, r in of_action]
    solution = solve(mdp.replace(transitions=rows))
    return SoftSolution(mdp, chance, solution.values, solution.optimal_actions, solution)
