"""From a name as it is written to what it stands for: a quantity of one run, and the labels in its brackets."""

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from exactmdp.arithmetic.symbols import DISCOUNT
from exactmdp.claims.reading.scope import MAX_SWEEPS, Scope, policy_name, whole
from exactmdp.claims.statements import ActionClaim
from exactmdp.errors import ClaimError, quoted
from exactmdp.formats.by_state.cells import find_pair, read_actions
from exactmdp.model.brackets import outside, split, unwrapped
from exactmdp.model.hidden.pomdp import POMDP
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP
from exactmdp.model.states import find_state
from exactmdp.topics.core.entries import marked_name, quantities_by_name
from exactmdp.topics.core.options import AVERAGE, RELATIVE_TO, Holds
from exactmdp.topics.core.quantities import AnyQuantity, Arguments, Entry
from exactmdp.topics.core.runs import NamedPolicy, Run, values_run
from exactmdp.topics.core.topic import AnyTopic
from exactmdp.topics.table import FOR_HIDDEN_STATES, topics_spelling
from exactmdp.topics.values.quantities import GREEDY, PI

_NO_INDEX = ""  # the option that a subscript sets in a topic that has no index


class Name(NamedTuple):
    """A quantity of one run, with the text in its brackets. `step` is the policy that ``pi_k`` names."""

    quantity: AnyQuantity
    run: Run
    arguments: str | None
    step: NamedPolicy | None = None

    @property
    def is_table(self) -> bool:
        """Whether it stands for a figure in every state, as it lacks the brackets that it needs."""
        return self.arguments is None and self.quantity.needs_brackets

    def entry(self, *labels: Label) -> Entry:
        return Entry(self.quantity.name, self.run, labels)

    def labels(self, mdp: MDP) -> tuple[Label, ...]:
        """Read what stands in the brackets."""
        kind, text = self.quantity.arguments, self.arguments
        if self.is_table or (text and kind is Arguments.NONE):
            raise ClaimError(f"{marked_name(self.entry()).text} needs {kind.value} in brackets.")
        if text is None or kind is Arguments.NONE:
            return ()
        if self.quantity.read_labels:
            return self.quantity.read_labels(mdp, text)
        if kind is Arguments.TWO_STATES:
            return _two_states(mdp, text)
        if kind is Arguments.STATE_AND_ACTION:
            state, action = find_pair(mdp, text)
            return mdp.states[state], mdp.structure.actions[state][action]
        return (mdp.states[mdp.index(text)],)

    def acting_state(self, mdp: MDP) -> int:
        """Return the position of the state in the brackets. At a belief, the actions are those of any state."""
        return 0 if self.quantity.read_labels else mdp.index(self.arguments)

    def action_entry(self, mdp: MDP, state: int) -> Entry:
        """Return the entry for the actions of the state at a position, or of the belief in the brackets."""
        is_belief = self.quantity.read_labels and self.arguments is not None
        return self.entry(*self.labels(mdp)) if is_belief else self.entry(mdp.states[state])


class Written(NamedTuple):
    """A name as it stands in the text, before any policy has been looked up."""

    spelling: str  # in lower case
    star: bool = False
    indices: Sequence[str] = ()
    policies: Sequence[str] = ()
    arguments: str | None = None
    end: int = 0  # its position in the text
    sign: str | None = None  # that which gives it a value, if one follows
    rest: str = ""  # the text after the name and that sign

    @property
    def quantity(self) -> AnyQuantity:
        """The first quantity of this spelling, which tells what kind of name it is before a topic is chosen."""
        if (quantity := quantity_spelled(self.spelling)) is None:
            raise ClaimError(f"there is no quantity {quoted(self.spelling)}.")
        return quantity

    @property
    def is_marked(self) -> bool:
        return bool(self.star or self.indices or self.policies)

    @property
    def names_a_policy(self) -> bool:
        """Whether it is spelled as pi is, so that it may also be the name of a policy."""
        return self.spelling in (PI.name, *PI.spellings)


