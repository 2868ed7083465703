"""The rows of a model that is given as a square matrix or as a DataFrame. Neither NumPy nor pandas is imported."""

from collections.abc import Iterable, Iterator, Mapping
from fractions import Fraction
from itertools import chain, islice, repeat
from operator import itemgetter

from exactmdp.arithmetic.scalars import scalar
from exactmdp.errors import ExactMDPError, ModelError, quoted
from exactmdp.model.arguments import read_number
from exactmdp.model.frozen import Foreign, by_label, is_pandas
from exactmdp.model.labels import label_text
from exactmdp.model.nested import CHAIN_ACTION, COLUMNS, ROW_SYNONYMS, WrittenRow, key_spelling


def matrix_rows(matrix: Foreign) -> list[WrittenRow] | None:
    """Return the rows of the chain that a square array, list of lists or DataFrame holds; None for anything else.

    Three to five numbers in each of as many lists may also be rows. They are a matrix if each list sums to 1.

    >>> matrix_rows([[0.5, 0.5], [0, 1]])
    [(0, 'go', 0, 0.5, 0), (0, 'go', 1, 0.5, 0), (1, 'go', 1, 1, 0)]
    """
    lines = matrix.toarray() if hasattr(matrix, "toarray") and max(matrix.shape) <= 5 else matrix
    if hasattr(lines, "tocoo"):
        if lines.shape[0] != lines.shape[1]:
            return None
        found = lines.tocsr().tocoo()
        return [(int(s), CHAIN_ACTION, int(t), p, 0) for s, t, p in zip(found.row, found.col, found.data, strict=True)]
    if is_pandas(matrix, 2):
        if _row_field(matrix.index.name) == "next" or str(matrix.columns.name).lower() == "from":
            matrix = matrix.T
        states, lines = matrix.index.tolist(), matrix.fillna(0).to_numpy()
        by_text = {label_text(state): state for state in states}  # pandas reads the row 1, but the column "1"
        if sorted(by_text) != sorted(map(label_text, matrix.columns)) or len(by_text) < len(states):
            return None
        targets = [by_text[label_text(column)] for column in matrix.columns]
    else:
        lines = getattr(lines, "A", lines)  # a NumPy matrix keeps two axes in each of its rows
        if not all(
            hasattr(line, "__len__") and not isinstance(line, str | Mapping) and len(line) == len(lines)
            for line in lines
        ):
            return None
        states = targets = list(range(len(lines)))
    if 3 <= len(states) <= 5 and states == targets == list(range(len(states))) and not all(map(_sums_to_one, lines)):
        return None
    rows: list[WrittenRow] = []
    for state, line in zip(states, lines, strict=True):
        # A row of zeros is kept, for the model to refuse unless the state is terminal.
        entries = [(target, p) for target, p in zip(targets, line, strict=True) if p != 0] or [(state, 0)]
        rows += [(state, CHAIN_ACTION, target, p, 0) for target, p in entries]
    return rows


def _sums_to_one(line: Iterable[object]) -> bool:
    """Tell whether entries are probabilities, or nearly."""
    try:
        shares = list(map(read_number, line))
    except ExactMDPError:
        return False
    miss = scalar(sum(shares) - 1)
    return (
        isinstance(miss, Fraction)
        and abs(miss) < Fraction(1, 5)
        and all(p >= 0 for p in shares if isinstance(p, Fraction))
    )


def frame_rows(frame: Foreign) -> list[WrittenRow]:
    """Return the rows of a DataFrame. They are read by its headings, and without an action they are a chain's."""
    if any(_row_field(name) for name in frame.index.names):
        frame = frame.reset_index()
    frame = frame.drop(columns="Unnamed: 0", errors="ignore")  # the index of a CSV file that pandas wrote and read
    columns = [by_label(frame.iloc[:, k].reset_index(drop=True)).values() for k in range(frame.shape[1])]
    if frame.isna().to_numpy().any():
        column = frame.columns[frame.isna().any().tolist().index(True)]
        raise ModelError(f"the column {quoted(column)} has an empty entry.", field="transitions")
    if frame.columns.tolist() == list(range(len(columns))):
        return [row if len(row) != 3 else (row[0], CHAIN_ACTION, *row[1:]) for row in zip(*columns, strict=True)]
    fields = list(map(_row_field, frame.columns))
    if None in fields or len(set(fields)) < len(fields) or not {"state", "next", "probability"} <= set(fields):
        raise ModelError(
            f"the columns are {', '.join(map(quoted, frame.columns[:8]))}. Rows have state, next and probability, "
            "and may have action and reward. A matrix has the same labels along both sides.",
            field="transitions",
        )
    given = {"action": repeat(CHAIN_ACTION), "reward": repeat(0), **dict(zip(fields, columns, strict=True))}
    return list(zip(*(given[name] for name in COLUMNS), strict=False))


def in_row_order(rows: Iterable[Foreign]) -> Iterable[object]:
    """Put named tuples or NumPy's records in the order of a row, if they name its five fields. All else stays."""
    if isinstance(rows, Iterator):
        first = list(islice(rows, 1))
        rows = chain(first, rows)
    else:
        first = list(rows[:1]) if isinstance(rows, list | tuple) else []
    names = getattr(first[0], "_fields", ()) if first else getattr(getattr(rows, "dtype", None), "names", ())
    fields = list(map(_row_field, names or ()))
    if len(fields) != len(COLUMNS) or set(fields) != set(COLUMNS) or fields == list(COLUMNS):
        return rows
    return map(itemgetter(*map(fields.index, COLUMNS)), rows)


def _row_field(heading: object) -> str | None:
    return ROW_SYNONYMS.get(key_spelling(heading))
