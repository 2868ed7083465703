"""The parts of a claim as claims.lark finds them, before anything is looked up in the model."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import pairwise
from typing import NamedTuple

from lark import Lark, Token, Transformer, Tree, UnexpectedInput

from exactmdp.arithmetic.symbols import DISCOUNT, canonical_name
from exactmdp.claims.reading.names import Written, quantity_spelled
from exactmdp.errors import ClaimError, quoted
from exactmdp.model.brackets import closing

_SIGNS = {"<=": "≤", "=<": "≤", ">=": "≥", "!=": "≠", "/=": "≠", "==": "=", ":": "=", "is": "=", "are": "="}
_OPENING = re.compile(r"[([{]")
_INDEX_NEXT = re.compile(r"_\{?[0-9]|[₀-₉]")
_BRACKET_NEXT = re.compile(r"(?:\*|_?\{?[0-9₀-₉]+\}?)?\(")  # perhaps after a star or an index
NUMERAL = re.compile(r"[-+./0-9]+")
_PLAIN = re.compile(rf"(?P<head>[\w*^]*\([\w,]+\)) = (?P<figure>{NUMERAL.pattern})")  # most claims: V*(1,3) = 0.5
_WORD = re.compile(r"(?<![^\W\d])[^\W\d_][a-zA-Z]*")


class Clause(NamedTuple):
    kind: str  # IFF, ONLY_IF, SWEEP, AFTER or WHERE
    keyword: str
    words: str


class Sentence(NamedTuple):
    """A statement, which is the `body`, and the clauses after it. `tail` is their text."""

    body: str
    clauses: tuple[Clause, ...] = ()
    tail: str = ""
    before_iff: str | None = None  # if the text ends in "iff", as a question that asks for a range does


class Sides(NamedTuple):
    """Sides with signs between them, each one of = ≈ ≠ < ≤ > ≥."""

    text: str
    sides: tuple[str, ...]
    signs: tuple[str, ...] = ()


class Prose(NamedTuple):
    """`subject` is optimal, at a `state` or everywhere. `only` holds words such as "the only"."""

    subject: str
    denied: bool
    only: str | None
    state: str | None


class Points(NamedTuple):
    """A claim of one breakpoint, or if `complete` of all. A question has no `sign`."""

    complete: bool
    symbol: str | None
    sign: str | None
    ends: str


class Conjunct(NamedTuple):
    """One condition of a clause. An interval has the one sign ∈. `joint` is the "and" or comma before it."""

    text: str
    sides: tuple[str, ...]
    signs: tuple[str, ...] = ()
    horizon: str | None = None
    joint: str = ""


class Alternatives(NamedTuple):
    """All the parts of any one alternative hold. `every` marks "for all"."""

    every: bool
    alternatives: list[list[Conjunct]]


def plain_sign(written: str) -> str:
    """Return the one of = ≈ ≠ < ≤ > ≥ that a sign or a verb stands for."""
    sign = written.strip().lower()
    return "≈" if "~" in sign or "≈" in sign or sign.startswith("is ") else _SIGNS.get(sign, sign)


def _inside(group: str) -> str:
    """Return what the brackets of a group or a mark enclose."""
    return group.lstrip(" _^")[1:-1].strip()


class _Parts(Transformer[Token, object]):
    """Turns each rule of the grammar into data. A method's argument holds what the rule matched, or None for a gap."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self._text = text

    def __default_token__(self, token: Token) -> Token:
        """Put back the digits, and what stood in brackets."""
        return Token(token.type, self._text[token.start_pos : token.end_pos])

    def words(self, tokens: list[str | None]) -> str:
        return "".join(filter(None, tokens))

    side = end = words

    def clause(self, parts: tuple[Token, str]) -> Clause:
        return Clause(parts[0].type, str(parts[0]), parts[1])

    def sentence(self, parts: tuple[str, *tuple[Clause, ...]]) -> Sentence:
        body, *clauses = parts
        is_open = clauses and clauses[-1].kind == "IFF" and not clauses[-1].words
        before_iff = self._text.removesuffix(clauses[-1].keyword) if is_open else None
        while clauses and not _is_clause(clauses[0]):
            _, keyword, words = clauses.pop(0)
            body += keyword + words
        return Sentence(body.strip(), tuple(clauses), self._text[len(body) :], before_iff)

    def chain(self, parts: list[str]) -> Sides:
        return Sides("".join(parts), tuple(map(str.strip, parts[::2])), tuple(map(plain_sign, parts[1::2])))

    def prose(self, parts: tuple[Sides, Token, Token | None, Token | None, Token | None]) -> Prose:
        subject, _, denial, article, place = parts
        only = article.strip() if article and article.type == "ONLY" else None
        return Prose(subject.text, bool(denial), only, place and re.sub(r"(?i)^ \w+ (state (?=.))?", "", place))

    def breakpoints(self, parts: tuple[Token, Token | None, Token | None, Token | None]) -> Points | None:
        word, symbol, verb, ends = parts
        if ends and not verb:
            return None
        named = symbol and (_inside(symbol) if symbol.type == "GROUP" else symbol.split()[-1])
        return Points(word[-1] in "sS", named, verb and plain_sign(verb), (ends or "").strip())

    def name(self, parts: list[Token | None]) -> Written:
        marks, (first, second, gives, rest) = [*filter(None, parts[:-4])], parts[-4:]
        star, indices, policies = False, [], []
        for mark in marks:
            word = _inside(mark) if mark[1:2] in ("{", "(") else re.sub("^[_^]", "", mark)
            if mark.type == "STAR" or re.fullmatch(r"∞|\*|(?:π|pi)[_^]?\{?\*\}?", word):
                star = True
            elif index := re.fullmatch(r"\(?([0-9₀-₉]+)\)?", word):
                # V^2 may be about an action that is called 2, unlike V^(2), so its ^ is kept.
                indices.append(f"^{index[1]}" if mark[0] == "^" and "(" not in mark else index[1])
            else:
                policies.append(word if mark.type == "POLICY" else mark[1] + word + mark[-1])
        groups = [group for group in (first, second) if group]
        arguments = ", ".join(map(_inside, groups)) if groups else None
        length = sum(map(len, marks + groups))
        return Written(
            "", star, indices, policies, arguments, length, gives and plain_sign(gives), (rest or "").strip()
        )

    def condition(self, parts: list[str]) -> Conjunct:
        text = "".join(parts).strip()
        if isinstance(parts[0], Token):
            return Conjunct(text, (text,), horizon=re.sub("[^0-9]", "", text))
        signs = ("∈" if isinstance(sign, Token) and sign.type == "IN" else plain_sign(sign) for sign in parts[1::2])
        return Conjunct(text, tuple(map(str.strip, parts[::2])), tuple(signs))

    def conjunction(self, parts: list[Conjunct | Token]) -> list[Conjunct]:
        return [part._replace(joint=str(joint)) for joint, part in pairwise(["", *parts]) if isinstance(part, Conjunct)]

    def conditions(self, parts: tuple[Token | None, *tuple[list[Conjunct], ...]]) -> Alternatives:
        return Alternatives(bool(parts[0]), [*parts[1:]])