def _spelled(spelling: str) -> Iterator[tuple[AnyTopic, list[AnyQuantity]]]:
    """Yield each topic that has a spelling, with its quantities of that spelling. Topics are imported one by one."""
    for topic in topics_spelling(spelling):
        yield topic, [q for q in topic.quantities if spelling == q.name.lower() or spelling in q.spellings]


@lru_cache(maxsize=1024)
def quantity_spelled(spelling: str) -> AnyQuantity | None:
    """Return the first quantity that a word in lower case may stand for."""
    return next((quantities[0] for _, quantities in _spelled(spelling)), None)


def _marks(written: Written, scope: Scope) -> tuple[NamedPolicy | None, int | None]:
    """Return the policy and the index of a name."""
    indices, words = list(written.indices), written.policies
    if written.star and [*map(policy_name, words)] == ["pi"]:
        words = []
    if len(words) + written.star > 1 or len(indices) > 1:
        raise ClaimError("a name takes one index, and either * or one policy.")
    if indices and indices[0][0] == "^":
        indices = [indices[0][1:]]
        if {indices[0], f"+{indices[0]}"} & scope.actions:
            raise ClaimError(f"^{indices[0]} may be a sweep or an action. Write _{indices[0]} or ^{{*={indices[0]}}}.")
    word = words[0] if words else None
    if word and not indices and (parts := re.fullmatch(r"(\w+?)(?:_\{?([0-9]+)\}?|([₀-₉]+))", word)):
        entire, first = scope.known(policy_name(word)), policy_name(parts[1])
        if entire and first in scope.policies:
            mend = f"Write V^{{{word}}} or V_k^{first}."
            raise ClaimError(f"{quoted(word)} may be a policy, or a sweep of {first}. {mend}")
        is_sweep_of_policy = first != "pi" or first in scope.policies or not scope.has_choice
        if is_sweep_of_policy and not entire and word not in scope.actions:
            word, indices = parts[1], [parts[2] or parts[3]]
    policy = scope.policy(unwrapped(word, "{")) if word else None
    return policy, whole(indices[0], MAX_SWEEPS, "sweeps") if indices else None


def _is_chosen(topic: AnyTopic, scope: Scope) -> bool:
    return topic.name in (scope.chosen_topic, FOR_HIDDEN_STATES.get(scope.chosen_topic or ""))


def _misfit(topic: AnyTopic, quantity: AnyQuantity, marks: Mapping[str, Hashable], scope: Scope) -> str:
    """Say why a name with these marks, by the options that they set, is not about a topic; or nothing, if it is."""
    name = quantity.name
    is_belief = quantity.read_labels and not topic.discounted  # which depends on no horizon or controller
    if not is_belief and {"controller", "horizon"} <= scope.options.keys():
        return "a controller takes no horizon. End its plan with 'stop', or set one of the two to 'none'."
    if scope.chosen_topic and not (is_belief or _is_chosen(topic, scope)):
        mend = " For the optimum, write 'controller: none' first." if scope.chosen_topic == "controller" else ""
        return f"{name} takes no {scope.chosen_topic}.{mend}"
    if _NO_INDEX in marks:
        return f"{name} takes no index."
    if "policy" in marks and all(option.name != "policy" for option in topic.options):
        return f"{name} is about no policy."
    for option in topic.options:
        if option.name in marks or option.word in scope.options:
            continue
        if option.name == topic.index and quantity.needs_index:
            return f"{name} needs an index, as in {name}_2."
        if option.required and option.holds is not Holds.POLICY:
            return f"{name} needs a line '{option.word}: …' before it."
        if option.required and scope.has_choice:
            return f"{name} is about a policy. Name it, as in {name}^lazy(s)."
    return ""


