"""Claims files: claims one a line, among lines that name the model, set symbols and define policies."""

import os
import re
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace

from exactmdp.arithmetic.scalars import scalar
from exactmdp.arithmetic.symbols import DISCOUNT, shown_name
from exactmdp.claims.reading.clauses import is_symbol, option_line, read_range, read_setting, with_written_option
from exactmdp.claims.reading.lines import BULLET, KEY, KEYS, POLICY_KEY, FileLine, beside, uncommented
from exactmdp.claims.reading.notation import Conjunct, is_prose, read_conditions, read_sentence, scan_name, terminal
from exactmdp.claims.reading.parser import Given, claims_of, read_claims
from exactmdp.claims.reading.scope import Scope, option_named, policy_name
from exactmdp.claims.reading.tables import column_headings, opens_table, read_columns, table_rows
from exactmdp.claims.reading.tidying import unpunctuated
from exactmdp.claims.reading.titles import (
    has_words_for_number,
    is_title,
    may_be_title,
    may_change_verdict,
    mentions_setting,
)
from exactmdp.claims.statements import Claim, options_used, runs
from exactmdp.errors import ClaimError, ExactMDPError, LimitError, quoted, suggestion
from exactmdp.formats.by_state.layout import cells_of
from exactmdp.formats.files.text import FilePath
from exactmdp.model.brackets import split, unwrapped
from exactmdp.model.states import find_state
from exactmdp.topics.core.options import Holds, Option
from exactmdp.topics.core.runs import NamedPolicy

MAX_CLAIMS = 1_000_000
_ANY_KEY = re.compile(r"([^\W\d]{3,}) ?:")
_NUMBER_FIRST = re.compile(r"(?:[0-9]+(?:\.[0-9]+)*|\([0-9]+\.[0-9]+\)|\[[0-9.]+\]) ")
_POINT_LAST = re.compile(r"(?<![\w.])[0-9]+\.[,;]?$")


def _statement(text: str) -> str:
    """Return a line without its bullet, comment or quotes. Two cells are joined into one claim."""
    if column_headings(text):
        return text
    text = BULLET.sub("", uncommented(text))
    if len(cells := [cell.strip() for cell in text.split("\t") if cell.strip()]) == 2:
        relation = terminal("RELATION")
        has_sign = re.search(rf"(?:{relation.pattern}|:)$", cells[0]) or relation.match(cells[1])
        joint = " " if has_sign else " = "
        is_pair = re.search("[=:]", cells[0]) is None or joint == " "
        text = joint.join(cells) if is_pair and not is_prose(" ".join(cells)) else text
    text = " ".join(text.split())
    return text[1:-1] if re.fullmatch(r'"[^"]*"', text) else text


def _parts(text: str) -> list[Conjunct]:
    """Return the conditions that hold together. Alternatives are one part, which sets nothing."""
    every, alternatives = read_conditions(text)
    return [Conjunct(text, (text,))] if every or len(alternatives) > 1 else alternatives[0]


