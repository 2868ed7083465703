"""The worked solution of a run: its rule, and then each update with the numbers put in."""

from collections.abc import Callable, Sequence

from exactmdp.arithmetic.scalars import FieldElement, Scalar, scalar
from exactmdp.document.abridging import first
from exactmdp.document.backups import outcome, together
from exactmdp.document.blocks import Document, Equations, Heading, Inline, Paragraph, between
from exactmdp.document.maths import Math, formula, name, separated, subscript
from exactmdp.document.phrases import actions_text, applied
from exactmdp.document.sums import bracketed, factor, total
from exactmdp.model.labels import Label, label_text
from exactmdp.solvers.learning.counting import batch_chain, batch_system, count
from exactmdp.solvers.learning.learn import Learning, learned_from
from exactmdp.solvers.learning.names import Key
from exactmdp.solvers.learning.ordering import UnorderedError
from exactmdp.solvers.learning.plan import MONTE_CARLO, Plan
from exactmdp.solvers.learning.targets import Ahead
from exactmdp.solvers.learning.tracks import Track
from exactmdp.solvers.learning.updates import Update, aim
from exactmdp.solvers.valuations import evaluate
from exactmdp.topics.core.quantities import Entry
from exactmdp.topics.core.topic import Focus
from exactmdp.topics.learning.counted import counts_working
from exactmdp.topics.learning.views import (
    cell_math,
    estimates_view,
    key_name,
    numbered,
    run_opening,
    tracks_by_case,
    vector,
)
from exactmdp.topics.table import topic_of

_TERMS = 12  # of a sum that are written out
_DELTA = formula("δ")


def _equation(
    left: Math,
    numbers: Sequence[Scalar | FieldElement | int],
    right: Callable[[list[Math]], Math],
    result: Scalar | FieldElement,
) -> Math:
    """Write ``left = right = result``, where `right` puts together some numbers, all rounded if one is long."""
    sign, written = together([scalar(number) for number in numbers])
    middle, end = right(written), outcome(scalar(result))
    return formula(left, sign, middle) if end.text == sign + middle.text else formula(left, sign, middle, end)


def _times(*parts: Math) -> Math:
    return separated("·", map(factor, parts))


def _some(terms: Sequence[Math]) -> list[Math]:
    shown = first(terms, None, _TERMS)
    return [*shown, *[formula("…")] * (len(shown) < len(terms))]


def _ahead_name(plan: Plan, state: Label, ahead: Ahead) -> Math:
    if plan.method == "sarsa" and ahead.row:
        return applied("Q", state, ahead.row[0][0])
    return applied("V", state)


def _ahead_line(plan: Plan, state: Label, ahead: Ahead) -> list[Math]:
    """Write the maximum or the expectation over the Q-values of the next state."""
    if not ahead.row or plan.method == "sarsa":
        return []
    values, left, best = [value for _, value in ahead.row], applied("V", state), "max" if plan.sense > 0 else "min"
    if plan.method == "q-learning":
        return [_equation(left, values, lambda q: formula(best, "{", separated(", ", q), "}"), ahead.value)]
    if plan.epsilon is None:
        shares = [cell_math(plan.rule("policy", state).get(action, 0)) for action, _ in ahead.row]
        return [_equation(left, values, lambda q: total(map(_times, shares, q)), ahead.value)]
    sure, each = cell_math(1 - plan.epsilon), cell_math(plan.epsilon / len(values))

    def mixture(q: list[Math]) -> Math:
        return formula(factor(sure), f"·{best}{{", separated(", ", q), "} + ", factor(each), "·", bracketed(total(q)))

    return [_equation(left, values, mixture, ahead.value)]


