"""Reasons that can be checked by hand: the backup that fixes a value, or the better action and its margin."""

from flint import fmpq

from exactmdp.arithmetic.values import Value, to_value
from exactmdp.claims.reading.figures import sign
from exactmdp.claims.statements import Choice, Quantity, Source, action_name
from exactmdp.claims.wording import brief, shown
from exactmdp.english import listing
from exactmdp.model.labels import label_text
from exactmdp.model.policy import read_policy
from exactmdp.topics.core.oracle import Oracle

_MOST_TERMS = 6  # a longer sum is given by its expected reward and expected next value


def _term(value: Value) -> str:
    text = brief(value)
    return f"({text})" if text[0] == "-" else text


def _next_values(oracle: Oracle, quantity: Quantity, targets: list[int]) -> list[Value]:
    """Return the values that the backup of a quantity reads."""
    source, mdp = quantity.source, oracle.mdp
    if source.family != "sweep":
        return [oracle.value(Quantity("V" if source.family == "limit" else "bias", source, t)) for t in targets]
    assert quantity.state is not None
    seen = oracle.result(source).steps[-1].read_by(mdp.states[quantity.state])
    return [to_value(seen.exact(mdp.states[target])) for target in targets]


def _lookahead(oracle: Oracle, quantity: Quantity, state: int, action: int) -> str | None:
    """Write Σ p·(r + γ·V) in numbers; return None if a value is infinite."""
    rows = [(t, to_value(p), to_value(r)) for t, p, r in oracle.mdp.structure.rows[state][action] if p]
    values = _next_values(oracle, quantity, [target for target, _, _ in rows])
    if not all(isinstance(value, fmpq) for value in values):
        return None
    discount = fmpq(1) if quantity.source.family == "average" else to_value(oracle.mdp.exact_discount)
    times = "" if discount == 1 else f"{brief(discount)}·"
    if len(rows) > _MOST_TERMS:
        reward, following = (
            sum(p * r for _, p, r in rows),
            sum(p * v for (_, p, _), v in zip(rows, values, strict=True)),
        )
        return f"{brief(reward)} + {times}{_term(following)} (expected reward and next value)"
    terms = [f"{brief(r)} + {times}{_term(value)}" for (_, _, r), value in zip(rows, values, strict=True)]
    return (
        terms[0]
        if len(rows) == 1
        else " + ".join(f"{brief(p)}·({x})" for (_, p, _), x in zip(rows, terms, strict=True))
    )


def _taken(oracle: Oracle, source: Source, state: int) -> list[tuple[int, Value]]:
    """Return the actions whose backup gives a state's value, with their probabilities."""
    mdp = oracle.mdp
    if source.policy:
        mixtures = oracle.kept(("mixtures", source.policy), lambda: read_policy(mdp, oracle.rules(source.policy)))
        return [(action, to_value(share)) for action, share in mixtures[state]]
    if source.family == "sweep":
        return [(oracle.best(source, state)[0], fmpq(1))]
    return [(mdp.action_index(state, oracle.result(source).policy[mdp.states[state]]), fmpq(1))]


def _endless(oracle: Oracle, quantity: Quantity) -> str:
    assert quantity.state is not None
    if oracle.mdp.unending:
        return f"The process may never end from there, which this model counts as {brief(oracle.value(quantity))}."
    loop = oracle.result(quantity.source).loops.get(oracle.mdp.states[quantity.state])
    if loop is None or quantity.letter != "V":
        return "At γ = 1 it leads to a loop that never ends."
    states = listing([*map(label_text, loop.states)], 4)
    return f"At γ = 1 the loop through {states} adds {brief(to_value(loop.gain))} a step for ever."


def backup(oracle: Oracle, quantity: Quantity) -> str:
    """Return a sentence that derives a value from those of the next states, where no symbol is free."""
    return oracle.kept(("backup", quantity), lambda: _backup(oracle, quantity))


def _backup(oracle: Oracle, quantity: Quantity) -> str:
    mdp, source = oracle.mdp, quantity.source
    state = quantity.state or 0
    if source.family == "chain":
        return ""
    if state >= len(mdp.nonterminal):
        return "It is a terminal state" + (f": {mdp.grid.payment.words}." if mdp.grid else ".")
    if source.family == "sweep" and not source.step:
        return "That is where the sweeps start."
    if isinstance(oracle.value(quantity), float):
        return _endless(oracle, quantity)
    taken = _taken(oracle, source, state) if quantity.action is None else [(quantity.action, fmpq(1))]
    if len(taken) > 1 and source.family != "average":
        row = oracle.q_row(source, state)
        if not all(isinstance(row[action], fmpq) for action, _ in taken):
            return ""
        terms = " + ".join(f"{brief(share)}·{_term(row[action])}" for action, share in taken[:20])
        return f"The policy's mean of the Q-values is {terms}{' + …' * (len(taken) > 20)}."
    sums = [_lookahead(oracle, quantity, state, action) for action, _ in taken[:_MOST_TERMS]]
    if None in sums or len(taken) > _MOST_TERMS:
        return ""
    if source.family == "average":
        total = (
            sums[0]
            if len(taken) == 1
            else " + ".join(f"{brief(p)}·({x})" for (_, p), x in zip(taken, sums, strict=True))
        )
        other = "bias" if quantity.letter == "gain" else "gain"
        less = _term(oracle.value(Quantity(other, source, state)))
        return f"In {label_text(mdp.states[state])}, reward + next bias - {other} is {total} - {less}."
    by = "" if quantity.action is not None else f" by {action_name(mdp, state, taken[0][0])}"
    return f"The backup{by} is {sums[0]}."


def action_reason(oracle: Oracle, choice: Choice, best: tuple[int, ...]) -> str:
    """Say why some claimed actions are not the `best`."""
    mdp, state = oracle.mdp, choice.state
    row = oracle.q_row(choice.source, state)

    def q(action: int) -> str:
        return f"{Quantity('Q', choice.source, state, action).name(mdp)} is {shown(row[action])}"

    if choice.mode == "none":
        action = next(action for action in choice.actions if action in best)
        return f"No action is better than {action_name(mdp, state, action)}: {q(action)}."
    worse = next((action for action in choice.actions if action not in best), None)
    if worse is None:
        tied = [action for action in best if action not in choice.actions]
        names = listing([action_name(mdp, state, action) for action in tied])
        return f"There is a tie with {names}: {q(tied[0])}, too."
    better, name = action_name(mdp, state, best[0]), action_name(mdp, state, worse)
    if not sign(row[best[0]], row[worse]):
        return (
            f"The Q-value of {name} ties with that of {better}, but at γ = 1 that is not enough: "
            f"no policy that always takes {name} here attains V* everywhere."
        )
    finite = isinstance(row[best[0]], fmpq) and isinstance(row[worse], fmpq)
    margin = f" by {brief(abs(row[best[0]] - row[worse]))}" if finite else ""
    return f"The action {better} is better{margin}: {q(best[0])}, and {q(worse)}."
