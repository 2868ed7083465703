"""The options of a run, read and checked against each other."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from itertools import chain
from typing import Literal, TypeAlias

from flint import fmpq

from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.printing import number_text
from exactmdp.arithmetic.scalars import FieldElement, Scalar, field_element, symbols_of
from exactmdp.english import listing
from exactmdp.errors import ExactMDPError, PolicyError, SolverError, quoted, suggestion
from exactmdp.model.arguments import flag, read_number
from exactmdp.model.frozen import is_list
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP
from exactmdp.model.policy import given_rules, read_rule
from exactmdp.model.rows import substituted
from exactmdp.model.states import OTHERS
from exactmdp.solvers.arguments import whole_number
from exactmdp.solvers.learning.log import Episodes, EpisodeStep
from exactmdp.solvers.learning.matrices import inner_product
from exactmdp.solvers.learning.names import (
    Q_METHODS,
    VISITS,
    Key,
    Names,
    Symbols,
    entry_at,
    method_word,
    model_of,
    numbers_in_settings,
)

MONTE_CARLO = ("first-visit", "every-visit")
_STEPPED = ("step_size", "features", "weights", "offline", "updates")
METHODS = {  # the options that each takes, besides `initial`, `policy` and `episode`
    "first-visit": (*_STEPPED, "behaviour", "weighted", "q"),
    "every-visit": (*_STEPPED, "behaviour", "weighted", "q"),
    "td": (*_STEPPED, "behaviour", "n", "lam", "traces"),
    "lambda-return": (*_STEPPED, "lam"),
    "batch-td": ("step_size", "features", "weights"),
    "sarsa": (*_STEPPED, "n", "lam", "traces", "epsilon", "q"),
    "expected-sarsa": (*_STEPPED, "n", "epsilon", "q"),
    "q-learning": (*_STEPPED, "epsilon", "q"),
    "counted": ("q",),
    "greedy": ("epsilon",),  # no updates: the log is empty, and the initial table is all there is
}
_SPELLINGS = {"td(0)": "td", "td0": "td", "qlearning": "q-learning", "λ-return": "lambda-return", "batch": "batch-td"}
_SPELLINGS |= {f"{word}-{ending}": word for word in MONTE_CARLO for ending in ("mc", "monte-carlo")}
_TRACES = ("accumulating", "replacing")

UpdateSlip: TypeAlias = Literal["swapped", "terminal-row", "stale", "never-refreshed", "backwards", "not-divided"]
ActionShares: TypeAlias = Mapping[Label, FieldElement]
"""The probability of each action that a policy may take in a state."""


@dataclass(frozen=True, eq=False)
class Plan:
    """All that a run needs. Numbers are ready to compute with, and hold the values that their symbols were given."""

    log: Episodes
    names: Names
    method: str
    discount: FieldElement
    step_size: FieldElement | None
    n: int
    lam: FieldElement | None
    epsilon: FieldElement | None
    traces: str
    offline: bool
    weighted: bool
    initial: Mapping[Key, FieldElement]
    features: Mapping[Key, tuple[FieldElement, ...]]
    weights: tuple[FieldElement, ...]
    of_q: bool  # whether the updates are of Q, and not of V
    episodes: tuple[tuple[EpisodeStep, ...], ...]  # those that are learned from
    updates: int | None  # after which the run stops
    slip: UpdateSlip | None  # a mistake to make on purpose, in order to recognise it
    # What a student took a key's estimate, the "target" or the "error" to be, by the update; to go on from there
    believed: Mapping[int, Mapping[Key | str, FieldElement]] = field(default_factory=dict)
    _rules: dict[tuple[str, Label], ActionShares] = field(default_factory=dict)

    @cached_property
    def mdp(self) -> MDP:
        """A model with the run's names and the user's own symbols, against which labels and policies are read."""
        numbers = chain(numbers_in_settings(self.log.settings), [self.log.discount], self.log.tally.rewards.values())
        return (self.log.model or model_of(self.names)).noting(numbers=numbers)

    @cached_property
    def rewards(self) -> dict[int, FieldElement]:
        """The value of each reward, by its identity."""
        return {identity: field_element(self.log.number(x)) for identity, x in self.log.tally.rewards.items()}

    def reward(self, step: EpisodeStep) -> FieldElement:
        return self.rewards[id(step.reward)]

    @cached_property
    def ends(self) -> dict[Label, FieldElement]:
        return {state: field_element(self.log.number(value)) for state, value in self.log.ends.items()}

    @cached_property
    def free(self) -> Symbols:
        """The symbols that have no value."""
        every, shares = self.log.symbols()
        left = {name for symbol in every for name in symbols_of(self.log.number(RationalFunction.symbol(symbol)))}
        bounded = {name for name in shares if name not in self.log.given}
        bounded |= {name for name in symbols_of(self.discount) if self.discount == RationalFunction.symbol(name)}
        return Symbols(frozenset(left.union(symbols_of(self.discount))), frozenset(bounded))

    @property
    def sense(self) -> int:
        """1 if the greatest Q-value is the best, and -1 if the model's rewards are costs."""
        return self.log.model.table.sense if self.log.model else 1

    @property
    def is_mean(self) -> bool:
        return self.method in MONTE_CARLO and self.step_size is None

    @property
    def has_traces(self) -> bool:
        return self.lam is not None and self.method != "lambda-return"

    def every_key(self) -> list[Key]:
        """Return all that has an estimate, in the order of the states and of their actions."""
        if not self.of_q:
            return [(state,) for state in self.names.actions]
        return [(state, action) for state, actions in self.names.actions.items() for action in actions]

    def has(self, setting: str) -> bool:
        return self.log.settings.get(setting) is not None

    def key(self, step: EpisodeStep) -> Key:
        return step[:2] if self.of_q else step[:1]

    def step_size_at(self, visits: int) -> FieldElement:
        size = self.step_size
        assert size is not None
        if isinstance(size, RationalFunction) and VISITS in size.symbols:
            size = field_element(substituted(size, {VISITS: Fraction(visits)}))
        return 1 - size if self.slip == "swapped" else size

    @cached_property
    def _given_rules(self) -> dict[str, dict[int, object]]:
        return {
            name: given_rules(self.mdp, self.log.settings[name]) for name in ("policy", "behaviour") if self.has(name)
        }

    def rule(self, setting: str, state: Label) -> ActionShares:
        """Return what the ``policy`` or the ``behaviour`` does in a state. Only states that matter need a rule."""
        if (setting, state) not in self._rules:
            position = self.mdp.index(state)
            try:
                mixture = read_rule(self.mdp, position, self._given_rules[setting].get(position))
            except ExactMDPError as error:
                raise PolicyError(f"the {setting} does not fit: {error.message}") from error
            actions = self.mdp.actions(state)
            self._rules[setting, state] = {actions[a]: _share(self.log, p, "a probability") for a, p in mixture}
        return self._rules[setting, state]

    def ratio(self, step: EpisodeStep) -> FieldElement:
        """Return the importance ratio of one step, π(a|s)/b(a|s)."""
        if not (chance := self.rule("behaviour", step.state).get(step.action)):
            raise PolicyError(
                f"the behaviour never takes {quoted(step.action)} in {quoted(step.state)}, as the log does."
            )
        return self.rule("policy", step.state).get(step.action, fmpq()) / chance


