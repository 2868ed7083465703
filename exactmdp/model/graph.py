"""What the graph of a model settles without any arithmetic."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from itertools import compress
from math import gcd
from typing import TypeVar

from exactmdp.model.table import CompiledTable, Policy, Ties

Successors = Mapping[int, Collection[int]]
_State = TypeVar("_State")


def components(successors: Successors) -> Iterator[list[int]]:
    """Yield the strongly connected components, each after all that it can reach. Edges that leave the map are ignored.

    This is Tarjan's algorithm with its own stack, so that a long chain meets no recursion limit.

    >>> list(components({0: [1], 1: [0, 2], 2: [7]}))
    [[2], [0, 1]]
    """
    done = len(successors) + 1
    low = dict.fromkeys(successors, 0)
    pending: list[int] = []
    for root in successors:
        if low[root]:
            continue
        pending.append(root)
        low[root] = 1
        path = [(root, iter(successors[root]), 1)]
        while path:
            node, edges, depth = path[-1]
            least = low[node]
            for target in edges:
                mark = low.get(target, done)
                if not mark:
                    pending.append(target)
                    low[node], low[target] = least, len(pending)
                    path.append((target, iter(successors[target]), len(pending)))
                    break
                if mark < least:
                    least = mark
            else:
                path.pop()
                if least == depth:
                    members = pending[depth - 1 :]
                    del pending[depth - 1 :]
                    for member in members:
                        low[member] = done
                    yield members
                else:
                    low[node] = least
                    parent = path[-1][0]
                    low[parent] = min(low[parent], least)


def all_successors(table: CompiledTable) -> dict[int, Collection[int]]:
    """Return where each state can go, by any action."""
    return {
        state: choices[0].targets if len(choices) == 1 else {t for choice in choices for t in choice.targets}
        for state, choices in enumerate(table.choices)
    }


def policy_successors(table: CompiledTable, policy: Policy) -> dict[int, Collection[int]]:
    return {state: table.choices[state][action].targets for state, action in policy.items()}


def recurrent_classes(successors: Successors) -> list[list[int]]:
    """Return the components that are never left, each sorted."""
    states = list(successors)
    stuck = trapped(states, list(successors.values()))
    classes = []
    for members in components({states[k]: successors[states[k]] for k in stuck}):
        inside = set(members)
        if all(inside.issuperset(successors[state]) for state in members):
            classes.append(sorted(members))
    return sorted(classes)


def trapped(owners: Sequence[int], options: Sequence[Collection[int]]) -> list[int]:
    """Return the positions of the options with which the process can stay among the owners for ever.

    Option k is open to the state ``owners[k]``, and may lead to any of ``options[k]``.

    >>> trapped([0, 0, 1], [[0, 1], [0], [2]])
    [1]
    """
    users: defaultdict[int, list[int]] = defaultdict(list)
    for position, targets in enumerate(options):
        for target in targets:
            users[target].append(position)
    left, stays = dict(Counter(owners)), [True] * len(owners)
    gone = list(users.keys() - left.keys())
    for target in gone:
        for position in users[target]:
            if stays[position]:
                stays[position], owner = False, owners[position]
                left[owner] -= 1
                if not left[owner]:
                    gone.append(owner)
    return list(compress(range(len(owners)), stays))


def staying_actions(table: CompiledTable, allowed: Ties) -> Ties:
    """Return the allowed actions with which the process can stay among these states for ever."""
    pairs = [(state, action) for state, actions in allowed.items() for action in actions]
    staying: dict[int, list[int]] = {}
    for k in trapped([state for state, _ in pairs], [table.choices[s][a].targets for s, a in pairs]):
        state, action = pairs[k]
        staying.setdefault(state, []).append(action)
    return dict(staying)


def reachable(starts: Iterable[_State], successors: Callable[[_State], Iterable[_State]]) -> Iterator[_State]:
    """Yield the starts and all that they lead to, each once. A state is yielded before its successors are asked for."""
    stack = list(dict.fromkeys(starts))
    seen = set(stack)
    while stack:
        state = stack.pop()
        yield state
        for target in successors(state):
            if target not in seen:
                seen.add(target)
                stack.append(target)


def leading_to(ends: Iterable[int], successors: Successors) -> set[int]:
    """Return the ends, and all states from which one of them can be reached."""
    predecessors: dict[int, list[int]] = {}
    for state, targets in successors.items():
        for target in targets:
            predecessors.setdefault(target, []).append(state)
    return set(reachable(ends, lambda state: predecessors.get(state, ())))


def entering_actions(table: CompiledTable, allowed: Mapping[int, Iterable[int]]) -> dict[int, list[tuple[int, int]]]:
    """Return, for each state, the states and allowed actions that can lead to it."""
    entering: dict[int, list[tuple[int, int]]] = {}
    for state, actions in allowed.items():
        for action in actions:
            for target in table.choices[state][action].targets:
                entering.setdefault(target, []).append((state, action))
    return entering


def actions_towards(
    table: CompiledTable, allowed: Mapping[int, Iterable[int]], goals: Collection[int]
) -> dict[int, int]:
    """Return, for each other state that can reach a goal, an action that can bring it nearer."""
    predecessors, policy = entering_actions(table, allowed), dict[int, int]()
    for target in (pending := list(goals)):
        for state, action in predecessors.get(target, ()):
            if state not in policy and state not in goals:
                policy[state] = action
                pending.append(state)
    return policy


def phases(members: Sequence[int], successors: Successors) -> tuple[int, dict[int, int]]:
    """Return the period of a recurrent class, and each member's phase, which every step raises by one.

    >>> phases([0, 1], {0: [1], 1: [0]})
    (2, {0: 0, 1: 1})
    """
    depth, period = {members[0]: 0}, 0
    for state in reachable(members[:1], successors.__getitem__):
        for target in successors[state]:
            period = gcd(period, depth[state] + 1 - depth.setdefault(target, depth[state] + 1))
    return period, {state: steps % period for state, steps in depth.items()}