def _target_line(track: Track, number: int) -> Math:
    plan, update = track.plan, track.updates[number - 1]
    target, episode = update.target, plan.episodes[update.episode]
    rewards = [plan.reward(step) for step in episode[target.time : target.until]]
    left = formula("G") if plan.method in (*MONTE_CARLO, "lambda-return") else name("target")
    discount, last = cell_math(plan.discount), episode[target.until - 1].next
    if target.later is not None and plan.lam is not None:
        rest, lam = cell_math(1 - plan.lam), cell_math(plan.lam)

        def blend(x: list[Math]) -> Math:
            return formula(
                x[0], " + ", factor(discount), "·", bracketed(total([_times(rest, x[1]), _times(lam, x[2])]))
            )

        return _equation(left, [*rewards, target.ahead.value, target.later], blend, target.value)

    def discounted(terms: list[Math]) -> Math:
        base = bracketed(discount) if "/" in discount.text else factor(discount)
        powers = (formula(base, f"^{k}" if k > 1 else "") for k in range(len(terms)))
        scaled = [
            formula(p, "·", factor(x)) if k and plan.discount != 1 else x
            for k, (p, x) in enumerate(zip(powers, terms, strict=True))
        ]
        return total(_some(scaled))

    is_over = plan.method in MONTE_CARLO and not target.ahead.value
    if len(rewards) == 1 and not is_over:
        left = formula(left, " = r + γ·", _ahead_name(plan, last, target.ahead))
    return _equation(left, rewards if is_over else [*rewards, target.ahead.value], discounted, target.value)


def _ratio_line(plan: Plan, update: Update) -> list[Math]:
    if (target := update.target).ratio is None:
        return []
    steps = plan.episodes[update.episode][target.time + plan.of_q : target.until]
    chances = [
        [cell_math(plan.rule(which, s.state).get(s.action, 0)) for which in ("policy", "behaviour")] for s in steps
    ]
    ratios = [bracketed(formula(factor(top), "/", factor(bottom))) for top, bottom in chances]
    return [
        formula("ρ", formula(" = ", separated("·", _some(ratios))) if ratios else "", outcome(scalar(target.ratio)))
    ]


def mean_line(track: Track, key: Key, after: int) -> Math:
    """Write the mean of a key's returns up to an update."""
    plan, mean = track.plan, track.value(key, after)
    targets = [update.target for update in track.updates[:after] if update.key == key]
    if mean is None:
        return formula(key_name(key), name(" has no estimate, since all its ratios are 0"))
    shown = first(targets, None, _TERMS)
    more, ratios = (
        [formula("…")] * (len(shown) < len(targets)),
        [cell_math(t.ratio) for t in shown if t.ratio is not None],
    )

    def quotient(returns: list[Math]) -> Math:
        top = total([*(map(_times, ratios, returns) if ratios else returns), *more])
        return formula(bracketed(top), "/", bracketed(total([*ratios, *more])) if plan.weighted else str(len(targets)))

    return _equation(key_name(key), [target.value for target in shown], quotient, mean)


def _change_lines(track: Track, number: int) -> list[Math]:
    """Write the error, and what it does to each estimate or weight."""
    plan, update = track.plan, track.updates[number - 1]
    assert update.old is not None
    assert update.step_size is not None
    target = aim(plan, update.target)
    error, ratio = target - update.old, None if plan.method in MONTE_CARLO else update.target.ratio
    lines = [formula(name("target"), " = ρ·G", outcome(scalar(target)))] * (target is not update.target.value)
    lines.append(_equation(_DELTA, [target, update.old], lambda x: formula(x[0], " - ", factor(x[1])), error))
    for slot, value, trace in first(update.changes, None, _TERMS):
        left = key_name(slot) if isinstance(slot, tuple) else formula(f"w{subscript(int(str(slot)) + 1)}")
        visits = (
            sum(each.key == slot for each in track.updates[:number]) if slot != update.key and not plan.features else 0
        )
        size = plan.step_size_at(visits) if visits else update.step_size
        is_traced = bool(plan.features) or plan.has_traces
        factors: list[FieldElement] = [size, *([] if ratio is None else [ratio]), error, *[trace] * is_traced]
        before = track.held(slot, number - 1)
        assert before is not None and value is not None, "only a mean can be without a value"
        lines.append(_equation(left, [before, *factors], lambda x: formula(x[0], " + ", _times(*x[1:])), value))
    return lines