class Reader:
    """Reads lines in order. A setting or a policy holds from its line on. `fixed` symbols may not be set otherwise."""

    def __init__(self, scope: Scope, fixed: Mapping[str, str] | None = None) -> None:
        self.scope, self.fixed = scope, fixed or {}
        self.folder = ""  # where the files that the lines name are
        self.claims: list[Claim] = []
        self.titles: list[str] = []
        self.inputs: list[FilePath] = []  # what may be the names of files that were read
        self.notes: list[str] = []  # on doubtful titles, and on the settings that no claim used
        self.waiting: dict[str, FileLine] = {}  # the lines that set options which no claim has used yet, by their words
        self._trailing: FileLine | None = None  # the first setting since the last claim

    def read_file(self, lines: Sequence[FileLine]) -> None:
        """Read the lines of a claims file, which may begin with a title and end with a setting."""
        self.scope = replace(self.scope, in_file=True)
        self.read(lines, titled=True)
        self.finish()
        self.scope = replace(self.scope, in_file=False)

    def read(self, lines: Sequence[FileLine], titled: bool = False) -> None:
        """Read claims. If `titled`, words above everything else are a title."""
        unread, first_claim = deque(lines), len(self.claims)
        titles: dict[FileLine, bool] = {}  # whether each resembles a claim or a setting
        options: dict[FileLine, str] = {}  # such as "Plan: compare them", which is a title unless a claim uses it
        is_list = sum(bool(re.match(r"- [^\W\d]|claims ?:", line.text)) for line in lines) > 1
        while unread:
            line = unread.popleft()
            if not (text := _statement(line.text)):
                continue
            statement = FileLine(text, line.place, line.raw)
            try:
                if line.text.startswith("- ") and not is_list and text == uncommented(line.text)[2:]:
                    raise ClaimError("the first sign may be a minus or a bullet. Leave out the space, or the sign.")
                if not titled:
                    self._read_statement(statement, unread)
                    continue
                words, heading = uncommented(line.text), " ".join(uncommented(line.raw).split())
                if (is_plain := is_title(words, self.scope)) or not self._read_unless_title(statement, words, unread):
                    titles[statement] = not is_plain
                    self.titles.append(heading)
                    continue
                if statement in self.waiting.values() and may_be_title(words, self.scope):
                    options[statement] = heading
                    self.titles.append(heading)
                titled = len(self.claims) == first_claim and self._may_precede_title(text)
            except ExactMDPError as error:
                is_relation = terminal("RELATION").search(text)
                if titled and error.place is None and not (":" in text or "\t" in line.text or is_relation):
                    error.message += " If this is a title, start it with #."
                raise error.at(line.place or "") from None
        for used in options.keys() - self.waiting.values():
            self.titles.remove(options[used])
        for title, is_doubtful in titles.items():
            self._check_title(title, is_doubtful, self.claims[first_claim:])

    def _read_statement(self, line: FileLine, unread: deque[FileLine]) -> None:
        """Read a line, and take the rows of its table off the `unread` lines."""
        rows = list(table_rows(unread, self.scope)) if opens_table(line.text) else []
        scope, count = self.scope, len(self.claims)
        self._take(line, rows)
        if len(self.claims) > MAX_CLAIMS:
            raise LimitError(f"there are more than {MAX_CLAIMS:,} claims, which is the limit.", line.place)
        self._follow_settings(line, scope, self.claims[count:])

    def _read_unless_title(self, line: FileLine, words: str, unread: deque[FileLine]) -> bool:
        """Read a line at the top of a file. Return False if it turns out to be a title, as "Advantage2" does."""
        if not may_be_title(words, self.scope):
            self._read_statement(line, unread)
            return True
        if has_words_for_number(words, self.scope):
            return False
        below = list(unread)
        try:
            self._read_statement(line, unread)
        except ExactMDPError:
            rows = below[: len(below) - len(unread)]
            if any(find_state(self.scope.mdp, cell) is not None for row in rows for cell in cells_of(row.text)[:1]):
                raise  # it heads a table with a mistake in it
            unread.extendleft(reversed(rows))
            return False
        return True

    def _check_title(self, title: FileLine, is_doubtful: bool, claims: Sequence[Claim]) -> None:
        """Refuse a title that would change a verdict, and name one that may have been meant as more."""
        mend = "Start a title with 'title:', and write a setting as in 'discount: 0.9'."
        if may_change_verdict(title.text, claims, self.scope):
            said = f"{quoted(title.text)} may be a title, or a setting that the claims lack."
            raise ClaimError(f"{said} {mend}", title.place)
        if is_doubtful or mentions_setting(title.text):
            said = f"{quoted(title.text)} was taken as a title, so it sets and claims nothing."
            self.notes.append(f"{title.place}: {said} {mend}")

    def _may_precede_title(self, text: str) -> bool:
        # Stored files have "Discount factor: …" and "Plan: …" among their titles.
        if key := KEY.fullmatch(text):
            return key[1].lower() in ("title", "model") or bool(re.match(r"(?i)discount(?! ?[:=])", text))
        return option_line(text, self.scope) is not None

    def _follow_settings(self, line: FileLine, before: Scope, claims: Sequence[Claim]) -> None:
        """Keep track of which settings are still unused, after a line that made `claims` or changed the scope."""
        if claims:
            self._trailing = None
            if self.waiting:
                used = options_used(run for claim in claims for run in runs(claim.statement))
                self.waiting = {word: line for word, line in self.waiting.items() if word not in used}
        elif self.scope is not before and self.scope.policies is before.policies:
            self._trailing = self._trailing or line
            options = self.scope.options
            for word in {*before.options, *options}:
                if options.get(word) != before.options.get(word):
                    if replaced := self.waiting.pop(word, None):
                        self._note_unused(replaced)
                    if word in options and options[word] is not False:
                        self.waiting[word] = line

    def _note_unused(self, line: FileLine) -> None:
        note = f"{line.place + ': ' if line.place else ''}no claim after {quoted(line.text)} uses it."
        if note not in self.notes:
            self.notes.append(note)

    def finish(self) -> None:
        """Note the settings that no claim has used. Outside a file, one after the last claim is likely meant for it."""
        if self._trailing and self.claims and not self.scope.in_file:
            raise ClaimError(
                f"no claim follows {quoted(self._trailing.text)}. A setting holds from its line on, so put it first.",
                self._trailing.place,
            )
        for line in filter(None, [*self.waiting.values(), self._trailing]):
            self._note_unused(line)
        self.waiting, self._trailing = {}, None

    def _take(self, line: FileLine, rows: list[FileLine]) -> None:
        text, body = line.text, "\n".join(row.text for row in rows)
        if headings := column_headings(text):
            self.claims += read_columns(headings, rows, self.scope, "\t" in text)
        elif key := KEY.fullmatch(text):
            if key[1].lower() == "title":
                self.titles.append(line.raw[key.start(2) :].strip() or body)
            self.set(key[1].lower(), (key[2] or body).strip())
        elif policy := POLICY_KEY.match(text):
            name = policy["name"] or policy["first"] or "pi"
            self.define(name, f"{text[policy.end() :]}\n{body}".strip())
        elif (symbol := re.match(r"(\w+) ?[:=] ?[^[{]*$", text)) and is_symbol(symbol[1], self.scope):
            self.set("set", re.sub(r"^(\w+) ?:", r"\1 =", text))
        elif setting := option_line(text, self.scope):
            self._set_option(setting[0], f"{setting[1]}\n{body}".strip())
        elif (key := _ANY_KEY.match(text)) and not (scan_name(text) or terminal("BREAKPOINT").match(text)):
            keys = ", ".join(KEYS[:-1])
            hint = suggestion(key[1], KEYS) or f" The keys are {keys}, policy, and options such as start."
            raise ClaimError(f"{quoted(key[1])} is not a key.{hint}")
        elif (number := _NUMBER_FIRST.match(text)) and scan_name(text, number.end()):
            raise ClaimError(
                f"{number[0]}may be a factor or a question's number. Write * after a factor, and start no claim with "
                "a bare number."
            )
        elif rows:
            head, *opened = split(r"(?<![<>!])[:=≈~]+ ?(?=[\[{]|$)", text, keep=True)
            table = Given("".join(opened[1:]) + "\n" + body, "≈" if opened and {*"≈~"} & {*opened[0]} else "=")
            shown = f"{head} {table.sign} {' / '.join(filter(None, map(str.strip, table.text.splitlines())))}"
            places = [line.place, *(row.place for row in rows)]
            self.claims += claims_of(read_sentence(unpunctuated(head)), shown, self.scope, table, places)
        else:
            claims = read_claims(text, self.scope, line.place)
            if not claims[0].in_table and _POINT_LAST.search(text[-200:]):
                claims = [claims[0]._replace(without_stop=read_claims(text.rstrip(".,;"), self.scope)[0])]
            self.claims += claims

    def define(self, name: str, policy: object) -> None:
        """Name a policy, which is text, the name of a file, or anything that `evaluate` takes."""
        name = policy_name(name)
        if not re.fullmatch(r"[^\W\d]\w*'*", name):
            raise ClaimError(f"a policy's name is a word, such as lazy or pi_0, not {quoted(name)}.")
        if name in self.scope.policies:
            raise ClaimError(f"the policy {quoted(name)} is defined twice.")
        if isinstance(policy, str | os.PathLike):
            from exactmdp.formats.by_state.sources import load_policy

            given = beside(self.folder, policy) if isinstance(policy, str) else policy
            self.inputs.append(given)
            made = NamedPolicy(name, load_policy(self.scope.mdp, given))
        else:
            made = self.scope.made(name, policy)
        self.scope = replace(self.scope, policies=self.scope.policies | {name: made})

    def set(self, key: str, text: str) -> None:
        """Take one of the `KEYS`."""
        scope = self.scope
        if not text and key != "claims":
            raise ClaimError(f"{key} needs a value.")
        if key == "discount":
            self._set_symbols([Conjunct(f"{DISCOUNT} = {text}", (DISCOUNT, text), ("=",))])
        elif key in ("set", "parameters"):
            self._set_symbols(_parts(re.sub(r"(?<=\w) ?:", " =", unwrapped(text, "{")).replace("\n", "; ")))
        elif key == "assume" and len(parts := _parts(text)) == 1 and read_setting(parts[0]):
            self._set_symbols(parts)
        elif key == "assume":
            name, bounds = read_range(text)
            scope.check_symbol(name)
            self.scope = replace(scope, assumed=(*(old for old in scope.assumed if old[0] != name), (name, bounds)))
        elif key == "sweeps":
            if not re.fullmatch(r"in[- ]?place|synchronous", text, re.IGNORECASE):
                raise ClaimError(f"sweeps are 'in place' or 'synchronous', not {quoted(text)}.")
            self.scope = scope.with_option("in-place", text[0] in "iI")
        elif key in ("order", "horizon", "initial", "final"):
            if (option := option_named(key, scope.mdp)) is None:
                raise ClaimError(f"{key} has no meaning here.")
            self._set_option(option, text)
        elif key == "claims" and text:
            raise ClaimError("write each claim on a line of its own.")

    def _set_option(self, option: Option, text: str) -> None:
        if not text:
            raise ClaimError(f"{option.word} needs a value.")
        if option.holds in (Holds.VALUES, Holds.START, Holds.TEXT):  # these may be in a file
            self.inputs.append(text := beside(self.folder, text))
        self.scope = with_written_option(self.scope, option, text)

    def _set_symbols(self, parts: list[Conjunct]) -> None:
        settings = {}
        for part in parts:
            if not (setting := read_setting(part)):
                mend = "Give a symbol a rational value, as in 'set r = -1/25'."
                raise ClaimError(f"cannot read {quoted(part.text)}. {mend}")
            name, value = setting
            if name != DISCOUNT:
                self.scope.check_symbol(name)
            if name in self.fixed and scalar(self.fixed[name]) != value:
                raise ClaimError(f"this gives {shown_name(name)} another value than the command line does.")
            settings[name] = value
        self.scope = self.scope.with_settings(settings)