def _is_clause(clause: Clause) -> bool:
    """Tell whether a keyword ends the statement. In ``optimal at s``, "at" does not."""
    words = clause.words.strip()
    if clause.kind == "AFTER" or (clause.kind == "SWEEP" and not words):
        return True
    has_relation = re.search("[<>=≤≥≠≈∈]| in [([]", words)
    return bool(has_relation or terminal("EVERY").match(words) or terminal("HORIZON").match(words))


@cache
def _grammar() -> Lark:
    starts = ["sentence", "statement", "chain", "name", "conditions"]
    return Lark.open("claims.lark", rel_to=__file__, parser="lalr", start=starts)


@cache
def terminal(name: str) -> re.Pattern[str]:
    """Return the pattern of one of the grammar's words or signs."""
    return re.compile(_grammar().get_terminal(name).pattern.to_regexp())


def _dotted(text: str) -> str:
    """Replace all that brackets enclose by dots. Any bracket closes any other, as in ``[0, 1)``."""
    pieces, end = [], 0
    while bracket := _OPENING.search(text, end):
        inner_end = (closing(text, bracket.start()) or len(text) + 1) - 1
        pieces += [text[end : bracket.end()], "·" * (inner_end - bracket.end())]
        end = inner_end
    return "".join(pieces) + text[end:]


@lru_cache(maxsize=256)  # a line is looked at several times, and students' answers repeat
def _parsed(rule: str, text: str) -> object:
    """Return the data of a rule, or None if the text does not follow it."""
    tree = _tree(rule, re.sub("[1-9]", "0", _dotted(text)))
    return None if tree is None else _Parts(text).transform(tree)


@lru_cache(maxsize=256)
def _tree(rule: str, shape: str) -> Tree[Token] | None:
    """Parse the shape of a text. The grammar treats all digits alike, so most claims of a file share one tree."""
    try:
        return _grammar().parse(shape, start=rule)
    except UnexpectedInput:
        return None


