"""What exactmdp is timed against. Each function returns a job, and a function that makes its result comparable."""

import tempfile
from fractions import Fraction

import sympy
from flint import fmpq
from measuring import digest

import exactmdp as em
from exactmdp.arithmetic.scalars import scalar
from exactmdp.formats.models.drn import drn_text

PROBE = Fraction(7, 11)  # closed forms are compared at this discount


def _storm_model(mdp, kind, shift=0):
    import stormpy

    with tempfile.NamedTemporaryFile("w", suffix=".drn") as file:
        text = drn_text(mdp, shift=shift, original=False)
        file.write(text.replace("@type: MDP", "@type: DTMC") if mdp.symbols else text)
        file.flush()
        return stormpy.build_model_from_drn[getattr(stormpy, kind)](file.name)


def storm(build, method):
    """Storm's exact mode, on a model that is loaded already. It takes only rewards from 0 up, so they are shifted."""
    import stormpy

    mdp = build()
    rewards = {row.reward for row in mdp.transitions}
    lowest = 0 if mdp.discount == 1 else min(0, *rewards, *(v * (1 - mdp.discount) for v in mdp.terminal.values()))
    model = _storm_model(mdp, "Rational", -lowest)
    reachability = mdp.discount == 1 and rewards == {0}
    (formula,) = stormpy.parse_properties(f'{"P" if reachability else "R"}{mdp.objective}=? [F "done"]')
    environment = stormpy.environments.exact()
    if method != "default":
        environment.solver().min_max().method = getattr(stormpy.environments.MinMaxMethod, method)
    offset = fmpq(*(lowest / (1 - mdp.discount)).as_integer_ratio()) if lowest else 0

    def answer(result):
        return digest(fmpq(str(result.get_value(state))) + offset for state in range(len(mdp.states)))

    return lambda: stormpy.model_checking(model, formula, environment=environment), answer


def first_policy(mdp):
    return {state: mdp.actions(state)[0] for state in mdp.nonterminal}


def under_policy(mdp, policy):
    return em.MDP([row for row in mdp.transitions if row.action == policy[row.state]], mdp.terminal)


def storm_parametric(build):
    import stormpy

    mdp = under_policy(build(), first_policy(build()))
    model, (formula,) = _storm_model(mdp, "RationalFunction"), stormpy.parse_properties('Rmax=? [F "done"]')

    def answer(result):
        return digest([scalar(str(result.get_value(0))).subs({"gamma": PROBE})])

    return lambda: stormpy.model_checking(model, formula), answer


def linsolve(build):
    """Plain sympy, for the one policy that is optimal at γ = 9/10."""
    mdp = build()
    policy = em.solve(mdp.subs(gamma="9/10")).policy
    unknown = {state: sympy.Symbol(f"v{i}") for i, state in enumerate(mdp.nonterminal)}
    value = unknown | {state: sympy.S(v) for state, v in mdp.terminal.items()}
    equations = [
        v
        - sum(
            sympy.S(t.probability) * (t.reward + em.gamma * value[t.next]) for t in mdp.outcomes(state, policy[state])
        )
        for state, v in unknown.items()
    ]
    return lambda: sympy.linsolve(equations, list(unknown.values())), None


def fraction_loop(build, sweeps):
    mdp = build()
    rows = {s: [[t[2:] for t in mdp.outcomes(s, a)] for a in mdp.actions(s)] for s in mdp.nonterminal}
    discount = mdp.discount

    def job():
        values = dict.fromkeys(rows, Fraction(0)) | dict(mdp.terminal)
        for _ in range(sweeps):
            values |= {
                state: max(sum(p * (r + discount * values[t]) for t, p, r in outcomes) for outcomes in actions)
                for state, actions in rows.items()
            }
        return values.values()

    return job, digest
