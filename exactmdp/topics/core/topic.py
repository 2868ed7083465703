"""A topic: all that the commands, claims and worked solutions need to know about one kind of result."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, NoReturn, TypeAlias

from exactmdp.document.abridging import first
from exactmdp.document.blocks import Document, Inline
from exactmdp.errors import SolverError
from exactmdp.model.labels import Label, States
from exactmdp.model.mdp import MDP
from exactmdp.solvers.results.mappings import ActionsMap, ValueMap
from exactmdp.topics.core.data import Data, fields_data
from exactmdp.topics.core.options import Option
from exactmdp.topics.core.quantities import Entry, Quantity, R
from exactmdp.topics.core.slip_rules import SlipRule

if TYPE_CHECKING:
    from exactmdp.pictures.dot import Chosen
    from exactmdp.pictures.picture import Picture
    from exactmdp.solvers.by_components import Optimum
    from exactmdp.solvers.undiscounted.loops import Loop


class Focus(NamedTuple):
    """The part of a worked solution that is wanted: one state, or one sweep, round or stage. None stands for all."""

    state: Label = None
    step: int | None = None

    @property
    def states(self) -> States:
        """The rows to keep in a table by state."""
        return None if self.state is None else [self.state]

    def steps(self, count: int, what: str, most: int) -> Sequence[int]:
        """Return which of the steps from 1 to `count` to work through: at `most` so many, if the text is abridged."""
        return first(range(1, count + 1), what, most) if self.step is None else [self.step]


@dataclass(frozen=True)
class Stepwise(Generic[R]):
    """How a working falls into steps, numbered from 1 to ``count(result)``. The option called `word` picks one."""

    word: str
    count: Callable[[R], int]

    long_enough: Callable[[Mapping[str, object], int | None], Mapping[str, object]] = lambda options, step: options
    """Given the solver's options and the step that was picked, if any, returns options for a run that gets there."""


class Subject(NamedTuple):
    """What a topic works on if that is not a model, such as a sequence of rewards.

    The command takes it as its first argument, called `word`, or as `several`. ``read(arguments, values)`` makes of
    them what the solver takes; `values` are those that --discount and --set give to symbols. It also gets, as
    keywords, the text of those `options` that were given. Claims can be about a `kind` of `OtherSubject`.
    """

    word: str
    help: str
    read: Callable[..., object] | None  # None if it is a model file, which `load` reads
    several: bool = False
    kind: type | None = None
    options: tuple[Option, ...] = ()


class Certifiable(NamedTuple):
    """What a certificate states of a result. With `optimal_actions` it claims optimality; with a `bias`, a gain."""

    mdp: MDP
    values: ValueMap
    policy: Mapping[Label, object]
    optimum: "Optimum | None"  # None if the values are piecewise
    optimal_actions: ActionsMap | None = None
    bias: ValueMap | None = None
    loops: "Sequence[Loop]" = ()  # those that cause infinite values


def only_a_part(*_: object, **__: object) -> NoReturn:
    """Stand for the solver of a result that is only found as a part of another, as a sweep is of value iteration."""
    raise SolverError("this is a part of another result, and has no solver of its own.")


@dataclass(frozen=True, eq=False)
class Topic(Generic[R]):
    """One kind of result, of the type `result`. Only the first four fields are needed."""

    name: str
    result: type[R]

    run: Callable[..., R]
    """The solver: ``run(mdp, **options)``. An option that was not given is left out."""

    view: Callable[..., Document]
    """What is printed: ``view(result, **view_options)``."""

    options: tuple[Option, ...] = ()
    view_options: tuple[Option, ...] = ()

    data: Callable[..., Data] = fields_data
    """What ``--json`` prints after the model's settings: ``data(result, **view_options)``."""

    working: Callable[[R, Focus], Document] | None = None
    """The worked solution that `explain` writes, from its heading on."""

    steps: Stepwise[R] | None = None

    explains_terminals: bool = False
    """Whether there is anything to work out for a terminal state."""

    pictures: "Mapping[str, Callable[[R, Sequence[Label]], Picture]]" = field(default_factory=dict)
    """What `plot` draws, by kind: ``draw(result, states)``. The first kind that suits the model is the default."""

    marked: "Callable[[R], tuple[Chosen, str]] | None" = None
    """The actions that the transition graph marks, and what it calls them. By default, the optimal ones."""

    answer: Callable[[R], Certifiable] | None = None
    """What a certificate states. With this, the command takes --certificate."""

    save: Callable[[R, str, Sequence[str]], None] | None = None
    """Writes a result to a file that is none of some inputs: ``save(result, path, inputs)``. The command takes -o."""

    parts: "tuple[AnyTopic, ...]" = ()
    """The topics of the results that this one is made of, such as its steps."""

    subject: Subject | None = None
    """What `run` takes first, if that is not a model."""

    quantities: tuple[Quantity[R], ...] = ()
    """The figures that can be claimed and graded."""

    index: str | None = None
    """The option that a subscript sets in a claim, as ``V_2`` sets the number of sweeps."""

    discounted: bool = True
    """Whether the result depends on γ."""

    reason: Callable[[R, Entry], Inline] | None = None
    """The line of working that fixes one figure, which a verdict on a wrong one quotes."""

    slips: tuple[SlipRule, ...] = ()
    """The usual mistakes, as rules of `slips.py`."""

    run_near: Callable[[MDP, R], R] | None = None
    """A quicker solver for the model that a slip makes, given the right result of a run without options."""

    def is_about(self, subject: object) -> bool:
        """Tell whether the solver takes this: a model, another subject, or the one that a model stands in for."""
        if isinstance(subject, MDP) and subject.stands_for is not None:
            subject = subject.stands_for
        if self.subject is None:
            return isinstance(subject, MDP)
        return isinstance(subject, self.subject.kind) if self.subject.kind else not isinstance(subject, MDP)


AnyTopic: TypeAlias = Topic[Any]
"""A topic that was looked up by a name or a result, so that the type of its results is not known."""
