"""The definitions, as plain loops over `Fraction`. Nothing here uses the solvers."""

from fractions import Fraction
from itertools import product

from sympy import oo

EPSILON = Fraction(1, 10**80)


def gauss(matrix, right):
    rows = [[*map(Fraction, row), Fraction(b)] for row, b in zip(matrix, right, strict=True)]
    for i in range(len(rows)):
        pivot = next(k for k in range(i, len(rows)) if rows[k][i])
        rows[i], rows[pivot] = rows[pivot], rows[i]
        rows[i] = [x / rows[i][i] for x in rows[i]]
        for k, row in enumerate(rows):
            if k != i and row[i]:
                rows[k] = [x - row[i] * y for x, y in zip(row, rows[i], strict=True)]
    return [row[-1] for row in rows]


def shares(rule):
    return rule if isinstance(rule, dict) else {rule: 1}


def q_value(mdp, values, state, action, discount):
    return sum(t.probability * (t.reward + discount * values[t.next]) for t in mdp.outcomes(state, action))


def best(mdp):
    return max if mdp.objective == "max" else min


def sweep(mdp, values, policy=None, order=None):
    new = dict(values)
    for state in order or mdp.nonterminal:
        q = {a: q_value(mdp, new if order else values, state, a, mdp.discount) for a in mdp.actions(state)}
        new[state] = sum(p * q[a] for a, p in shares(policy[state]).items()) if policy else best(mdp)(q.values())
    return new


def zeros(mdp):
    return dict.fromkeys(mdp.nonterminal, Fraction(0)) | dict(mdp.terminal)


def discounted_values(mdp, policy, discount):
    index = {state: i for i, state in enumerate(mdp.states)}
    matrix = [[int(i == j) for j in index.values()] for i in index.values()]
    right = list(zeros(mdp).values())
    for state in mdp.nonterminal:
        for action, share in shares(policy[state]).items():
            for t in mdp.outcomes(state, action):
                matrix[index[state]][index[t.next]] -= discount * share * t.probability
                right[index[state]] += share * t.probability * t.reward
    return dict(zip(mdp.states, gauss(matrix, right), strict=True))


def gain_and_bias(near_one):
    """Read g and h off g/ε + h + O(ε). In small models they are short fractions."""
    gain = (near_one * EPSILON).limit_denominator(10**25)
    return gain, (near_one - gain / EPSILON).limit_denominator(10**25)


def limit(near_one):
    gain, bias = gain_and_bias(near_one)
    return oo if gain > 0 else -oo if gain < 0 else bias


def values(mdp, policy):
    if mdp.discount < 1:
        return discounted_values(mdp, policy, mdp.discount)
    found = {state: limit(value) for state, value in discounted_values(mdp, policy, 1 - EPSILON).items()}
    if mdp.unending:
        found |= dict.fromkeys(may_never_end(mdp, policy), oo if mdp.unending == "inf" else -oo)
    return found


def may_never_end(mdp, policy):
    ahead = {state: {state} for state in mdp.states}
    for _ in mdp.states:
        for state in mdp.nonterminal:
            for action in shares(policy[state]):
                ahead[state] = ahead[state].union(
                    *(ahead[t.next] for t in mdp.outcomes(state, action) if t.probability)
                )
    return [state for state in mdp.states if any(ahead[later].isdisjoint(mdp.terminal) for later in ahead[state])]


def policies(mdp):
    for actions in product(*map(mdp.actions, mdp.nonterminal)):
        yield dict(zip(mdp.nonterminal, actions, strict=True))


def brute_force(mdp):
    """Return V*, and the actions that optimal policies take."""
    table = [(policy, values(mdp, policy)) for policy in policies(mdp)]
    optimal = {state: best(mdp)(found[state] for _, found in table) for state in mdp.states}
    winners = [policy for policy, found in table if found == optimal]
    return optimal, {state: {policy[state] for policy in winners} for state in mdp.nonterminal}


def near_one(mdp):
    """Return V* at a discount so near to 1 that the optimal policies are the Blackwell-optimal ones."""
    table = [discounted_values(mdp, policy, 1 - EPSILON) for policy in policies(mdp)]
    return {state: best(mdp)(found[state] for found in table) for state in mdp.states}


def distance(first, second):
    return max(abs(first[state] - second[state]) for state in first)


def has_no_best(mdp):
    """Tell whether a policy that ends can gain without bound, by staying in a loop longer and longer."""
    worst = oo if mdp.objective == "min" else -oo
    if mdp.unending != ("inf" if worst == oo else "-inf"):
        return False
    optimal, _ = brute_force(mdp)
    rows = [
        t
        for t in mdp.transitions
        if optimal[t.state] != worst and all(optimal[o.next] != worst for o in mdp.outcomes(t.state, t.action))
    ]
    return bool(rows) and -worst in brute_force(mdp.replace(transitions=rows, unending=None))[0].values()