def read_method(method: object) -> str:
    """Return the name of a method, in any usual spelling."""
    if method is None:
        raise SolverError(f"give a method, as with --method or 'method: td'. There are {listing([*METHODS], None)}.")
    word = _SPELLINGS.get(method_word(method), method_word(method))
    if word in ("mc", "monte-carlo"):
        raise SolverError("Monte Carlo is 'first-visit' or 'every-visit'. Say which.")
    if word not in METHODS:
        hint = suggestion(word, METHODS) or f" There are {listing([*METHODS], None)}."
        raise SolverError(f"there is no method {quoted(method)}.{hint}")
    return word


def _share(log: Episodes, number: object, what: str) -> FieldElement:
    share = log.number(number)
    if isinstance(share, Fraction) and not 0 <= share <= 1:
        raise SolverError(f"{what} is {number_text(share)}; it must be from 0 to 1.")
    return field_element(share)


def read_vector(number: Callable[[object], Scalar], given: object) -> tuple[FieldElement, ...]:
    """Read features or weights. One number is a list of one."""
    return tuple(field_element(number(entry)) for entry in (given if is_list(given) else [given]))


def _word(name: str) -> str:
    return {"lam": "lambda (lam)"}.get(name, name.replace("_", "-"))


def _check_options(log: Episodes, method: str, given: set[str]) -> None:
    """Refuse options that the method would pass over, and ask for those that it needs."""
    for name in sorted(given - {"method", "initial", "policy", "episode", *METHODS[method]}):
        homes = [other for other, options in METHODS.items() if name in options]
        raise SolverError(f"{_word(name)} has no meaning for {method}. It belongs to {listing(homes, None)}.")
    is_mean = method in MONTE_CARLO and "step_size" not in given
    faults = {
        f"{method} needs a step size, such as 0.1, 1/n or alpha. Give it with --step-size or step_size.": (
            "step_size" not in given and method not in (*MONTE_CARLO, "batch-td", "counted", "greedy")
        ),
        "features and offline updates need a step size.": is_mean and given & {"features", "offline"},
        "lambda-return needs a value of λ. Give it with --lambda or lam.": method == "lambda-return"
        and "lam" not in given,
        "give either n or λ, not both.": given >= {"n", "lam"},
        "traces need a value of λ. Give it with --lambda or lam.": "traces" in given and "lam" not in given,
        "importance sampling is not combined with λ.": given >= {"behaviour", "lam"},
        "importance sampling needs the target policy too.": "behaviour" in given and "policy" not in given,
        "weighted importance sampling needs a policy and a behaviour.": "weighted" in given
        and "behaviour" not in given,
        "weighted importance sampling is a mean, and takes no step size.": given >= {"weighted", "step_size"},
        "expected-sarsa averages over a policy, or over the ε-greedy one. Give just one of policy and epsilon.": (
            method == "expected-sarsa" and len(given & {"policy", "epsilon"}) != 1
        ),
        "a policy by itself changes nothing here. For importance sampling, give the behaviour too.": (
            "policy" in given
            and method not in ("expected-sarsa", "counted")
            and "behaviour" not in given
            and (log.model is None or method == "q-learning")
        ),
        "the method greedy is for a table of Q-values, and not for episodes.": method == "greedy" and log.episodes,
        "weights need features.": "weights" in given and "features" not in given,
        "this needs the actions, and the episodes name none.": (
            not log.actions and (method in Q_METHODS or given & {"behaviour", "q"})
        ),
    }
    for message, is_fault in faults.items():
        if is_fault:
            raise SolverError(message)


