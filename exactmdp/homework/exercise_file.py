"""The exercise file, in YAML or JSON."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from itertools import islice

from exactmdp.arithmetic.scalars import scalar
from exactmdp.arithmetic.symbols import DISCOUNT, shown_name
from exactmdp.claims.check import as_model, new_reader
from exactmdp.claims.grading.questions import Question
from exactmdp.claims.judging.precision import BY_DIGITS, Standard
from exactmdp.claims.reading.files import Reader
from exactmdp.claims.reading.lines import text_lines
from exactmdp.claims.reading.notation import symbol_named
from exactmdp.claims.reading.scope import Scope
from exactmdp.claims.statements import Claim, options_used, runs
from exactmdp.errors import ExactMDPError, FormatError, LimitError, quoted, suggestion
from exactmdp.formats.files.text import FilePath, file_name, placed, read_text
from exactmdp.formats.files.yaml_tree import Node, parse_tree
from exactmdp.formats.models.model_file import read_model
from exactmdp.homework.candidates import Candidates
from exactmdp.homework.exercise import Exercise, Problem, Tidiness, filled
from exactmdp.homework.vetting import USUAL_SLIPS
from exactmdp.model.hidden.pomdp import POMDP
from exactmdp.model.mdp import MDP
from exactmdp.topics.core.oracle import Oracle, Settings

VERSION = 1
MAX_QUESTIONS, MAX_SYMBOLS, MAX_VALUES = 200, 30, 10_000
_MOST_INVALID = 2000  # candidates that are tried for one that makes a valid model

_MARKING = ("digits", "places", "tolerance", "follow_through")
_KEYS = ("format", "exercise", "story", "model", "episodes", "discount", "policies", "settings", "vary", "require")
_KEYS_AFTER = ("tidy", "allow", "show", *_MARKING, "questions")
_SYNONYMS = {"title": "exercise", "version": "format", "gamma": "discount", "γ": "discount", "conditions": "require"}
_OF_THE_LOG = ("terminal", "states", "actions", "fields")
_OF_THE_METHOD = (
    "method",
    "step_size",
    "initial",
    "n",
    "lambda",
    "traces",
    "epsilon",
    "offline",
    "features",
    "weights",
)
_ALPHA = {"alpha": "step_size", "α": "step_size", "λ": "lambda", "ε": "epsilon"}
_QUESTION_SYNONYMS = {"marks": "points", "decimals": "places"}
_FORMS = ("table", "grid", "graph")
_IN_WORDS = re.compile(
    r"(?:what|which|when|how|find|compute|calculate|give|for (?:which|what)|(?:the )?(?:best|optimal) action) ", re.I
)
_ASK_A_QUANTITY = (
    "Ask for a quantity, such as V*(s), Q*(s, a) or pi*(s), or for a range, as in 'a is optimal at s iff'. "
    "Your own wording goes under 'text'."
)


def _rational(node: Node, text: str | None = None) -> Fraction:
    with placed(lambda: node.place):
        value = scalar(node.text("a number") if text is None else text)
    if not isinstance(value, Fraction):
        raise node.expected("a number")
    return value


def _whole(node: Node, least: int = 0) -> int:
    if (value := _rational(node)).denominator != 1 or value < least:
        raise node.expected(f"a whole number from {least} up")
    return int(value)


def _words(node: Node, known: tuple[str, ...]) -> tuple[str, ...]:
    words = []
    for entry in node.one_or_more():
        for word in re.split(r"[, ]+", entry.text("a word").strip().lower()):
            if word not in known:
                hint = suggestion(word, known) or f" The first choices are {', '.join(known[:4])}."
                raise entry.error(f"{quoted(word)} is not known here.{hint}")
            words.append(word)
    return tuple(words)


def _steps(node: Node, first: Fraction, last: Fraction, step: Fraction) -> list[Fraction]:
    if step <= 0 or last < first or (last - first) % step:
        raise node.error("the steps must lead up from the first value to the last, as in {from: 0, to: 1, step: 1/4}.")
    if (count := (last - first) // step + 1) > MAX_VALUES:
        raise LimitError(f"a symbol has more than {MAX_VALUES:,} values, which is the limit.", node.place)
    return [first + k * step for k in range(count)]


def _values(node: Node) -> list[Fraction]:
    """Read ``[4, 6, 8]``, ``1..10``, or ``{from: 0, to: 1, step: 1/4}``."""
    if isinstance(node.value, dict):
        ends = node.fields(("from", "to", "step"), ("from", "to"), {"by": "step"})
        step = _rational(ends["step"]) if "step" in ends else Fraction(1)
        return _steps(node, _rational(ends["from"]), _rational(ends["to"]), step)
    values = []
    for entry in node.one_or_more():
        text = entry.text("a list of numbers")
        if span := re.fullmatch(r"(-?[0-9]+) ?\.\. ?(-?[0-9]+)", text):
            values += _steps(entry, _rational(entry, span[1]), _rational(entry, span[2]), Fraction(1))
        elif span := re.fullmatch(r"([-0-9./]+?) ?\.\. ?([-0-9./]+)", text):
            raise entry.error(f"'..' counts in whole numbers. Write {{from: {span[1]}, to: {span[2]}, step: …}}.")
        else:
            values += [_rational(entry, part) for part in text.split(", ")]
        if len(values) > MAX_VALUES:
            raise LimitError(f"a symbol has more than {MAX_VALUES:,} values, which is the limit.", node.place)
    if not values or len(set(values)) < len(values):
        raise node.error("list at least one value, and each only once. Write a decimal with a point.")
    return values


def _candidates(node: Node | None, scope: Scope) -> Candidates:
    values: dict[str, list[Fraction]] = {}
    for key, entry in node.mapping("the values of each symbol, as in {R: [4, 6, 8]}").items() if node else ():
        with placed(lambda: entry.place):  # noqa: B023  (called within this round)
            if (name := symbol_named(key)) != DISCOUNT:
                scope.check_symbol(name)
        if name in values or name in dict(scope.settings):
            raise entry.error(f"{shown_name(name)} is given values twice.")
        values[name] = _values(entry)
        if len(values) > MAX_SYMBOLS:
            raise LimitError(f"more than {MAX_SYMBOLS} symbols vary, which is the limit.", entry.place)
    candidates = Candidates(values)
    if node and candidates.count >= 10**29:
        raise LimitError("there are 10²⁹ candidates or more, which is the limit.", node.place)
    return candidates


def _model(node: Node, folder: str) -> tuple[MDP, list[str]]:
    """Return the model, and the file that it came from."""
    if isinstance(node.value, dict):
        return as_model(read_model(node)), []
    name = node.text("a file, a bundled example, or the model itself")
    path = os.path.join(folder, name)
    with placed(lambda: node.place):
        if os.path.exists(path):
            mdp = as_model(path)
            return mdp, [path, *getattr(mdp.stands_for, "inputs", ())]
        if os.path.exists(name):  # a file of the working folder must not stand in for the one that is meant
            raise FormatError(f"there is no file {quoted(name)} beside the exercise file.")
        return as_model(name), []


def _episodes(fields: Mapping[str, Node], folder: str) -> tuple[MDP, list[str]]:
    """Return the model that stands in for some episodes, and the files that they came from."""
    from exactmdp.formats.episodes.reading import episodes
    from exactmdp.formats.episodes.settings import setting_named, with_written
    from exactmdp.formats.episodes.tables import names_file

    node, texts = fields["episodes"], {key: _one_line(fields[key]) or "none" for key in _OF_THE_LOG if key in fields}
    model, model_files = _model(fields["model"], folder) if "model" in fields else (None, [])
    is_file = node.is_single() and "\n" not in node.text() and names_file(os.path.join(folder, node.text()))
    with placed(lambda: node.place):
        source = os.path.join(folder, node.text()) if is_file else node
        terminal, states, actions, order = map(texts.get, _OF_THE_LOG)
        log = episodes(source, terminal, model=model, fields=order, states=states, actions=actions)
    for key in (key for key in _OF_THE_METHOD if key in fields):
        with placed(fields[key].place):
            log = with_written(log, {setting_named(key) or key: fields[key].value})
    with placed(lambda: node.place):
        return log.stand_in(), [*model_files, *log.inputs]


def _one_line(node: Node) -> str:
    """Write a mapping or a list as it would stand in a line of a claims file."""
    if isinstance(node.value, dict):
        return f"{{{', '.join(f'{key}: {_one_line(entry)}' for key, entry in node.mapping().items())}}}"
    return ", ".join(map(_one_line, node.sequence())) if isinstance(node.value, list) else str(node.text())


def _lines(node: Node) -> Iterator[tuple[Node, str]]:
    """Yield the lines of a claims file that a text, a list or a mapping stands for."""
    for entry in node.one_or_more():
        if isinstance(entry.value, dict):
            yield from ((part, f"{key}: {_one_line(part)}") for key, part in entry.mapping().items())
        else:
            yield entry, entry.text("a line of a claims file")


def _read_settings(reader: Reader, fields: Mapping[str, Node]) -> None:
    if node := fields.get("discount"):
        with placed(lambda: node.place):
            reader.set("discount", node.text("a number"))
    for name, entry in fields["policies"].mapping("policies by their names").items() if "policies" in fields else ():
        with placed(entry.place):
            reader.define(name, _one_line(entry))
    for entry, text in _lines(fields["settings"]) if "settings" in fields else ():
        if re.match(r"(?im)\s*(?:model|title) *:", text):
            raise entry.error("the model and the title have keys of their own, 'model' and 'exercise'.")
        reader.read([line._replace(place=entry.place) for line in text_lines(text, None)])
        if reader.claims:
            raise entry.error("this is a claim, not a setting. Conditions on the variants go under 'require'.")


def _conditions(node: Node | None, scope: Scope) -> Iterator[tuple[str, tuple[Claim, ...]]]:
    for entry, text in _lines(node) if node else ():
        reader = Reader(replace(scope, follows=False))
        reader.read([line._replace(place=entry.place) for line in text_lines(text, None)])
        if not reader.claims:
            raise entry.error("this claims nothing. Write a condition such as 'V*(s) > 0'.")
        yield " ".join(text.split()), tuple(reader.claims)


def _standard(fields: Mapping[str, Node], otherwise: Standard) -> Standard:
    given = [fields[key] for key in ("digits", "places", "tolerance") if key in fields]
    if not given:
        return otherwise
    digits, places = (
        _whole(fields[key], least) if key in fields else None for key, least in (("digits", 1), ("places", 0))
    )
    with placed(lambda: given[-1].place):
        return Standard.of(digits, places, fields["tolerance"].text() if "tolerance" in fields else None)


def _share(fields: Mapping[str, Node], otherwise: Fraction | None) -> Fraction | None:
    """Read the share of the points that an answer earns if it follows from an earlier wrong one."""
    if (node := fields.get("follow_through")) is None:
        return otherwise
    words = {"review": None, "full": Fraction(1), "half": Fraction(1, 2), "none": Fraction()}
    text = node.text().lower()
    share = words[text] if text in words else _rational(node) if re.match("[0-9.]", text) else Fraction(-1)
    if share is not None and not 0 <= share <= 1:
        raise node.expected("review, full, half, none, or a share from 0 to 1")
    return share


def _problem(number: int, node: Node, scope: Scope, standard: Standard, followed: Fraction | None) -> Problem:
    fields = {"ask": node}
    if not node.is_single():
        if isinstance(node.value, dict) and (cut := next((k for k, v in node.value.items() if v is None), None)):
            raise node.error(f"{quoted(cut)} has no value. If a comma has cut a text in two, put that text in quotes.")
        fields = node.fields(("ask", "text", "points", *_MARKING), ("ask",), _QUESTION_SYNONYMS)
    ask = fields["ask"]
    try:
        question = Question(ask.text("a quantity such as V*(s)").removesuffix("?").rstrip(" ="), scope, is_bare=True)
    except ExactMDPError as error:
        # What was written as a sentence is best mended as a whole, whichever word was not understood.
        is_sentence = isinstance(ask.value, str) and _IN_WORDS.match(ask.value)
        cause = FormatError(f"cannot read {quoted(ask.value)}. {_ASK_A_QUANTITY}") if is_sentence else error
        raise cause.about(f"question {number}", ask.place) from None
    points = _rational(fields["points"]) if "points" in fields else Fraction(1)
    if not 0 <= points <= 10**6 or (1000 * points).denominator != 1:
        raise fields["points"].expected("a number from 0 up, with at most three decimal places")
    text = " ".join(fields["text"].text().split()) if "text" in fields else ""
    return Problem(number, question, text, points, _standard(fields, standard), _share(fields, followed), node.place)


def _tidiness(node: Node | None) -> Tidiness:
    if node and not isinstance(node.value, dict):
        raise node.expected("a bound such as {digits: 3}, {places: 2} or {denominator: 20}")
    bounds = node.fields(Tidiness._fields, (), {"denominators": "denominator", "decimals": "places"}) if node else {}
    for key in bounds.keys() - {"denominator"}:
        if _whole(bounds[key]) > 1000:
            raise bounds[key].expected("a whole number up to 1,000")
    return Tidiness(**{key: _whole(entry, key != "places") for key, entry in bounds.items()})


def _first_valid(mdp: MDP, fixed: Settings, candidates: Candidates, place: str) -> Oracle:
    failure = None
    for number in islice(candidates.shuffled("first"), _MOST_INVALID):
        try:
            return Oracle(mdp).at((*fixed, *candidates.settings(number)))
        except ExactMDPError as error:
            failure = failure or error.message
    raise FormatError(f"none of the values that were tried makes a valid model. For one, {failure}", place)


def read_exercise(path: FilePath) -> Exercise:
    """Read an exercise file. An error has the line of its cause."""
    source = file_name(path)
    root = parse_tree(read_text(source), source)
    if not isinstance(root.value, dict) or not {"questions", "model", "exercise"} & {*map(str.lower, root.value)}:
        raise root.error("this is no exercise file, which has the keys 'exercise', 'model' and 'questions'.")
    for key, node in root.mapping().items():  # before any key of a later format is refused
        if key.lower() in ("format", "version") and node.value != str(VERSION):
            raise node.error(f"this release reads format {VERSION}. A later format needs a later release.")
    of_episodes = _OF_THE_LOG + _OF_THE_METHOD if "episodes" in map(str.lower, root.value) else ()
    fields = root.fields(
        (*_KEYS, *_KEYS_AFTER, *of_episodes), ("questions",), _SYNONYMS | (_ALPHA if of_episodes else {})
    )
    if not fields.keys() & {"model", "episodes"}:
        raise root.error("'model' or 'episodes' is missing.")
    folder = os.path.dirname(source)
    mdp, model_files = _episodes(fields, folder) if "episodes" in fields else _model(fields["model"], folder)
    reader = new_reader(mdp, None)
    reader.folder = folder
    _read_settings(reader, fields)
    mdp, fixed = reader.scope.mdp, reader.scope.settings
    candidates = _candidates(fields.get("vary"), reader.scope)
    sample = _first_valid(mdp, fixed, candidates, fields.get("vary", root).place)
    scope = replace(reader.scope, mdp=sample.mdp, settings=())

    asked = fields["questions"].sequence("a list of questions")
    if not 1 <= len(asked) <= MAX_QUESTIONS:
        raise fields["questions"].error(f"an exercise has from 1 to {MAX_QUESTIONS} questions.")
    standard, followed = _standard(fields, BY_DIGITS), _share(fields, None)
    problems = tuple(_problem(k, node, scope, standard, followed) for k, node in enumerate(asked, 1))
    conditions = tuple(_conditions(fields.get("require"), scope))
    used = [run for problem in problems for run in problem.question.runs]
    used += [run for _, claims in conditions for claim in claims for run in runs(claim.statement)]
    for word in reader.waiting.keys() - options_used(used) - {"in-place"}:
        raise FormatError(f"no question depends on {quoted(word)}. Delete it.", reader.waiting[word].place)

    story = fields["story"].text() if "story" in fields else ""
    for text, place in [(story, fields.get("story", root).place), *((p.text, p.place) for p in problems)]:
        with placed(place):
            filled(text, sample)
    shown = _words(fields["show"], (*_FORMS, "nothing")) if "show" in fields else ("grid", "table")
    if "graph" in shown and not isinstance(mdp.stands_for, POMDP | None):
        raise fields["show"].error("episodes have no graph.")
    if "show" in fields and "grid" in shown and mdp.grid is None:
        raise fields["show"].error("this model is not a grid.")
    return Exercise(
        source=source,
        title=" ".join((fields["exercise"].text() if "exercise" in fields else mdp.name or "Homework").split()),
        story=story,
        mdp=mdp,
        fixed=fixed,
        candidates=candidates,
        scope=scope,
        problems=problems,
        conditions=conditions,
        tidiness=_tidiness(fields.get("tidy")),
        allowed=frozenset(_words(fields["allow"], ("ties", "slips", *USUAL_SLIPS)) if "allow" in fields else ()),
        shown=shown,
        inputs=tuple(os.path.abspath(name) for name in (source, *model_files, *reader.inputs)),
    )
