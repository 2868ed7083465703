"""A teacher's solution as a sheet: its parts, what each may cite, and the file that students start from."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cache

from exactmdp.claims.grading.mark_files import points_counted
from exactmdp.errors import FormatError, quoted, suggestion
from exactmdp.formats.files.text import FilePath, file_name, read_text
from exactmdp.logic.checking.records import Proposition
from exactmdp.logic.checking.theory import Theory, Unchecked
from exactmdp.logic.language.syntax import SyntaxNode, line_of, parse
from exactmdp.logic.printing.proofs import cited_in
from exactmdp.theorems.homework.passages import Passage, split_passages
from exactmdp.theorems.homework.shortcuts import SPLIT_IT, Shortcuts, follows_at_once
from exactmdp.theorems.library import bundled, verdict_on

_ROUTINE_FILES = ("sums.proof", "model.proof")  # the lemmas on sums, maxima and norms


@dataclass(frozen=True, eq=False)
class SheetPart:
    """A result that is set. `granted` is what its own solution cites, with what the sheet allows by name."""

    entry: Unchecked
    passage: Passage
    points: Fraction
    granted: frozenset[Proposition]
    allowed: frozenset[Proposition]

    @property
    def name(self) -> str:
        return self.entry.statement.name


@cache
def routine_lemmas() -> frozenset[Proposition]:
    """The bundled results that an answer may cite unless the sheet forbids them."""
    statements = (entry.statement for entry in bundled().entries.values())
    return frozenset(s for s in statements if s.place.startswith(_ROUTINE_FILES) or s.cited_as == "substitution")


class ProofSheet:
    """A proof file whose results are the parts of a homework. It must itself be proved."""

    def __init__(self, path: FilePath) -> None:
        self.source, text = file_name(path), read_text(path)
        self.theory: Theory = bundled().extended(text, self.source)
        self.passages = split_passages(text)
        if not self.theory.latest:
            raise FormatError("there is no theorem, lemma or counterexample in this sheet.", self.source)
        for entry in self.theory.latest.values():
            if failure := verdict_on(self.theory, entry).failure:
                fault = f"the sheet's own {quoted(entry.statement.name)} is not accepted: {failure.reason}"
                raise FormatError(fault, failure.place)
        self.parts = {part.name: part for part in self._parts(parse(text, self.source))}
        self._gives: dict[tuple[Proposition, Proposition], bool] = {}
        proved = (part for part in self.parts.values() if not part.entry.against)
        self.shortcuts = {part.name: Shortcuts(self.theory, part.entry) for part in proved}
        for name, shortcuts in self.shortcuts.items():
            if leap := shortcuts.leap_in(self.theory.checker(shortcuts.statement)):
                fault = f"the checker can prove {quoted(name)} unasked, so the sheet's own proof must show the way."
                raise FormatError(f"{fault} {SPLIT_IT}", leap.place)

    def _cited_by(self, entry: Unchecked) -> set[Proposition]:
        sources = () if entry.against else cited_in(self.theory.proof(entry.statement), needless=True)
        return {source for source in sources if isinstance(source, Proposition)}

    def _parts(self, file: SyntaxNode) -> Iterator[SheetPart]:
        """A line of points, allow or forbid holds for the parts below it."""
        entries, by_name = self.theory.latest, {passage.name: passage for passage in self.passages}
        own = {entry.statement for entry in entries.values()}
        usual = routine_lemmas().union(*map(self._cited_by, entries.values())) - own
        points, said, waiting = Fraction(1), dict[Proposition, bool](), list[SyntaxNode]()
        results = iter(entries.values())
        for node in file.children:
            if node.data == "marking":
                waiting.append(node)
            elif node.data in ("theorem", "counterexample"):
                entry = next(results)
                for word, *rest in (line.children for line in waiting):
                    if word == "points":
                        points = Fraction(rest[0])
                    else:
                        said |= {self._named(entry, label): word == "allow" for label in rest if label != ","}
                waiting = []
                if entry.statement.name not in by_name:
                    raise FormatError("in a sheet, each result must begin on a line of its own.", entry.statement.place)
                forbidden = {statement for statement, is_allowed in said.items() if not is_allowed}
                granted = self._cited_by(entry).union(said) - forbidden
                allowed = usual.union(granted) - forbidden
                yield SheetPart(entry, by_name[entry.statement.name], points, frozenset(granted), allowed)
                usual |= {entry.statement}
        if waiting:
            raise FormatError(
                "no part follows this line. Put it above the parts that it is for.", self._place(waiting[0])
            )

    def _place(self, node: SyntaxNode) -> str:
        return f"{self.source}:{line_of(node)}"

    def _named(self, entry: Unchecked, label: SyntaxNode) -> Proposition:
        results = {name: each for name, each in entry.situation.labels.items() if isinstance(each, Proposition)}
        if (name := str(label)) not in results:
            hint = suggestion(name, results)
            raise FormatError(f"no earlier theorem or lemma is called {quoted(name)}.{hint}", self._place(label))
        return results[name]

    def objection(self, part: SheetPart, cited: Proposition) -> str:
        """Say why an answer to this part may not cite a result of the library or the sheet; or nothing if it may."""
        if cited in part.granted:
            return ""
        if cited is part.entry.statement or (cited in part.allowed and self._is_the_result(part, cited)):
            return "That is the result to be proved."
        return "" if cited in part.allowed else "The sheet does not allow that here."

    def barred(self, part: SheetPart | None) -> set[str]:
        """The routine lemmas that a part, or else a student's own lemma, may not use even without citing them."""
        return {
            label
            for each in ([part] if part else self.parts.values())
            for label, lemma in ({} if each.entry.against else each.entry.situation.routine).items()
            if isinstance(lemma, Proposition) and lemma in routine_lemmas() and self.objection(each, lemma)
        }

    def gives_away(self, part: SheetPart, lemma: Proposition) -> bool:
        """Tell whether a theorem that showed some limit to exist is the part itself, which no answer may lean on."""
        usual = part.granted.union(self.theory.checker(part.entry.statement).on_limits)
        return lemma not in usual and self._is_the_result(part, lemma)

    def _is_the_result(self, part: SheetPart, cited: Proposition) -> bool:
        """Tell whether the part is only an instance of this result. A routine lemma must also follow from the part."""
        statement = part.entry.statement
        if not self._follows(statement, cited) or self._follows(statement, None):
            return False
        return cited not in routine_lemmas() or self._follows(cited, statement)

    def _follows(self, statement: Proposition, cited: Proposition | None) -> bool:
        """Tell whether one step proves a statement, given its hypotheses and the `cited` result."""
        if (key := (statement, cited or statement)) not in self._gives:
            at = self.theory.entry(statement).situation
            at = replace(at, labels={**at.labels, "the-result": cited or statement}, routine={})
            self._gives[key] = follows_at_once(self.theory, statement, at, ["the-result"] if cited else [])
        return self._gives[key]

    def handout(self) -> str:
        """The sheet with its proofs left open, and without its ideas, examples and comments."""
        written = [
            _comment(
                "Write each proof between 'proof' and 'qed'. Leave the statements and definitions as they are. You may "
                "add lemmas and definitions of your own, and check your work with: exactmdp prove YOUR-FILE.proof"
            )
        ]
        for passage in self.passages:
            if passage.is_result:
                written.append(self._opened(self.parts[passage.name]))
            elif passage.keyword in ("define", "constant"):
                written.append(passage.question)
        return "\n\n".join(written) + "\n"

    def _opened(self, part: SheetPart) -> str:
        worth = f"{points_counted(part.points)}."
        if part.entry.against:
            space = (
                "  # Refute it: write 'discount γ', and a line 'row s, a, s′, probability, reward' for each outcome."
            )
            return f"{_comment(worth)}\n{part.passage.question}\n{space}"
        barred = sorted(each.name for each in routine_lemmas() - part.allowed)
        extra = sorted(each.name for each in part.allowed - routine_lemmas() if not self.objection(part, each))
        rule = "You may cite the definitions and the routine lemmas on sums, maxima and norms"
        rule += f", but not {', '.join(barred)}." if barred else "."
        rule += f" You may also cite: {', '.join(extra)}." if extra else ""
        if self.shortcuts[part.name].is_routine:
            rule += " The checker could do this part unasked, so take small steps and cite the lemmas that they use."
        return f"{_comment(f'{worth} {rule}')}\n{part.passage.question}\nproof\n\nqed"


def _comment(text: str) -> str:
    return textwrap.fill(text, 110, initial_indent="# ", subsequent_indent="# ", break_on_hyphens=False)


def proof_handout(sheet: FilePath) -> str:
    """Return the file that students start from: the statements of a teacher's solution, with the proofs left open."""
    return ProofSheet(sheet).handout()
