"""Judging one claim: at the model's own numbers, over the range of a symbol, or as an identity in several."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import partial
from random import Random

from exactmdp.arithmetic.algebraic.numbers import real_roots
from exactmdp.arithmetic.algebraic.spans import Cases
from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.printing import number_text
from exactmdp.arithmetic.scalars import symbols_of
from exactmdp.arithmetic.symbols import DISCOUNT, shown_name, symbols_text
from exactmdp.arithmetic.values import Value, difference_sign, to_value
from exactmdp.claims.judging.at_numbers import (
    has_continuous_formulas,
    judge_at,
    policies_in,
    side_name,
    side_value,
    state_value,
    worst,
)
from exactmdp.claims.judging.precision import Standard
from exactmdp.claims.statements import (
    ActionClaim,
    Breakpoints,
    Claim,
    Comparison,
    RelatedSides,
    in_ranges,
    links_of,
    runs,
    written_symbols,
)
from exactmdp.claims.verdicts import Finding, spaced
from exactmdp.document.blocks import Inline
from exactmdp.document.numbers import described
from exactmdp.document.writers.terminal import plain
from exactmdp.english import listing
from exactmdp.errors import ClaimError, ExactMDPError, ModelError, PolicyError, SolverError
from exactmdp.model.labels import Label, label_text
from exactmdp.topics.core.entries import entry_name
from exactmdp.topics.core.oracle import Oracle, UndefinedError
from exactmdp.topics.core.quantities import Entry
from exactmdp.topics.core.runs import OPTIMUM, NamedPolicy, values_run

_ATTEMPTS = 400  # rational points at which to look for a valid model that refutes a formula
_MOST_EDGE_SYMBOLS = 3  # of the probabilities, whose ends are tried in every combination


def judge(claim: Claim, root: Oracle, standard: Standard) -> Finding:
    """Return the verdict on a claim, or raise an error that says why it has none."""
    if claim.steps:
        from exactmdp.claims.judging.over_steps import judge_steps

        return judge_steps(claim, root)
    found = _judge_as_read(claim, root, standard)
    other = claim.without_stop
    if other and found.status == "rounded" and _judge_as_read(other, root, standard).status == "wrong":
        raise ClaimError(
            "the last point may be a full stop, or mark a rounding. Leave it out, and write ≈ or ~ for a rounding."
        )
    return found


def _check_assumptions(claim: Claim, oracle: Oracle, free: set[str]) -> str:
    """Refuse a claim if the model's own value of a symbol breaks what is assumed, and no line has set another.

    For a claim in a file, return a remark instead.
    """
    for name, bounds in claim.condition.assumed:
        is_the_models = name in oracle.given and name not in free and name not in dict(claim.settings)
        if is_the_models and not in_ranges(to_value(oracle.given[name]), bounds):
            if claim.in_file:
                return f"This is judged {_values(oracle, {name})}, as the model has it, outside the assumed range."
            raise ClaimError(
                f"the model is {_values(oracle, {name})}, outside the range that is assumed. "
                f"Add 'for all {shown_name(name)}' to claim it on that range, or give {shown_name(name)} a value."
            )
    return ""


def _judge_as_read(claim: Claim, root: Oracle, standard: Standard) -> Finding:
    statement, condition = claim.statement, claim.condition
    varied, used = condition.varied, written_symbols(statement)
    oracle = root.at(claim.settings).freed(varied) if varied else root.at(claim.settings)
    free = oracle.free(runs(statement)) | (used - oracle.given.keys()) | varied
    remark = _check_assumptions(claim, oracle, free)
    if free or condition.joint:
        found = _with_symbols(claim, oracle, free, standard)
    else:
        assert not isinstance(statement, Breakpoints)
        found = judge_at(statement, oracle, standard)
    if remark:
        found = found._replace(reason=spaced(found.reason, remark))
    # A formula may use symbols to which the model gives values. Then it must be right for the right reason.
    valued = (used & oracle.given.keys()) - condition.pinned
    is_partial = condition.claimed or condition.joint
    if not (valued and isinstance(statement, Comparison) and statement.is_equation) or is_partial:
        return found
    if found.status == "wrong":
        return found._replace(reason=[f"{_values(oracle, valued, 'At')} it fails. ", found.reason])
    return _as_formula(statement, oracle, valued, free, found, standard)


def _values(oracle: Oracle, names: set[str], word: str = "at") -> str:
    return f"{word} {listing([f'{shown_name(n)} = {number_text(oracle.given[n])}' for n in sorted(names)])}"


def _has_cases(oracle: Oracle) -> bool:
    """Tell whether V* is no single formula."""
    try:
        return oracle.result(OPTIMUM).optimum is None
    except SolverError:
        return True


def _with_symbols(claim: Claim, oracle: Oracle, free: set[str], standard: Standard) -> Finding:
    statement, condition = claim.statement, claim.condition
    # A gain does not depend on the discount, so any will do.
    if idle := sorted(set(oracle.mdp.symbols) - free):
        oracle = oracle.at(tuple((name, Fraction(1)) for name in idle))
    if len(free) > 1 or condition.joint:
        is_bounded = condition.domain or condition.claimed or condition.joint
        is_identity = {link.relation for link in links_of(statement)} == {"="} and not is_bounded
        if is_identity and not (OPTIMUM in runs(statement) and _has_cases(oracle)):
            return _in_several_symbols(claim, oracle, free, standard)
        if isinstance(statement, Breakpoints):
            raise ClaimError(f"that depends on {symbols_text(sorted(free))}. Give values to all but one.")
        from exactmdp.claims.judging.over_regions import judge_region

        return judge_region(statement, condition, oracle, free, standard)
    from exactmdp.claims.judging.over_ranges import judge_range

    return judge_range(statement, condition, oracle, min(free), standard)


def _formula_of(oracle: Oracle, entry: Entry) -> Value:
    if isinstance(value := oracle.value(entry), Cases):
        raise ClaimError(f"{entry_name(entry).text} is {described(value).text}. Give values to all symbols but one.")
    return value


def _identity(link: RelatedSides, oracle: Oracle, free: set[str], everywhere: bool, standard: Standard) -> Finding:
    """Judge an equation in several symbols as one between rational functions."""
    left, right = (side_value(side, oracle, partial(_formula_of, oracle)) for side in (link.left, link.right))
    if type(left) is type(right) and left == right:
        return Finding("exact", "", left)
    said = [side_name(link.left), " is ", described(left), "."]
    if not isinstance(left, RationalFunction) and not isinstance(right, RationalFunction):
        found = standard.judge(link.right.figure._replace(value=right), left)
        return found._replace(reason=spaced(said, found.reason), exact=left)
    if not (everywhere or link.right.symbols or link.left.symbols):
        raise ClaimError(
            f"that depends on {symbols_text(sorted(free))}, which have no values. Give them values, or claim a formula."
        )
    for values in _points(sorted(free)):
        try:
            at_point = oracle.at(values)
            found = judge_at(Comparison((link,)), at_point, Standard())
        except (ModelError, PolicyError, UndefinedError):
            continue
        if found.status == "wrong":
            return Finding("wrong", spaced(said, f"{_values(at_point, free, 'At')} it fails.", found.reason), left)
    raise ClaimError(
        f"it is no identity, but none of {_ATTEMPTS} points that were tried is a valid model. {plain(said)}"
    )


def _edges(statement: Comparison, oracle: Oracle) -> tuple[list[tuple[str, Fraction]], bool]:
    """Return values of single symbols at which an entry may leave its formula, and whether there are no others.

    That happens only where a probability becomes 0, or at γ = 1 if the model says what never ending is worth.
    """
    mdp = oracle.mdp
    if has_continuous_formulas(statement, mdp):
        return [], True
    shares = mdp.symbolic_probabilities(*policies_in(runs(statement), oracle))
    if mdp.unending and isinstance(mdp.exact_discount, RationalFunction):
        shares.append(1 - mdp.exact_discount)
    edges, are_all = set[tuple[str, Fraction]](), True
    for share in shares:
        names = symbols_of(share)
        if len(names) == 1:
            roots = [root.rational for root in real_roots(share.dense()[0], names[0])]
            edges |= {(names[0], root) for root in roots if root is not None}
            are_all = are_all and None not in roots
        else:
            edges |= {(name, Fraction(end)) for name in names for end in (0, 1)}
            are_all = False
    return sorted(edges), are_all


def _on_the_edges(claim: Claim, oracle: Oracle, free: set[str], standard: Standard) -> Finding | None:
    """Return the verdict "wrong" if an identity fails where a transition becomes impossible, and None if it holds."""
    assert isinstance(claim.statement, Comparison)
    edges, are_all = _edges(claim.statement, oracle)
    are_few = len({name for name, _ in edges}) <= _MOST_EDGE_SYMBOLS
    for name, value in edges if are_few else ():
        rest = free - {name}
        condition = claim.condition._replace(symbol=min(rest) if len(rest) == 1 else None, everywhere=frozenset(rest))
        if not in_ranges(to_value(value), *claim.condition.assumed_of(name)):
            continue
        try:
            at_point = oracle.at(((name, value),))
            found = _with_symbols(claim._replace(condition=condition), at_point, rest, standard)
        except (ModelError, PolicyError):  # the model is not valid there
            continue
        except UndefinedError:
            if oracle.mdp.unending and at_point.mdp.exact_discount == 1 != oracle.mdp.exact_discount:
                raise ClaimError(
                    "it cannot be checked at γ = 1, where this model's values need not be limits. "
                    "Put 'assume γ < 1' before it, or give values to all symbols but one."
                ) from None
            continue
        if found.status == "wrong":
            return Finding("wrong", [f"{_values(at_point, {name}, 'At')} it fails. There: ", found.reason])
    if not (are_all and are_few):
        raise ClaimError(
            "it is an identity, but it cannot be checked wherever a transition becomes impossible. "
            "Leave out 'for all' to claim the identity, or give values to all symbols but one."
        )
    return None


def _in_several_symbols(claim: Claim, oracle: Oracle, free: set[str], standard: Standard) -> Finding:
    """Judge equations as identities. With "for all", they must also hold where a transition becomes impossible."""
    assert isinstance(claim.statement, Comparison)
    everywhere = bool(claim.condition.everywhere)
    found = worst(_identity(link, oracle, free, everywhere, standard) for link in claim.statement.links)
    if found.status == "wrong":
        return found
    if everywhere:
        return _on_the_edges(claim, oracle, free, standard) or found
    try:
        exception = _on_the_edges(claim, oracle, free, standard)
        note: Inline = ["It is an identity, with exceptions. ", exception.reason] if exception else ""
    except ExactMDPError:
        below_one = "γ < 1 and " if oracle.mdp.unending and symbols_of(oracle.mdp.exact_discount) else ""
        note = f"It is an identity, which holds wherever {below_one}no transition becomes impossible."
    return found._replace(reason=spaced(found.reason, note))


def _points(names: Sequence[str]) -> Iterator[tuple[tuple[str, Fraction], ...]]:
    """Yield rational points, the simplest first. Most lie in the unit cube, where probabilities do."""
    choose = Random(0)
    for attempt in range(_ATTEMPTS):
        size = 2 + attempt // 2
        reach = size if attempt < _ATTEMPTS // 2 else choose.choice([2, size // 10, 10 * size])
        yield tuple((name, Fraction(choose.randrange(1, size if name == DISCOUNT else reach), size)) for name in names)


def _as_formula(
    statement: Comparison, oracle: Oracle, valued: set[str], free: set[str], found: Finding, standard: Standard
) -> Finding:
    """A formula that is right at the model's own values must also be the closed form there."""
    wide = oracle.freed(valued)
    if free or len(valued) > 1:
        holds, note = _is_closed_form(statement, oracle, wide), ""
    else:
        from exactmdp.claims.judging.intervals import SymbolLine, true_spans

        (name,) = valued
        line = SymbolLine(wide, name, runs(statement))
        spans = true_spans(line.stretches(statement, Standard(), []))
        around = [span for span in spans if not span.is_point and oracle.given[name] in span]
        holds = bool(around)
        is_part = holds and (around[0].low, around[0].high) != (line.span.low, line.span.high)
        note = f"The formula holds for {around[0]}." if is_part else ""
    if holds and found.status == "exact":
        return found._replace(reason=spaced(found.reason, note))
    there, names = _values(oracle, valued), symbols_text(sorted(valued))
    raise ClaimError(
        f"it holds {there}, as the model has it, but not as a formula in {names}. "
        f"Add '{there}' to claim the number, or 'for all {names}' to claim the formula."
    )


