"""The topic of linear features in a model: the least-squares fit, the TD fixed point, and convergence."""

from collections.abc import Callable
from fractions import Fraction
from functools import partial

from exactmdp.arithmetic.scalars import Scalar, scalar
from exactmdp.document.abridging import first
from exactmdp.document.blocks import Document, Equations, Heading, Inline, Paragraph
from exactmdp.document.json_values import exact_data
from exactmdp.document.maths import Math, formula
from exactmdp.document.phrases import opening
from exactmdp.document.tables import Numbers, Words, state_table, table
from exactmdp.errors import ClaimError
from exactmdp.model.labels import Label
from exactmdp.model.mdp import MDP
from exactmdp.solvers.learning.approximation import Approximation, approximate
from exactmdp.solvers.learning.matrices import DenseMatrix, DenseRow
from exactmdp.topics.core.data import Data, labelled_data, values_data
from exactmdp.topics.core.options import Holds, Keywords, Option, policy_option
from exactmdp.topics.core.oracle import UndefinedError
from exactmdp.topics.core.quantities import Arguments, Entry, Quantity
from exactmdp.topics.core.topic import Focus, Topic
from exactmdp.topics.learning.learning import of_a_weight, weight_at
from exactmdp.topics.learning.views import cell_math, vector
from exactmdp.topics.learning.working import matrix_math

_WEIGHTINGS = {
    "uniform": "All states weigh the same.",
    "on-policy": "Each state weighs as much as the policy visits it.",
    "behaviour": "Each state weighs as much as the behaviour visits it.",
    "given": "The states have the given weighting, scaled to sum to 1.",
}


def _run(mdp: MDP, features: object, **options: object) -> Approximation:
    """Read the options that are text."""
    from exactmdp.formats.by_state.sources import load_policy, load_values
    from exactmdp.formats.episodes.settings import read_features
    from exactmdp.formats.episodes.tables import read_list

    readers: dict[str, Callable[[str], object]] = {
        "weights": read_list,
        "behaviour": partial(load_policy, mdp),
        "weighting": lambda text: text if text.lower() in _WEIGHTINGS else load_values(mdp, text),
    }
    read: Keywords
    read = {name: readers[name](x) if name in readers and isinstance(x, str) else x for name, x in options.items()}
    read["features"] = read_features(features) if isinstance(features, str) else features
    return approximate(mdp, **read)


def _weights_sentence(
    found: Approximation, what: str, weights: DenseRow | None, matrix: DenseMatrix, cause: str
) -> Paragraph:
    if weights is None:
        return Paragraph(f"There is no {what}, since {cause}.")
    words: list[Inline] = [f"The {what} is ", formula("w = ", vector(weights))]
    error = found.squared_error(weights)
    words += ["."] if error is None else [", with the mean squared error ", cell_math(error), "."]
    return Paragraph([*words, "" if found.is_only_solution(matrix) else " It is one of many."])


def _convergence(found: Approximation) -> Document:
    (matrix, _), (sweep, shift), size = found.system, found.exact_sweep, found.step_size
    at: Inline = (
        "for every step size that is small enough" if size is None else ["at ", formula("α = ", cell_math(size))]
    )
    is_single = len(matrix) == 1
    updates: Inline = "Whether the expected TD updates converge depends on the symbols. Give them values."
    if found.converges is not None:
        updates = ["The expected TD updates converge ", at, "."]
        if not found.converges:
            updates = [
                "From some weights the expected TD updates do not converge, ",
                "however small the step size" if size is None else at,
                ".",
            ]
    elif is_single:
        bound = formula("0 < ", cell_math(matrix[0][0] * (size or 1)), "" if size is None else " < 2")
        updates = ["The expected TD updates converge ", at, " where ", bound, "."]
    outcome = {True: " Such sweeps converge.", False: " From some weights such sweeps do not converge.", None: ""}
    words: list[Inline] = ["A least-squares sweep multiplies w by ", matrix_math(sweep)]
    words += [" and adds ", vector(shift)] if any(shift) else []
    if len(matrix) > 3:
        words = ["A least-squares sweep fits the weights to their own backups"]
    ending = " Such sweeps converge where that factor lies between -1 and 1." if is_single else ""
    return [Paragraph(updates), Paragraph([*words, ".", outcome[found.sweeps_converge] or ending])]


def _results(found: Approximation) -> Document:
    mdp, steps = found.mdp, found.exact_steps
    named = {"fit": found.exact_fit, "fixed point": found.exact_fixed_point}
    columns: list[Numbers | Words] = [
        Words("features", lambda state: vector(found.features[mdp.index(state)])),
        Numbers("μ", lambda state: scalar(found.shares[mdp.index(state)])),
        Numbers("V", found.true_values.exact),
        *(Numbers(header, found.estimates(weights).exact) for header, weights in named.items() if weights),
    ]
    updates = table(
        first(range(len(steps)), "updates"), Words("update", str), Words("weights", lambda k: vector(steps[k]))
    )
    return [
        state_table(mdp, *columns, states=mdp.nonterminal),
        _weights_sentence(found, "least-squares fit", found.exact_fit, found.gram, "some values are infinite"),
        _weights_sentence(found, "TD fixed point", found.exact_fixed_point, found.system[0], "A·w = b has no solution"),
        *_convergence(found),
        *([updates] if found.updates else []),
    ]


def approximation_view(found: Approximation) -> Document:
    return [*opening(found.mdp, "linear features"), Paragraph(_WEIGHTINGS[found.weighted_by]), *_results(found)]