def is_plain_claim(text: str) -> bool:
    return _PLAIN.fullmatch(text) is not None


def read_sentence(text: str) -> Sentence:
    if not re.search(" [^-+=≈0-9]", text):  # as in most claims; every keyword follows a space
        return Sentence(text.strip())
    sentence = _parsed("sentence", text)
    assert isinstance(sentence, Sentence), "any text is a sentence"
    return sentence


def read_statement(text: str) -> Sides | Prose | Points:
    """Read the body of a sentence. Text that follows no rule is a chain with one side.

    >>> read_statement("left is not optimal at (1,3)")
    Prose(subject='left', denied=True, only=None, state='(1,3)')
    """
    if (plain := _PLAIN.fullmatch(text)) and not terminal("BREAKPOINT").match(text):
        return Sides(text, (plain["head"], plain["figure"]), ("=",))
    return found if isinstance(found := _parsed("statement", text), Sides | Prose | Points) else Sides(text, (text,))


def read_chain(text: str) -> Sides:
    if NUMERAL.fullmatch(text):  # most answers are one number
        return Sides(text, (text,))
    return found if isinstance(found := _parsed("chain", text), Sides) else Sides(text, (text,))


def read_conditions(text: str) -> Alternatives:
    if not isinstance(conditions := _parsed("conditions", text), Alternatives):
        raise unreadable_condition(text)
    return conditions


def unreadable_condition(text: str) -> ClaimError:
    return ClaimError(f"cannot read the condition {quoted(text)}. Write one such as γ > 1/2 or 0 ≤ r < 1.")


def _spelling(text: str, start: int) -> str | None:
    """Return the word of a quantity that begins at `start`. "pi" and "star" may be joined to it, as in ``Vpi``."""
    if not (word := _WORD.match(text, start)):
        return None
    stems = [word[0][: mark.start()] for mark in re.finditer("(?<=.)(?:pi|star)", word[0][:40])]
    for spelling in word[0], *stems:
        quantity = quantity_spelled(spelling.lower())
        if quantity and quantity.only_before_index and not _INDEX_NEXT.match(text, start + len(spelling)):
            continue
        if quantity and quantity.only_with_marks and not re.match(r"[(\[^_*₀-₉]", text[start + len(spelling) :][:1]):
            continue
        if quantity and (not quantity.only_before_brackets or _BRACKET_NEXT.match(text, start + len(spelling))):
            return spelling
    return None


def _after_spelling(text: str) -> Written:
    """Read what follows a quantity's word. A plain claim shares the work with its left side, which is read next."""
    plain = _PLAIN.fullmatch(text)
    if plain and isinstance(head := _parsed("name", plain["head"]), Written) and not head.rest:
        return head._replace(sign="=", rest=plain["figure"])
    name = _parsed("name", text)
    assert isinstance(name, Written), "any text may follow a name"
    return name


def scan_name(text: str, start: int = 0) -> Written | None:
    """Read the name that begins at `start`, if one does, and what follows it."""
    if not (spelling := _spelling(text, start)):
        return None
    name = _after_spelling(text[start + len(spelling) :])
    if name.arguments is None and not name.sign and name.rest.startswith(("(", "[", "^{", "_{")):
        opened = "brace" if name.rest[0] in "^_" else "bracket"
        raise ClaimError(f"a {opened} in {quoted(text[start:])} is never closed.")
    return name._replace(spelling=spelling.lower(), end=start + len(spelling) + name.end)


def sole_name(text: str) -> Written | None:
    """Return the name that is the whole text, if it is one."""
    name = scan_name(text)
    return name if name and name.end == len(text) else None


def name_starts(text: str, start: int = 0) -> Iterator[int]:
    """Yield each position at which a name may begin."""
    return (word.start() for word in _WORD.finditer(text, start) if _spelling(text, word.start()))


def names_in(text: str) -> list[tuple[int, Written]]:
    """Return the names in a text, each with its start. One that stands in another's brackets is left out."""
    names: list[tuple[int, Written]] = []
    for start in name_starts(text):
        if (not names or start >= names[-1][1].end) and (name := scan_name(text, start)):
            names.append((start, name))
    return names


def symbol_named(text: str) -> str:
    return DISCOUNT if text.lower() == "discount" else canonical_name(text)


def is_prose(text: str) -> bool:
    return bool(terminal("BE").search(text)) and isinstance(read_statement(read_sentence(text).body), Prose)
