"""Claims about every number of steps: ``V_n(s) = 2(1 - γ^n) for all n``, ``greedy_n(s) = a iff n ≥ 22``.

Such a claim is rewritten as an ordinary one. The index n becomes the number `MARK`, and each power with n in its
exponent, and each root, becomes a symbol. The judge then puts in each n that it needs.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from fractions import Fraction

from exactmdp.arithmetic.functions import RationalFunction
from exactmdp.arithmetic.reading.radicals import Radicals, operand_end, operand_start
from exactmdp.arithmetic.scalars import field_element, scalar, symbols_of
from exactmdp.claims.reading.clauses import read_range
from exactmdp.claims.reading.notation import Clause, Sentence, name_starts, read_conditions
from exactmdp.claims.reading.scope import Scope
from exactmdp.claims.statements import MARK, Claim, EveryStep, Exponential, Range
from exactmdp.errors import ClaimError, ExactMDPError, LimitError, quoted
from exactmdp.small_print import FULL_SIZE

MAX_LENGTH, MAX_POWERS, MAX_SLOPE = 5000, 40, 100

_INDEX = re.compile(
    r"_(?:([nkt])(?![A-Za-z0-9_])|[{(] ?([nkt]) ?(?:([-+]) ?([0-9]{1,2}) ?)?[})])|([ₙₖₜ])(?:([₊₋])([₀-₉]))?"
)


@dataclass(frozen=True)
class _WithSteps(Scope):
    """A scope that knows the symbols which stand for n, powers and roots."""

    more: frozenset[str] = field(default_factory=frozenset)

    @property
    def symbols(self) -> set[str]:
        return super().symbols | self.more


def _word(letter: str) -> re.Pattern[str]:
    return re.compile(rf"(?<![A-Za-z_]){letter}(?![A-Za-z0-9_])")


def _marked(sentence: Sentence, scope: Scope) -> tuple[str, set[str]]:
    """Return the statement with `MARK` for each index that is a letter, and those letters."""
    body, letters = sentence.body, set()
    for start in [*name_starts(body)][::-1]:
        head = re.compile(r"(?:[^\s([{=<>≤≥≠≈+/,-]|\{[^{}]*(?:\{[^{}]*\}[^{}]*)*\}|(?<=_)\([^()]*\)(?=\())*").match(
            body, start
        )
        if not head or head[0] in scope.symbols or not (index := _INDEX.search(body, start, head.end())):
            continue
        letter, *shift = (part.translate(FULL_SIZE) for part in index.groups() if part)
        is_taken = letter in scope.actions or letter in scope.policies
        if letter in scope.symbols or (is_taken and not _word(letter).search(sentence.tail)):
            continue
        letters.add(letter)
        body = f"{body[: index.start()]}_{MARK + int(''.join(shift) or 0)}{body[index.end() :]}"
    return body, letters


def has_letter_index(sentence: Sentence, scope: Scope) -> bool:
    return len(sentence.body) <= MAX_LENGTH and bool(_INDEX.search(sentence.body) and _marked(sentence, scope)[1])


def _with_powers(text: str, letter: str, radicals: Radicals) -> tuple[str, dict[str, Exponential]]:
    """Return the text with a symbol for each power that has the letter in its exponent, and what each stands for."""
    text = re.sub("[⁰¹²³⁴-⁹⁺⁻]*[ⁿᵏᵗ][⁰¹²³⁴-⁹⁺⁻]*", lambda raised: f"^({raised[0].translate(FULL_SIZE)})", text)
    powers: dict[str, Exponential] = {}
    position = 0
    while mark := re.compile(r" ?(?:\^|\*\*) ?").search(text, position):
        bare = re.compile(rf"-?{letter}(?![A-Za-z0-9_])").match(text, position := mark.end())
        end = bare.end() if bare else operand_end(text, position)
        if not _word(letter).search(written := text[position:end]) or "=" in written:
            continue
        start, exponent = operand_start(text, mark.start()), field_element(scalar(written))
        offset = exponent.subs({letter: 0}) if isinstance(exponent, RationalFunction) else scalar(exponent)
        slope = scalar((exponent - field_element(offset)) / RationalFunction.symbol(letter))
        if not all(isinstance(x, Fraction) and x.denominator == 1 and abs(x) <= MAX_SLOPE for x in (slope, offset)):
            raise ClaimError(f"an exponent is such as {letter}, 2{letter} or {letter} - 1, and not {quoted(written)}.")
        if text[:start].endswith(("^", "**", "√", "sqrt")) or text[end:].startswith(("^", "**")):
            raise ClaimError("put brackets round a power of a power, or of a root.")
        base = scalar(radicals.named(text[start : mark.start()]))
        if any(name == letter or name in powers for name in symbols_of(base)):
            raise ClaimError(f"{letter} may stand in the exponent of a power, or in its base, but not in both.")
        if len(powers) >= MAX_POWERS:
            raise LimitError(f"a formula has more than {MAX_POWERS} powers with {letter}, which is the limit.")
        name = f"exponential_{len(powers)}"
        powers[name] = Exponential(base, int(str(slope)), int(str(offset)))
        text, position = f"{text[:start]}({name}){text[end:]}", start
    return text, powers


def _split(clauses: Sequence[Clause], letter: str) -> tuple[list[Clause], EveryStep]:
    """Return the clauses without what they say of the letter, and what they say of it."""
    others, domain, claimed = [], [], []

    def bounds(text: str) -> Range:
        name, found = read_range(text)
        if name != letter:
            raise ClaimError(f"cannot read {quoted(text)} as a range of {letter}.")
        return found

    for clause in clauses:
        words = re.sub(r"(?i)\b(?:whole|integers?|natural)(?: numbers?)? ", "", clause.words.strip())
        if clause.kind == "SWEEP" or not _word(letter).search(re.sub(r"\{.*\}", "", words)):
            others.append(clause)
        elif clause.kind != "WHERE":
            claimed.append(bounds(words))
        else:
            every, alternatives = read_conditions(words)
            if len(alternatives) > 1:
                domain.append(bounds(words))
                continue
            rest = [part.text for part in alternatives[0] if letter not in part.sides]
            domain += [bounds(part.text) for part in alternatives[0] if letter in part.sides and part.signs]
            others += [clause._replace(words=("all " if every else "") + ", ".join(rest))] if rest else []
    if len(claimed) > 1:
        raise ClaimError("a claim takes one 'iff'.")
    only = any(clause.kind == "ONLY_IF" for clause in clauses)
    return others, EveryStep(letter, {}, Radicals(), tuple(domain), claimed[0] if claimed else None, only)


def in_steps(
    sentence: Sentence, answer: str | None, scope: Scope, read: Callable[[Sentence, str | None, Scope], Sequence[Claim]]
) -> Sequence[Claim] | None:
    """Read a claim whose index is a letter, by way of the ordinary reader; return None for any other claim."""
    if not has_letter_index(sentence, scope):
        return None
    body, letters = _marked(sentence, scope)
    if len(letters) > 1:
        raise ClaimError(f"a claim has one letter for its index, but this has {' and '.join(sorted(letters))}.")
    if any(abs(int(index) - MARK) < 200 for index in re.findall(r"_\{?([0-9]{4})\b", sentence.body)):
        raise ClaimError(f"beside a letter, an index cannot be near {MARK:,}.")
    (letter,) = letters
    clauses, steps = _split(sentence.clauses, letter)
    if "i" not in scope.symbols:
        steps.radicals.squares["i"] = Fraction(-1)
    text, powers = _with_powers(body if answer is None else f"{body}\n{answer}", letter, steps.radicals)
    body, _, given = steps.radicals.named(text).partition("\n")
    more = frozenset({letter, *powers, *steps.radicals.roots, *steps.radicals.squares})
    wide = _WithSteps(**{each.name: getattr(scope, each.name) for each in fields(Scope)}, more=more)
    for name in {name for power in powers.values() for name in symbols_of(power.base)} - more:
        scope.check_symbol(name)
    try:
        claims = read(sentence._replace(body=body, clauses=tuple(clauses)), None if answer is None else given, wide)
    except ExactMDPError as error:
        message = re.sub(r"(?<=[_'])(?:49|50)[0-9]{2}\b", letter, error.message)
        raise type(error)(re.sub(r"(?:, )?\(?\b(?:exponential|surd)_[0-9]+\)?", "…", message)) from None
    if any(claim.in_table for claim in claims):
        raise ClaimError(f"a formula in {letter} is claimed for one state at a time, as in V_{letter}(s) = ….")
    return [claim._replace(steps=steps._replace(powers=powers)) for claim in claims]