def _is_closed_form(statement: Comparison, oracle: Oracle, wide: Oracle) -> bool:
    """Tell whether equations are identities, with V* taken as the value of the policy that is optimal here."""

    def read(entry: Entry) -> Value:
        if entry.run == OPTIMUM:
            optimal = oracle.kept("optimal", lambda: NamedPolicy("optimal", dict(oracle.result(OPTIMUM).policy)))
            entry = entry._replace(run=values_run(optimal))
        return _formula_of(wide, entry)

    try:
        sides = [(side_value(left, wide, read), side_value(right, wide, read)) for left, _, right in statement.links]
    except SolverError as error:
        raise ClaimError(
            f"it is right at the model's values, but cannot be checked as a formula: {error.message}"
        ) from None
    return all(type(left) is type(right) and left == right for left, right in sides)


def judge_together(claims: Sequence[Claim], root: Oracle) -> list[tuple[list[int], Finding]]:
    """At γ = 1, actions that are each optimal need not combine. Return each such set of right claims pi*(s) = a."""
    policies: dict[Oracle, dict[int, ActionClaim]] = {}
    for number, claim in enumerate(claims):
        said = claim.statement
        if not isinstance(said, ActionClaim) or claim.condition.symbol or claim.condition.joint:
            continue
        oracle = root.at(claim.settings)
        if said.of_policy and said.entry.run == OPTIMUM and oracle.mdp.exact_discount == 1 and not oracle.mdp.symbols:
            policies.setdefault(oracle, {})[number] = said
    failures = []
    for oracle, by_number in policies.items():
        taken = frozenset((said.state, said.actions[0]) for said in by_number.values())
        if len(dict(taken)) > 1 and (reason := oracle.kept(taken, partial(_loss_together, oracle, taken))):
            failures.append((list(by_number), Finding("wrong", reason)))
    return failures


def _loss_together(oracle: Oracle, taken: frozenset[tuple[Label, Label]]) -> Inline:
    """Say where the best policy that keeps to these pairs of a state and an action falls short, if it does."""
    if all(oracle.result(OPTIMUM).policy[state] == action for state, action in taken):
        return ""
    mdp, decided = oracle.mdp, {state for state, _ in taken}
    rows = [row for row in mdp.exact_transitions() if row[0] not in decided or row[:2] in taken]
    narrow = oracle.variant(mdp.replace(transitions=rows))
    for state in mdp.nonterminal:
        value, best = (x.value(state_value(OPTIMUM, state)) for x in (narrow, oracle))
        if difference_sign(value, best):
            said = "Each action is optimal by itself, but at γ = 1 no policy that takes them all is: its value in "
            return [said, f"{label_text(state)} is at best ", described(value), ", and V* is ", described(best), "."]
    return ""
