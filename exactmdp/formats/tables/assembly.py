"""One model from sheets: a table of transitions, rows without a header, or matrices; and perhaps rewards apart.

All are rewritten as the one table of transitions that `read_table` reads, in which each row keeps its place.
"""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Unpack

from exactmdp.arithmetic.scalars import Scalar, scalar
from exactmdp.errors import FormatError, quoted
from exactmdp.formats.files.prose import refuse_prose_in_model
from exactmdp.formats.files.sheet_files import SHEET_SUFFIXES, read_sheets
from exactmdp.formats.files.sheets import NOTES_HEADING, Sheet
from exactmdp.formats.files.text import placed
from exactmdp.formats.models.transition_table import has_header, has_rewards, is_setting, read_table
from exactmdp.formats.tables.blocks import SheetBlock, blocks_of, is_number
from exactmdp.formats.tables.gathering import PlacedRow, cell_value, gathered, sum_to_one
from exactmdp.formats.tables.headerless import without_header
from exactmdp.formats.tables.matrix import SheetMatrix, read_matrix
from exactmdp.formats.tables.rewards import REWARD_WORD, Amounts, KnownLabels, read_rewards
from exactmdp.model.conventions import CONVENTIONS, ROW_CONVENTION
from exactmdp.model.inputs import ModelSettings
from exactmdp.model.mdp import MDP
from exactmdp.model.nested import CHAIN_ACTION

_ABOUT_MATRIX = re.compile(
    r"(?i)^(?:(?:transitions?|probabilities|matrix|action|for|under|of|P(?=[_(])|T(?=[_(]))(?![^\W_])[\s_:=(-]*)+"
)


def _name(sheet: Sheet) -> str:
    """Return the name of a worksheet, or else of the file."""
    worksheet = re.search(r"\.xls[xm]\[(.*)\]$", sheet.source, re.IGNORECASE)
    return worksheet[1] if worksheet else Path(sheet.source).stem


def _action(matrix: SheetMatrix, is_alone: bool) -> str:
    """Name the action of a matrix after its sheet if it is alone there, and else after its title or its corner."""
    name = _name(matrix.block.sheet) if is_alone else matrix.block.title or matrix.corner
    if not name:
        raise matrix.block.sheet.error(matrix.block.rows[0], "put the name of this matrix's action on a line above it.")
    short = _ABOUT_MATRIX.sub("", name).rstrip(":")
    return (short.removesuffix(")") if "(" not in short else short) or name


def _from_matrices(source: str, matrices: dict[str, SheetMatrix], blocks: list[SheetBlock]) -> Sheet:
    """Write the entries that are not 0 as rows. An action with none in some state is not available there."""
    first = next(iter(matrices.values()))
    rows: dict[str, list[PlacedRow]] = {state: [] for state in first.states}
    for action, matrix in matrices.items():
        sheet, top = matrix.block.sheet, matrix.block.rows[0]
        for state in sorted(rows.keys() ^ set(matrix.states)):
            raise sheet.error(top, f"the state {quoted(state)} is in some of the matrices only.")
        entries = [entry for entry in matrix.entries if cell_value(entry.text) != 0]
        by_row, by_column = ((e[:2], e.text) for e in entries), ((e[1:3], e.text) for e in entries)
        if not sum_to_one(by_row) and sum_to_one(by_column):
            raise sheet.error(
                top,
                "the columns of this matrix sum to 1, and its rows do not. "
                "If a column is the state that is left, write to\\from in the corner, or transpose the matrix.",
            )
        for state, own, target, text, row in entries:
            rows[state].append(([state, own or action, target, text], sheet, row))
    settings = [block.sheet.rows[row] for block in blocks for row in block.titles]
    if not any(is_setting(cells) and "terminal" in "".join(cells).lower() for cells in settings):
        for state in (state for state, found in rows.items() if not found):
            mend = "If the process ends there, list it after 'terminal:' on a line above the matrix."
            raise FormatError(f"the row of {quoted(state)} has nothing but zeros. {mend}", source)
    if not (listed := [row for found in rows.values() for row in found]):
        raise FormatError("the matrix has nothing but zeros.", source)
    return gathered(source, blocks, ["state", "action", "next", "probability"], listed)