def _features(log: Episodes, names: Names) -> tuple[dict[Key, tuple[FieldElement, ...]], tuple[FieldElement, ...]]:
    """Return the features, and the first weights."""
    features = {key: read_vector(log.number, row) for key, row in log.table("features", names).items()}
    if not features:
        if "features" in log.settings:
            raise SolverError("the table of features is empty.")
        return {}, ()
    return features, read_weights(log.number, log.settings.get("weights"), features)


def read_weights(
    number: Callable[[object], Scalar], given: object, features: Mapping[Key, tuple[FieldElement, ...]]
) -> tuple[FieldElement, ...]:
    """Read a weight for each feature. One number stands for them all, and the default is 0."""
    size = len(next(iter(features.values())))
    for key, row in features.items():
        if len(row) != size or not row:
            raise SolverError(f"{quoted(key[0])} has {len(row)} features, and the first state has {size}.")
    weights = read_vector(number, 0 if given is None else given)
    if len(weights) not in (1, size):
        raise SolverError(f"there are {len(weights)} weights for {size} features.")
    return weights * (size // len(weights))


def make_plan(log: Episodes, slip: UpdateSlip | None = None) -> Plan:
    """Read the settings of a log."""
    settings = log.settings
    method = read_method(settings.get("method"))
    log = log.with_settings({"method": method})
    switches = {name: flag(settings.get(name), name) for name in ("offline", "weighted", "q")}
    is_set = switches | {"n": settings.get("n") != 1}
    _check_options(log, method, {name for name in settings if is_set.get(name, True)})
    log.check_given(log.symbols())
    names = log.names()
    features, weights = _features(log, names)
    initial = {key: field_element(log.number(entry)) for key, entry in log.table("initial", names).items()}
    if features and any(initial.values()):
        raise SolverError(
            "with features, the first estimates come from the weights. Give those, and no initial values."
        )
    by_action = any(len(key) == 2 for key in (*initial, *features))
    of_q = method in (*Q_METHODS, "greedy") or (method in MONTE_CARLO and (switches["q"] or by_action))
    if by_action and not of_q and method != "counted":
        raise SolverError(f"{method} estimates V, but the table has an entry for each action.")
    if method == "greedy" and not by_action:
        raise SolverError("the table needs a value for each state and action, as in 'Q(A, left) = 1'.")
    if features and of_q and not by_action:
        raise SolverError("to estimate Q, give the features of each state and action.")
    shares = {
        name: _share(log, settings[name], word) for name, word in (("lam", "λ"), ("epsilon", "ε")) if name in settings
    }
    step_size = None
    if "step_size" in settings:
        # With features a step size above 1 can be right, as it is when they are small.
        written = substituted(read_number(settings["step_size"]), {k: x for k, x in log.given.items() if k != VISITS})
        is_large = features and isinstance(written, Fraction) and written > 1
        step_size = field_element(written) if is_large or symbols_of(written) else _share(log, written, "the step size")
    if (traces := str(settings.get("traces", _TRACES[0])).lower()) not in _TRACES:
        raise SolverError(f"traces are accumulating or replacing, not {quoted(settings['traces'])}.")
    if traces == "replacing" and any(x not in (0, 1) for row in features.values() for x in row):
        raise SolverError("replacing traces need features that are all 0 or 1.")
    last = whole_number(settings.get("episode", len(log)), "the episode")
    if last > len(log):
        raise SolverError(f"there is no episode {last}: the last is {len(log)}.")
    return Plan(
        log,
        names,
        method,
        field_element(log.discount),
        step_size,
        whole_number(settings.get("n", 1), "n", 1),
        shares.get("lam"),
        shares.get("epsilon"),
        traces,
        switches["offline"],
        switches["weighted"],
        initial,
        features,
        weights,
        of_q,
        log.episodes[:last],
        whole_number(settings["updates"], "the number of updates") if "updates" in settings else None,
        slip,
    )


def written_value(plan: Plan, key: Key) -> FieldElement:
    """Return the estimate that the user gave to a key, terminal or not."""
    if not plan.features:
        return entry_at(plan.initial, key) or fmpq()
    row = entry_at(plan.features, key) or ()
    return inner_product(row, plan.weights) if row else fmpq()


def written_row(plan: Plan, state: Label) -> list[FieldElement]:
    """Return the estimates that the user's table gives to a terminal state, which a run should not read."""
    if not plan.of_q:
        return [written_value(plan, (state,))]
    actions = [key[1] for key in (plan.features or plan.initial) if key[1:] and key[0] in (state, OTHERS)]
    return [written_value(plan, (state, action)) for action in actions or [None]]