def _by_arguments(quantities: list[AnyQuantity], text: str | None, mdp: MDP) -> AnyQuantity:
    """Choose between quantities of one spelling: ``A*(s)`` is a set of actions, and ``A*(s, a)`` an advantage."""
    if len(quantities) == 1 or text is None:
        return quantities[0]
    is_pair = len(split("[,;]", text)) > 1 and find_state(mdp, text) is None
    pairs = Arguments.STATE_AND_ACTION, Arguments.TWO_STATES
    return next((quantity for quantity in quantities if (quantity.arguments in pairs) == is_pair), quantities[0])


def _under_criterion(spelling: str, scope: Scope) -> Iterable[tuple[AnyTopic, list[AnyQuantity]]]:
    """Return the topics that a word may be about. Under the average criterion, V, Q and pi have other meanings."""
    if not scope.on_average:
        return ((topic, found) for topic, found in _spelled(spelling) if not found[0].criterion)
    spelled = list(_spelled(spelling))
    if not (own := [(topic, found) for topic, found in spelled if found[0].criterion]) and spelled[0][1][0].starred:
        raise ClaimError(f"{spelled[0][1][0].name} has no meaning under the average criterion.")
    return own or spelled


def _in_topic(written: Written, policy: NamedPolicy | None, index: int | None, scope: Scope) -> Name:
    """Find the first topic that has the name's spelling and fits its marks."""
    misfits = []
    for topic, quantities in _under_criterion(written.spelling, scope):
        if not topic.is_about(scope.mdp):
            continue
        quantity = _by_arguments(quantities, written.arguments, scope.mdp)
        is_optimum = quantity.starred or (quantity.is_optimum and quantity.is_optimum(scope.mdp, scope.options))
        if topic.subject and written.star and not is_optimum:
            misfits.append(f"here {quantity.name} is no optimum, and takes no star.")
            continue
        is_starred = written.star or quantity.starred
        if not (policy or is_starred) and getattr(scope.mdp.stands_for, "follows_a_policy", False):
            is_about_policy = scope.policies and any(option.name == "policy" for option in topic.options)
            policy = scope.policy("pi") if is_about_policy else None  # a policy that is defined must not be passed over
        given = {"policy": policy, topic.index or _NO_INDEX: index}
        marks = {option: mark for option, mark in given.items() if mark is not None}
        if misfit := _misfit(topic, quantity, marks, scope):
            misfits.append(misfit)
            continue
        options = {option.name: scope.options[option.word] for option in topic.options if option.word in scope.options}
        if AVERAGE in topic.options and not scope.on_average:
            options.pop(AVERAGE.name, None)  # a gain is a gain, whatever other claims are about
        if index is not None and _is_chosen(topic, scope):
            raise ClaimError(
                f"under a {scope.chosen_topic}, an index may count steps taken or steps left. "
                f"Write V*(s) with the {scope.chosen_topic} that is left, as in 'V*(s) = 2 for {scope.chosen_topic} 3'."
            )
        if topic.index == "updates" and index is not None and options.get("updates", index) != index:
            raise ClaimError(f"the subscript counts {index} updates, but the setting is {options['updates']}.")
        run = Run(topic.name).with_options(**options | marks)
        return Name(quantity, quantity.checked_run(run) if quantity.checked_run else run, written.arguments)
    raise ClaimError(misfits[0] if misfits else f"{written.quantity.name} has no meaning for this kind of input.")


def _step_of_policy_iteration(written: Written, index: int, scope: Scope) -> Name:
    """Read ``pi_k``, whose actions are greedy for the values of the policy before it."""
    if not index and scope.known("pi_0"):
        raise ClaimError("pi_0 is given, not computed. Its improvement is pi_1(s).")
    if not (step := scope.known(f"pi_{index}")) or not (before := scope.known(f"pi_{index - 1}")):
        raise ClaimError(
            f"pi_{index} is a step of policy iteration, and no earlier policy is defined, as by 'policy pi_0: …'. "
            "In value iteration, pi*_k is the best action in sweep k, and greedy_k the best against V_k."
        )
    if step.improving:
        run = step.improving.with_options(policy=before)
        return Name(quantities_by_name(run.topic)[GREEDY.name], run, written.arguments, step)
    return Name(GREEDY, values_run(before), written.arguments, step)