def _paying(mdp: MDP, blocks: list[tuple[str, SheetBlock]], amounts: Amounts, order: Sequence[str]) -> MDP:
    """Return a model that has no rewards yet with these `amounts`, and with those of the named `blocks`.

    `order` is that of the states in the matrices, if the model came from any.
    """
    free, given = mdp.as_written()
    states = list(order) or list(map(str, free.states))
    known = KnownLabels(states, [*dict.fromkeys(map(str, free.structure.every_action()))], bool(order))
    for name, block in blocks:
        action = _ABOUT_MATRIX.sub("", REWARD_WORD.sub("", name, 1).strip(" _-:")).strip(" _-:()")
        for (state, own, target), amount in read_rewards(block, known).items():
            key = state, own or (action if action in known.actions else ""), target
            if amounts.setdefault(key, amount) is not amount:
                mend = "Name each table of rewards after its action, as in 'rewards slow'."
                raise FormatError(f"{amounts[key][1]} has a reward for {quoted(state)} already. {mend}", amount[1])
    paid: dict[tuple[str, str, str], Scalar] = {}
    for key, (text, place) in amounts.items():
        with placed(place):
            if not text and key[0] not in free.exact_terminal and (not key[1] or key[1] in free.actions(key[0])):
                raise FormatError("a reward is empty. Write 0 if nothing is paid.")
            paid[key] = scalar(text or 0)
    rows = []
    for s, a, t, p, _ in free.exact_transitions():
        keys = (str(s), "", ""), (str(s), str(a), ""), (str(s), "", str(t)), (str(s), str(a), str(t))
        parts = [paid[key] for key in keys if key in paid]
        rows.append((s, a, t, p, sum(parts[1:], parts[0]) if parts else 0))
    ends = free.exact_terminal
    for (state, action, target), reward in paid.items():
        if state in ends and reward:
            if action or target or ends[state] not in (0, reward):
                raise FormatError(
                    f"{quoted(state)} is terminal, and cannot pay this.", amounts[state, action, target][1]
                )
            ends[state] = reward
    by_next, by_action = (any(key[part] for key in paid) for part in (2, 1))
    convention = ROW_CONVENTION if by_next else CONVENTIONS["action" if by_action else "leaving"]
    if others := dict.fromkeys(os.path.basename(block.sheet.source) for _, block in blocks):
        convention = convention._replace(words=f"{convention.words}, and are those of {', '.join(others)}")
    changed = free.replace(transitions=rows, terminal=ends, convention=convention)
    places = dict(reversed(amounts.values()))
    refuse_prose_in_model({*changed.symbols}.difference(free.symbols), places, places.__getitem__)
    return changed.subs(given).already_adjusted(free.adjustment)


def _headings(block: SheetBlock) -> str:
    return " ".join([block.title, *(block.cells(block.rows[0]) if block.rows else ())])


def _is_stochastic(matrix: SheetMatrix) -> bool:
    return sum_to_one((entry.state, entry.text) for entry in matrix.entries)


def _holds_rewards(name: str, others: Sequence[str] = (), block: SheetBlock | None = None) -> bool:
    """Tell from its name whether a table has rewards. Beside one that is called L, one called R is a move."""
    if name.upper() == "R" and block:
        if "L" in map(str.upper, others):
            return False
        matrix = read_matrix(block)
        if matrix and matrix.entries and _is_stochastic(matrix):
            message = "R may be the rewards, or an action: its rows sum to 1. Call it 'rewards', or 'action R'."
            raise block.sheet.error(block.rows[0], message)
    return bool(REWARD_WORD.search(name)) and not re.search("(?i)transition|probabilit|process", name)


def read_sheets_as_model(
    sheets: list[Sheet], source: str, rewards: str | None = None, **overrides: Unpack[ModelSettings]
) -> MDP:
    """Read the model in a file's or a folder's sheets. `rewards` names a file or worksheets with its rewards."""
    # A table with a header is a whole model, whatever lies beside it. It takes other rewards only when told to.
    is_whole = any(map(has_header, sheets)) and not os.path.isdir(source)
    names = list(map(_name, sheets))
    others = [sheet for sheet in sheets if len(sheets) > 1 and not has_header(sheet)]
    if rewards and (apart := [x for x in others if f"{_name(x)} ".casefold().startswith(f"{rewards} ".casefold())]):
        if any(map(has_rewards, sheets)):
            raise _paid_already(rewards, source)
        rewards = None
    elif is_whole or any(map(has_rewards, sheets)):
        apart = []
    else:
        apart = [x for x in others if _holds_rewards(_name(x), names, next(blocks_of(x), None))]
    sheets = [sheet for sheet in sheets if not any(sheet is other for other in apart)] or sheets
    paying = [named for sheet in apart for named in _named_blocks(sheet)]
    amounts: Amounts = {}
    order: list[str] = []
    words = ""
    if not (tables := list(filter(has_header, sheets))):
        matrices, blocks = _matrices(sheets, paying)
        if matrices:
            tables, order = [_from_matrices(source, matrices, blocks)], next(iter(matrices.values())).states
            for action, matrix in matrices.items():
                words, entries = matrix.beside or (words, [])
                about = action if len(matrices) > 1 else ""
                amounts |= {
                    (e.state, e.action or about, ""): (e.text, matrix.block.sheet.place(e.row)) for e in entries
                }
        else:
            tables = [table for sheet in sheets if (table := without_header(sheet, explain=len(sheets) == 1))] or sheets
    is_paid = bool(amounts) or any(map(has_rewards, tables))
    if rewards is not None and (is_paid or paying):
        raise _paid_already(rewards, source)
    if not (is_paid or paying) and (rewards := rewards or (None if is_whole else rewards_beside(source))):
        paying = [named for sheet in read_sheets(rewards, spaced=True) for named in _named_blocks(sheet)]
    unread = next(filter(REWARD_WORD.search, map(_name, others)), rewards_beside(source))
    if unread and is_whole and not (is_paid or paying):
        hint = f"Rewards are read from {quoted(os.path.basename(unread))} only if --reward names it."
        overrides.setdefault("convention", ROW_CONVENTION._replace(advice=hint))
    if any(map(has_rewards, tables)) or not (paying or amounts):
        return read_table(tables, **overrides)
    words = " ".join([words, *(f"{name} {_headings(block)}" for name, block in paying)])
    if re.search(r"(?i)(?<![^\W_])costs?(?![^\W_])", words):
        if re.search("(?i)reward", " ".join(_headings(block) for _, block in paying)) and "objective" not in overrides:
            raise FormatError("both rewards and costs are spoken of. Say which with --objective.", source)
        overrides.setdefault("objective", "min")
    for _, block in paying:
        for row in (row for row in block.titles if is_setting(block.sheet.rows[row])):
            raise block.sheet.error(row, "put this setting above the transitions, and not above the rewards.")
    with placed(source):
        return _paying(read_table(tables, **overrides), paying, amounts, order)


