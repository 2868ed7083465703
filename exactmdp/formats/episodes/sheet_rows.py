"""Rows of cells from a CSV file or a workbook."""

from exactmdp.formats.episodes.rows import Break, LogRows, header_fields, refuse_setting_in_title, under_header
from exactmdp.formats.episodes.settings import setting_named
from exactmdp.formats.episodes.text_rows import EPISODE_HEADING, take_setting
from exactmdp.formats.files.sheets import MAX_TITLE_ROWS, Sheet, first_filled, trimmed


def rows_in_sheet(sheet: Sheet) -> LogRows:
    """Read a row for each step, or for each episode, below any titles, settings and header."""
    kept: list[int] = []
    rows, header, before = LogRows(lambda row: sheet.place(kept[row])), None, Break.NONE
    tops = enumerate(sheet.rows[:MAX_TITLE_ROWS])
    top = next((row for row, cells in tops if header_fields(cells, sheet.place(row))), None)
    margin = 0 if top is not None else min(map(first_filled, sheet.rows))
    rows.number = lambda row, column: sheet.number(kept[row], column + margin)
    for row, cells in enumerate(sheet.rows):
        if row == top or (header and cells == sheet.rows[top or 0]):
            header = header_fields(cells, sheet.place(row))
            continue
        if row and sheet.lines[row] > sheet.lines[row - 1] + 1:
            before = max(before, Break.BLANK)
        is_lone = not any(cells[margin + 1 :])
        if is_lone and EPISODE_HEADING.fullmatch(cells[margin]):
            before = Break.EPISODE
            continue
        if not kept and (header is None or is_lone):
            first, *rest = filter(None, cells)
            joint = ": " if setting_named(first.rstrip(":= ")) and rest else ", "
            text = (first.rstrip(":= ") if joint == ": " else first) + (joint + ", ".join(rest) if rest else "")
            if take_setting(rows, text, sheet.place(row)):
                continue
            if header is None and (top is not None or is_lone):
                refuse_setting_in_title(" ".join(cells), sheet.place(row))
                continue
        rows.add(tuple(trimmed(cells[margin:])), before)
        kept.append(row)
        before = Break.NONE
    if header and top is not None and kept:
        sheet.check_cells(kept[0], (column for column, name in enumerate(header) if name), sheet.rows[top])
    return under_header(rows, header) if header else rows