def update_lines(track: Track, number: int) -> list[Math]:
    """Write one update, from the target to the new estimate."""
    plan, update = track.plan, track.updates[number - 1]
    following = plan.episodes[update.episode][update.target.until - 1].next
    lines = [
        *_ahead_line(plan, following, update.target.ahead),
        _target_line(track, number),
        *_ratio_line(plan, update),
    ]
    return [*lines, *([mean_line(track, update.key, number)] if plan.is_mean else _change_lines(track, number))]


def _update_words(plan: Plan, number: int, update: Update) -> str:
    step = plan.episodes[update.episode][update.target.time]
    place = f"Update {number}, in episode {update.episode + 1}: "
    if plan.method in MONTE_CARLO:
        return f"{place}the visit to {', '.join(map(label_text, update.key))} at t = {update.target.time}."
    by = f" by {label_text(step.action)}" if plan.log.actions else ""
    ending = ", which is terminal" if step.next in plan.ends else ""
    return f"{place}from {label_text(step.state)}{by} to {label_text(step.next)}{ending}."


def _rule(plan: Plan) -> Inline:
    """State the method."""
    estimate = formula("Q(s, a)" if plan.of_q else "V(s)")
    visits = "the first visit in each episode" if plan.method == "first-visit" else "every visit"
    if plan.is_mean:
        mean = "the mean of the returns G"
        if plan.has("behaviour"):
            mean = "Σ ρ·G over Σ ρ, for the returns G" if plan.weighted else "the mean of ρ·G, for the returns G"
        ratio = " The ratio ρ multiplies π(a|s)/b(a|s) over the actions that follow." * plan.has("behaviour")
        return [estimate, f" is {mean} from {visits}.", ratio]
    steps = "the reward plus γ times" if plan.n == 1 else f"the next {plan.n} discounted rewards plus γ^{plan.n} times"
    target = {
        "td": f"{steps} the estimate of the state that is reached",
        "sarsa": f"{steps} the Q-value of the state that is reached and the action that is taken there",
        "q-learning": f"{steps} the best Q-value of the next state, written V",
        "expected-sarsa": f"{steps} the policy's mean of the Q-values in the state that is reached, written V",
        "lambda-return": "the λ-return G = r + γ·((1 - λ)·V(s′) + λ·G′), found from the estimates before the episode",
    }.get(plan.method, f"the return G from {visits}")
    moved: Inline = [estimate, " moves by α·δ"]
    if plan.has_traces:
        moved = (
            f"each {'weight' if plan.features else 'estimate'} moves by α·δ times its trace, which fades by γλ a step"
        )
    elif plan.features:
        moved = "each weight moves by α·δ times its feature"
    return [f"The target is {target}. The error δ is the target less ", estimate, ", and ", moved, "."]


def _inner_working(result: object, focus: Focus) -> Document:
    working = topic_of(result).working
    return working(result, Focus(focus.state)) if working else []


def _batch_working(run: Learning, focus: Focus) -> Document:
    plan, log = run.plan, learned_from(run.plan)
    if not plan.episodes:
        return []
    if plan.features:
        matrix, right = batch_system(plan, log.counts)
        words = "A batch adds α·(b - A·w), where A sums x·(x - γ·x′)' and b sums r·x. So it rests where A·w = b."
        return [Paragraph(words), Equations([formula("A = ", matrix_math(matrix)), formula("b = ", vector(right))])]
    counts = count(log, by_action=False)
    words = "Batch updates rest where each state's errors add up to 0, and so at the values of the counted chain."
    is_counted = focus.state is None or any(state == focus.state for state, _ in counts.outcomes)
    solved = _inner_working(evaluate(batch_chain(plan, counts)), focus) if is_counted else []
    return [Paragraph(words), *counts_working(counts, focus), *solved]