def _fit_lines(found: Approximation) -> list[Math]:
    right = [formula("X'DV = ", vector(found.fit_right))] if found.fit_right else []
    return [formula("X'DX = ", matrix_math(found.gram)), *right]


def _system_lines(found: Approximation) -> list[Math]:
    matrix, right = found.system
    return [formula("A = X'D(X - γPX) = ", matrix_math(matrix)), formula("b = X'Dr = ", vector(right))]


def approximation_working(found: Approximation, focus: Focus) -> Document:
    notation = "The rows of X are the features, X' is its transpose, and D has the weighting μ on its diagonal."
    return [
        Heading("Linear features", 2),
        Paragraph(f"{notation} {_WEIGHTINGS[found.weighted_by]} A matrix is written as the list of its rows."),
        Paragraph("The least-squares fit to the true values V solves X'DX·w = X'DV."),
        Equations(_fit_lines(found)),
        Paragraph("On average a TD update adds α·(b - A·w), so the fixed point solves A·w = b."),
        Equations(_system_lines(found)),
        Paragraph(
            "The updates converge if |1 - αz| < 1 for every eigenvalue z of A but 0, which Routh's test decides. "
            "A least-squares sweep solves X'DX·w′ = X'D(r + γPXw), and so multiplies w by I - (X'DX)⁻¹A."
        ),
        *_results(found),
    ]


def _row_data(row: DenseRow | None) -> list[object] | None:
    return None if row is None else [exact_data(scalar(x)) for x in row]


def approximation_data(found: Approximation) -> Data:
    mdp, (matrix, right), (sweep, shift) = found.mdp, found.system, found.exact_sweep
    data: Data = {"weighting": labelled_data(mdp.nonterminal, lambda state: scalar(found.shares[mdp.index(state)]))}
    data["values"] = values_data(found.true_values)
    for name, weights in ("fit", found.exact_fit), ("fixed_point", found.exact_fixed_point):
        data[name], data[f"{name}_error"] = _row_data(weights), exact_data(found.squared_error(weights))
        data[f"{name}_values"] = weights and values_data(found.estimates(weights))
    data |= {"A": [*map(_row_data, matrix)], "b": _row_data(right), "converges": found.converges}
    data |= {
        "sweep": [*map(_row_data, sweep)],
        "sweep_shift": _row_data(shift),
        "sweeps_converge": found.sweeps_converge,
    }
    return data | ({"steps": [*map(_row_data, found.exact_steps)]} if found.updates else {})


def _solution(found: Approximation, is_fit: bool) -> tuple[DenseRow, bool]:
    """Return the fit or the fixed point, and whether it is the only one."""
    if (weights := found.exact_fit if is_fit else found.exact_fixed_point) is None:
        raise UndefinedError(f"there is no {'least-squares fit' if is_fit else 'TD fixed point'} here.")
    return weights, found.is_only_solution(found.gram if is_fit else found.system[0])


def _weight(is_fit: bool, found: Approximation, position: int) -> Scalar:
    weights, is_only = _solution(found, is_fit)
    if not is_only:
        raise UndefinedError("many weights serve equally here. Claim the estimates, as Vfit(s) or Vtd(s).")
    return scalar(weight_at(weights, position))


def _estimate(is_fit: bool, found: Approximation, state: Label) -> object:
    weights, is_only = _solution(found, is_fit)
    if not is_only and not found.has_one_estimate(found.gram if is_fit else found.system[0]):
        raise UndefinedError("many estimates serve equally here.")
    return found.estimates(weights).exact(state)


def _multiplier(found: Approximation) -> Scalar:
    if len(found.start) > 1:
        raise ClaimError("with several features, a sweep multiplies by a matrix, and not by one number.")
    return scalar(found.exact_sweep[0][0][0])


def _converges(found: Approximation) -> Fraction:
    if found.converges is None:
        raise ClaimError("convergence can be claimed only at numbers. Give the symbols values.")
    return Fraction(found.converges)


def _reason(found: Approximation, entry: Entry) -> Inline:
    lines = _fit_lines(found) if "fit" in entry.quantity else _system_lines(found)
    return ["Here ", lines[0], *([" and ", lines[1]] if lines[1:] else []), "."] if len(found.start) <= 3 else ""


TOPIC = Topic(
    "approximation",
    Approximation,
    _run,
    approximation_view,
    options=(
        Option("features", Holds.TEXT, "as in 'A: 1, 0; B: 1, 2', a file, or a bundled example's name", required=True),
        policy_option("the policy whose values are estimated", required=True),
        Option("weighting", Holds.TEXT, "of the states: uniform, which is the default, on-policy, or numbers by state"),
        Option("behaviour", Holds.TEXT, "weigh the states as this policy visits them"),
        Option("weights", Holds.TEXT, "the first weights, as in '1, 0'; by default all 0", spelling="first-weights"),
        Option("step_size", Holds.NUMBER, "α, for the expected updates"),
        Option("updates", Holds.COUNT, "make N expected updates"),
    ),
    data=approximation_data,
    working=approximation_working,
    quantities=(
        of_a_weight("wfit", read=partial(_weight, True)),
        of_a_weight("wtd", read=partial(_weight, False)),
        Quantity("Vfit", Arguments.STATE, partial(_estimate, True), needs_index=False),
        Quantity("Vtd", Arguments.STATE, partial(_estimate, False), needs_index=False),
        of_a_weight("w", read=lambda found, k: scalar(weight_at(found.exact_steps[-1], k)), needs_index=True),
        Quantity("multiplier", Arguments.NONE, _multiplier, needs_index=False),
        Quantity("converges", Arguments.NONE, _converges, needs_index=False),
    ),
    index="updates",
    reason=_reason,
)
