"""The names of quantities as books write them: ``V*(s)``, ``v_*(s)``, ``q_π(s, a)``, ``U_2(3,3)``, ``π*(s)``."""

import re

from exactmdp.arithmetic.symbols import DISCOUNT, canonical_name
from exactmdp.claims.reading.names import LETTERS, Written
from exactmdp.errors import ClaimError, quoted
from exactmdp.model.brackets import closing

LETTER = re.compile(rf"(?<![^\W\d])(?:{'|'.join(sorted(LETTERS, key=len, reverse=True))})(?=pi|star|[^a-z]|$)", re.I)
_MARK = re.compile(
    r"(?P<star>[_^]\*|[_^]\{\*\}| ?\*(?! ?[^\W_]| ?\.)|[_^]?star(?![a-z])|[_^]opt(?:imal)?(?![a-z])|[_^]\{?∞\}?)"
    r"|[_^](?P<braced>(?=\{))|[_^]\((?P<round>[0-9]+)\)(?=\()|[_^]?(?P<index>[0-9₀-₉]+)"
    r"|(?:[_^]|(?=π|pi))(?P<word>\w+(?:(?<=_)\{[0-9]+\})?['′]*)"
)


def scan_name(text: str, start: int = 0) -> Written | None:
    """Find the extent of the name that begins at `start`, if one does."""
    if not (head := LETTER.match(text, start)) or head[0].lower() not in LETTERS:
        return None
    star, indices, words, end = False, [], [], head.end()
    while mark := _MARK.match(text, end):
        end = mark.end()
        word = mark["word"] or mark["index"] or mark["round"]
        if mark["braced"] is not None:
            if not (after := closing(text, end)):
                raise ClaimError(f"a brace in {quoted(text[start:])} is never closed.")
            word, end = text[end + 1 : after - 1].strip(), after
        if word is None or re.fullmatch(r"(?:π|pi)[_^]?\{?\*\}?", word):
            star = True
        elif index := re.fullmatch(r"\(?([0-9₀-₉]+)\)?", word):
            indices.append("^" * (mark[0][0] == "^" and "(" not in mark[0] + word) + index[1])
        else:
            words.append(word if mark["braced"] is None else f"{{{word}}}")
    groups: list[str] = []
    while len(groups) < 2 and (bracket := re.compile(r"\[" if groups else r" ?[([]").match(text, end)):
        if not (after := closing(text, bracket.end() - 1)):
            raise ClaimError(f"a bracket in {quoted(text[start:])} is never closed.")
        groups.append(text[bracket.end() : after - 1].strip())
        end = after
    return Written(LETTERS[head[0].lower()], star, indices, words, ", ".join(groups) if groups else None, end)


def symbol_named(text: str) -> str:
    return DISCOUNT if text.lower() == "discount" else canonical_name(text)
