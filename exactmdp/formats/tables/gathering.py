"""A table of transitions that is gathered from other sheets, in which each row keeps its place."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache

from exactmdp.arithmetic.scalars import Scalar, scalar
from exactmdp.errors import ExactMDPError
from exactmdp.formats.files.sheets import Sheet
from exactmdp.formats.models.transition_table import is_setting
from exactmdp.formats.tables.blocks import SheetBlock

PlacedRow = tuple[list[str], Sheet, int]  # the cells of a row, with the sheet and the row that they came from


@dataclass(frozen=True)
class _Gathered(Sheet):
    """A sheet whose rows come from several others."""

    origins: Sequence[tuple[Sheet, int]] = ()

    def place(self, row: int) -> str:
        sheet, row = self.origins[row]
        return sheet.place(row)


def gathered(source: str, blocks: Iterable[SheetBlock], header: list[str], rows: list[PlacedRow]) -> Sheet:
    titles = [(block.sheet.rows[row], block.sheet, row) for block in blocks for row in block.titles]
    # Plain titles, such as the names of actions, are kept only so that a setting in one is not passed over.
    everything = [
        *(title for title in titles if re.search(r"[\d:=]", "".join(title[0])) or is_setting(title[0])),
        (header, *rows[0][1:]),
        *rows,
    ]
    origins = [(sheet, row) for _, sheet, row in everything]
    return _Gathered(source, [cells for cells, _, _ in everything], range(len(origins)), origins=origins)


@lru_cache(maxsize=4096)
def cell_value(text: str) -> Scalar | None:
    try:
        return scalar(text)
    except ExactMDPError:
        return None


def sum_to_one(shares: Iterable[tuple[object, str]]) -> bool:
    """Tell whether the numbers under each key are probabilities, but for rounding."""
    totals: dict[object, Scalar] = defaultdict(Fraction)
    for key, text in shares:
        if (share := cell_value(text)) is None or (isinstance(share, Fraction) and share < 0):
            return False
        totals[key] = scalar(totals[key] + share)
    return all(isinstance(total, Fraction) and abs(total - 1) < Fraction(1, 20) for total in totals.values())
