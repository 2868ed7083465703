"""Finite Markov decision processes in exact rational and symbolic arithmetic.

Names are imported when they are first used, so that the command starts quickly.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "errors": (
        "ClaimError ExactMDPError FormatError LabelError LimitError ModelError NumberError PolicyError SolverError"
    ),
    "progress": "on_progress",
    "arithmetic.algebraic.numbers": "Algebraic",
    "model.mdp": "MDP Transition",
    "model.transform": "scale_rewards shape_rewards shift_rewards",
    "solvers.average": "AverageReward Blackwell Expansion average_reward blackwell expansion",
    "solvers.chain": "Chain Course chain plan",
    "solvers.parametric.conditions": "Conditions optimality_conditions",
    "solvers.evaluation": "discounted_return evaluate",
    "solvers.horizon": "FiniteHorizon finite_horizon",
    "solvers.linear_programs": "LinearPrograms linear_programs",
    "solvers.policy_iteration": "PolicyIteration modified_policy_iteration policy_iteration",
    "solvers.parametric.regions": "Piece Regions regions",
    "solvers.results.valuations": "Evaluation Solution",
    "solvers.optimal_values": "solve",
    "solvers.value_iteration": "ValueIteration value_iteration",
    "solvers.parametric.where": "where_better where_optimal",
    "model.builders": "from_functions markov_chain",
    "model.grid": "Grid",
    "formats.models.loading": "example_text list_examples load",
    "formats.models.arrays": "from_arrays from_quantecon to_arrays",
    "formats.models.gymnasium": "from_gymnasium",
    "formats.by_state.policies": "load_policy",
    "formats.models.writing": "save",
    "topics.explain": "Explanation explain",
    "topics.show": "as_html as_text",
    "topics.data": "as_data",
    "claims.check": "check check_file",
    "claims.verdicts": "Diagnosis Verdict Verdicts",
    "claims.grading.grade": "grade",
    "claims.grading.marks": "Grading",
    "claims.accuracy": "Accuracy assert_close compare",
    "proofs.library": "prove",
    "certificates.certificate": "Verification certificate verify write_certificate",
    "topics.plot": "dot plot",
    "pictures.picture": "Picture",
    "reports.page": "report",
}
_MODULES = {name: module for module, names in _HOMES.items() for name in names.split()}
__all__ = ["gamma", *_MODULES]


def __getattr__(name: str) -> Any:
    if name == "gamma":
        return import_module("sympy").Symbol("gamma")
    if name not in _MODULES:
        raise AttributeError(f"module 'exactmdp' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"exactmdp.{_MODULES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted(__all__)