def read_name(written: Written, scope: Scope) -> Name:
    """Find the quantity and the run that a name is about."""
    if written.spelling == "h" and scope.on_average and RELATIVE_TO.word in scope.options:
        written = written._replace(spelling="v", star=written.star or not written.is_marked)  # as Bertsekas writes it
    policy, index = _marks(written, scope)
    is_hidden = isinstance(scope.mdp.stands_for, POMDP)  # then pi_2 is the best action with two decisions left
    if index is not None and not (policy or written.star or is_hidden) and written.names_a_policy:
        return _step_of_policy_iteration(written, index, scope)
    name = _in_topic(written, policy, index, scope)
    discount = dict(scope.settings).get(DISCOUNT, scope.mdp.exact_discount)
    is_unclear = policy and policy.before and not (isinstance(discount, Fraction) and discount < 1)
    if is_unclear and name.run.topic in ("average", "gain-round") and "criterion" not in scope.options:
        raise ClaimError("for the steps of policy iteration on the gain, put a line 'criterion: average' first.")
    if name.quantity.starred and not written.is_marked and scope.policies and scope.has_choice:
        letter = name.quantity.name
        raise ClaimError(f"{letter} may be the optimal one or a policy's. Write {letter}* or name the policy.")
    return name


def _two_states(mdp: MDP, text: str) -> tuple[Label, Label]:
    """Read ``state, state``, where either may hold commas itself."""
    cuts = [(text[: comma.start()].strip(), text[comma.end() :].strip()) for comma in islice(outside("[,;]", text), 20)]
    readings = [cut for cut in cuts if all(find_state(mdp, state) is not None for state in cut)] or cuts
    if len(readings) != 1:
        raise ClaimError(f"cannot read {quoted(text)} as two states. Put one that has a comma in brackets.")
    first, second = (mdp.states[mdp.index(state)] for state in readings[0])
    return first, second


def entries_of(name: Name, mdp: MDP) -> list[Entry]:
    """Return the entry that a name stands for; for an advantage, the Q and the V whose difference it is."""
    if name.quantity.gives_actions:
        raise ClaimError("a policy gives an action, not a number. Write pi*(s) = action.")
    labels = name.labels(mdp)
    if not name.quantity.difference_of:
        return [name.entry(*labels)]
    parts = (quantities_by_name(name.run.topic)[part] for part in name.quantity.difference_of)
    return [Entry(part.name, name.run, labels[:1] if part.arguments is Arguments.STATE else labels) for part in parts]


def action_claim(name: Name, state: int, text: str, scope: Scope, denied: bool = False) -> ActionClaim:
    """Read the actions that are claimed for the state at a position."""
    mdp = scope.mdp
    if state >= len(mdp.nonterminal):
        raise ClaimError(f"{quoted(mdp.states[state])} is terminal, and has no actions.")
    positions, braced = read_actions(mdp, state, text)
    entry, actions = name.action_entry(mdp, state), tuple(mdp.structure.actions[state][k] for k in positions)
    is_set = braced or name.quantity.is_set
    if denied and is_set:
        raise ClaimError("≠ takes an action, not a set of them.")
    if denied or is_set:
        return ActionClaim(entry, actions, "none" if denied else "all")
    if name.step and scope.follows and len(actions) == 1:
        name.step.preferred.setdefault(mdp.states[state], actions[0])
    return ActionClaim(entry, actions, of_policy=len(actions) == 1)


def is_plain_word(name: Written, text: str, scope: Scope) -> bool:
    """Tell whether a name in a text is an ordinary word with a remark, as "Period (optional)" is."""
    if name.is_marked or name.arguments is None or name.quantity.starred or len(name.spelling) == 1:
        return False
    has_state = any(find_state(scope.mdp, label) is not None for label in (name.arguments, *split(",", name.arguments)))
    return not has_state and f"{name.spelling}(" not in text