def _paid_already(rewards: str, source: str) -> FormatError:
    return FormatError(f"this file has rewards of its own, so those in {quoted(rewards)} cannot be used.", source)


def _named_blocks(sheet: Sheet) -> list[tuple[str, SheetBlock]]:
    """Return the blocks of a sheet of rewards with their titles, or its one block with the sheet's name."""
    blocks = [block for block in blocks_of(sheet, several=True) if block.rows]
    if len(blocks) > 1 and all(map(read_matrix, blocks)):  # only matrices are stacked
        return [(block.title, block) for block in blocks]
    if not (blocks := list(blocks_of(sheet))):
        raise FormatError("no rewards were found here.", sheet.source)
    return [(_name(sheet), blocks[0])]


def _matrices(
    sheets: list[Sheet], paying: list[tuple[str, SheetBlock]]
) -> tuple[dict[str, SheetMatrix], list[SheetBlock]]:
    """Return the matrix of each action, and all the blocks that may have settings. Add those of rewards to `paying`."""
    found: list[tuple[SheetMatrix, bool]] = []
    settings, rewards, unread = [], [], []
    for sheet in sheets:
        is_notes = NOTES_HEADING.fullmatch(_name(sheet)) and len(sheets) > 1
        blocks = [] if is_notes else list(blocks_of(sheet, several=True))
        if not blocks and any(map(is_setting, sheet.rows)):
            blocks = [SheetBlock(sheet, list(range(len(sheet.rows))), [], 0)]
        here: list[SheetMatrix] = []
        titles = [block.title for block in blocks]
        for block in blocks:
            if len(blocks) > 1 and _holds_rewards(block.title, titles, block):
                rewards.append((block.title, block))
            elif matrix := read_matrix(block):
                here.append(matrix)
                settings.append(block)
            elif block.rows and _holds_rewards(_headings(block)):
                rewards.append(("", block))
            elif any(is_number(cell) for row in block.rows for cell in block.cells(row)):
                unread.append(block)
            else:
                settings.append(block)
        found += [(matrix, len(here) == 1) for matrix in here]
    only = found[0][0] if len(found) == 1 else None
    if only and not (only.is_labelled or _is_stochastic(only)) and without_header(only.block.sheet):
        return {}, []
    for block in unread if found else ():
        mend = "If it holds rewards, call it 'rewards'; if it is not to be read, put it on a sheet called 'notes'."
        raise block.sheet.error(block.rows[0], f"this is no square matrix with the states along both sides. {mend}")
    paying += rewards if found else []
    matrices: dict[str, SheetMatrix] = {}
    for matrix, is_alone in found:
        action = CHAIN_ACTION if len(found) == 1 else _action(matrix, is_alone)
        if matrices.setdefault(action, matrix) is not matrix:
            raise matrix.block.sheet.error(matrix.block.rows[0], f"the action {quoted(action)} has a matrix already.")
    return matrices, settings


def rewards_beside(source: str) -> str | None:
    """Return the file that is called as `source` is, with "rewards" for "transitions", if there is one."""
    folder, name = os.path.split(source)
    for word in "rewards", "reward", "Rewards", "Reward":
        other = os.path.join(folder, re.sub("(?i)transitions?", word, name))
        if re.search("(?i)transition", name) and os.path.isfile(other):
            return other
    return None


def files_read_with(source: str, rewards: str | None) -> list[str]:
    """Return the other files that a model may be read from, so that no command writes over them."""
    return sheets_in(source) if os.path.isdir(source) else list(filter(None, [rewards, rewards_beside(source)]))


def sheets_in(folder: str) -> list[str]:
    """Return the files of a folder that hold sheets, in the order of their names."""
    names = sorted(name for name in os.listdir(folder) if name.lower().endswith(SHEET_SUFFIXES) and name[0] not in ".~")
    return [os.path.join(folder, name) for name in names]