def matrix_math(matrix: Sequence[Sequence[FieldElement]]) -> Math:
    """Write a matrix as the list of its rows."""
    return cell_math(matrix[0][0]) if len(matrix) == 1 else formula("(", separated(", ", map(vector, matrix)), ")")


def greedy_line(run: Learning, state: Label) -> Inline:
    """Say which actions are greedy in a state, and what the ε-greedy policy makes of that."""
    estimates = run.steps[-1]
    row, best = estimates.q[state], estimates.greedy_actions[state]
    if not isinstance(best, tuple):
        raise UnorderedError("the greedy actions depend on a symbol. Give it a value.")
    values = between(
        ", ", [[label_text(action), " ", cell_math(row.exact(action))] for action in first([*row], None, _TERMS)]
    )
    words: list[Inline] = [
        f"In {label_text(state)} the Q-values are ",
        values,
        f". The best: {actions_text(best, ' and ')}.",
    ]
    if (epsilon := run.plan.epsilon) is not None:
        each = formula(factor(cell_math(epsilon)), f"/{len(row)}", outcome(scalar(epsilon / len(row))))
        rest = formula(factor(cell_math(1 - epsilon)), f"/{len(best)}" if best[1:] else "")
        chance = formula(cell_math(epsilon / len(row)), " + ", rest, outcome(estimates.chance(state, best[0])))
        words += [" Every action has the probability ", each, ", and a best one has ", chance, "."]
    return words


def learning_working(run: Learning, focus: Focus) -> Document:
    plan = run.plan
    document = run_opening(plan, 2)
    if plan.method == "batch-td":
        document += _batch_working(run, focus)
    elif run.solved:
        is_counted = focus.state is None or focus.state in run.solved.mdp.nonterminal
        document += counts_working(count(learned_from(plan)), focus)
        document += _inner_working(run.solved, focus) if is_counted else []
    elif plan.method == "greedy":
        document += [Paragraph(greedy_line(run, state)) for state in first(focus.states or [*run.q])]
    else:
        document.append(Paragraph(_rule(plan)))
    for words, track in tracks_by_case(run):
        chosen = [pair for pair in numbered(track, focus.states) if focus.step in (None, pair[0])]
        document += words
        for number, update in first(chosen, "updates", 40):
            document += [Paragraph(_update_words(plan, number, update)), Equations(update_lines(track, number))]
    after = len(run.updates) if focus.step is None else focus.step
    heading = f"The estimates after update {after}" if run.updates else "The result"
    return [*document, Heading(heading, 2), *estimates_view(run.steps[after], states=focus.states)]


def learning_reason(run: Learning, entry: Entry) -> Inline:
    """Quote the update that last set a figure."""
    track, plan, last = run.tracks[0][1], run.plan, len(run.updates)
    if entry.quantity in ("greedy", "pi", "A", "prob") or (
        entry.quantity == "V" and plan.of_q and entry.labels[0] in run.q
    ):
        return greedy_line(run, entry.labels[0]) if plan.method not in MONTE_CARLO or entry.quantity != "V" else ""
    if entry.labels[:1] and entry.quantity != "w" and entry.labels[0] in plan.ends:
        return "It is a terminal state."
    if plan.method == "batch-td" or run.solved:
        return "It is the value in the counted model." if not plan.features else ""
    if entry.quantity in ("V", "Q"):
        if plan.features:
            return ["The weights are ", vector(run.steps[-1].exact_weights), "."]
        if plan.of_q != (entry.quantity == "Q"):
            return ""
        moved = (k for k in range(last, 0, -1) if any(c.slot == entry.labels for c in run.updates[k - 1].changes))
        if not (last := next(moved, 0)):
            return "No update has moved it."
        if plan.is_mean:
            return ["Its returns give ", mean_line(track, entry.labels, last), "."]
    return [f"In update {last}: ", between("; ", update_lines(track, last)), "."] if last else ""
