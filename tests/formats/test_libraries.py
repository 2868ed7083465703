from fractions import Fraction as F

import numpy as np
import pytest
from scipy import sparse

import exactmdp as em

P = np.array([[[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1, 0, 0]] * 3])
R = np.array([[0, 0], [0, 1], [4, 2]])
R3 = np.repeat(R.T[:, :, None], 3, axis=2)


@pytest.mark.parametrize(
    ("P", "R"),
    [
        (P, R),
        (P.tolist(), R.T.tolist()),
        (P.astype(np.float32), R3),
        ([sparse.csr_matrix(p) for p in P], [sparse.csr_array(r) for r in R3]),
        (list(P), sparse.csr_matrix(R)),
        (P.transpose(1, 0, 2), R3.transpose(1, 0, 2)),
        (P.transpose(1, 2, 0), R),
        ([[["10%", F(9, 10), 0], ["1/10", 0, 0.9], [0.1, 0, 0.9]], P[1].tolist()], R),
    ],
)
def test_forms_of_arrays(P, R):
    assert em.from_arrays(P, R, 0.9, states="012", actions=["wait", "cut"]) == em.load("forest")


def test_rewards_by_state():
    assert [row.reward for row in em.from_arrays(P, [5, 0, 7]).transitions] == [5] * 3 + [0] * 3 + [7] * 3


def test_an_ambiguous_shape_asks_for_the_layout():
    square = [[[1, 0], [1, 0]], [[0, 1], [0, 1]]]
    with pytest.raises(em.ModelError, match="layout="):
        em.from_arrays(square, [[1, 2], [3, 4]])
    found = [em.from_arrays(square, [[1, 2], [3, 4]], layout=x).outcomes(0, 1)[0][2:] for x in ("a,s,s'", "s,a,s'")]
    assert found == [(1, 1, 2), (0, 1, 2)]


@pytest.mark.parametrize(
    ("P", "R", "cause"),
    [
        (P, [1, 2], "R has the shape"),
        (P[:, :1], R, "P has the shape"),
        ([1, 0], None, "P has the shape"),
        (P * [[[1]], [[0]]], R, "sum to 0"),
        (P, [0, 0, -np.inf], "no available action"),
        (P, [0, 0, np.nan], "not a finite"),
    ],
)
def test_faults(P, R, cause):
    with pytest.raises(em.ModelError, match=cause):
        em.from_arrays(P, R)


@pytest.mark.parametrize("name", ["student", "russell-norvig"])
@pytest.mark.parametrize("objective", ["max", "min"])
@pytest.mark.parametrize("options", [{}, {"exact": True}, {"dense": False}])
def test_exported_arrays_have_the_same_values(name, objective, options):
    mdp = em.load(name, discount=0.9, objective=objective)
    arrays = em.to_arrays(mdp, **options)
    back = em.from_arrays(*arrays[:3], layout="a,s,s'", states=arrays.states, actions=arrays.actions)
    values = em.solve(back).values
    assert {s: -values[s] if arrays.negated else values[s] for s in mdp.states} == em.solve(mdp).values


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("is_sparse", [False, True])
def test_pymdptoolbox(is_sparse):
    toolbox, example = pytest.importorskip("mdptoolbox.mdp"), pytest.importorskip("mdptoolbox.example")
    mdp = em.from_arrays(*example.forest(S=6, is_sparse=is_sparse), 0.9)
    theirs = toolbox.PolicyIteration(*example.forest(S=6), 0.9)
    theirs.run()
    assert list(map(float, em.solve(mdp).values.values())) == pytest.approx(theirs.V)
    student = em.load("student", discount=0.9)
    theirs = toolbox.PolicyIteration(*em.to_arrays(student)[:3])
    theirs.run()
    assert list(map(float, em.solve(student).values.values())) == pytest.approx(theirs.V)


def test_quantecon_in_both_forms():
    product = [[5, 10], [-1, -np.inf]], [[(0.5, 0.5), (0, 1)], [(0, 1), (0.5, 0.5)]], 0.95
    pairs = [-1, 5, 10], sparse.csr_matrix([(0, 1), (0.5, 0.5), (0, 1)]), 0.95, [1, 0, 0], [0, 0, 1]
    mdp = em.from_quantecon(*product)
    assert mdp == em.from_quantecon(*pairs)
    assert (mdp.actions(1), em.solve(mdp).values) == ((0,), {0: F(-60, 7), 1: -20})
    markov = pytest.importorskip("quantecon.markov")
    assert em.from_quantecon(markov.DiscreteDP(*product)) == em.from_quantecon(markov.DiscreteDP(*pairs)) == mdp


def test_a_flag_ends_the_episode_whatever_state_it_names():
    table = {0: {0: [(1.0, 1, -1, False)]}, 1: {0: [(0.5, 0, 20, True), (0.5, np.int64(0), 20, True)]}}
    assert em.solve(em.from_gymnasium(table, discount=0.9)).values == {0: 17, 1: 20, "done": 0}


@pytest.mark.parametrize("name", ["FrozenLake", "CliffWalking", "Taxi"])
def test_gymnasium_agrees_with_a_plain_loop(name):
    gymnasium = pytest.importorskip("gymnasium")
    env = gymnasium.make(max(key for key in gymnasium.registry if key.startswith(f"{name}-")))
    table = env.unwrapped.P
    values = dict.fromkeys(table, 0.0)
    for _ in range(45):
        values = {
            s: max(sum(p * (r + (not done) * values[t] / 2) for p, t, r, done in o) for o in actions.values())
            for s, actions in table.items()
        }
    mdp = em.from_gymnasium(env, discount=0.5)
    exact = em.solve(mdp).values
    met = list(mdp.start)  # the states in which an episode can act
    for state in met:
        met += {t for outcomes in table[state].values() for _, t, _, done in outcomes if not done} - set(met)
    assert {s: float(exact[s]) for s in met} == pytest.approx({s: values[s] for s in met}, abs=1e-9)
    last = {t for s in met for outcomes in table[s].values() for _, t, _, done in outcomes if done}
    assert dict(mdp.terminal) == dict.fromkeys(last, 0)
    if name == "FrozenLake":
        assert (list(mdp.terminal), mdp.start) == ([5, 7, 11, 12, 15], {0: 1})
        assert em.solve(mdp.subs(gamma=1)).values[0] == F(14, 17)


def test_the_goal_of_cliff_walking_is_worth_nothing():
    gymnasium = pytest.importorskip("gymnasium")
    env = gymnasium.make(max(key for key in gymnasium.registry if key.startswith("CliffWalking-")))
    for mdp in em.from_gymnasium(env, discount=1), em.from_gymnasium(env.unwrapped.P, discount=1, start=36):
        values = em.solve(mdp).values
        assert (values[47], values[36], len(values)) == (0, -13, 48)
    assert em.solve(em.from_gymnasium(env, discount=1, terminal={47: 20})).values[36] == 7
    with pytest.raises(em.ModelError, match="TransformReward"):
        em.from_gymnasium(gymnasium.wrappers.TransformReward(env, lambda reward: 2 * reward))


def test_a_state_that_is_also_met_in_mid_episode_keeps_its_moves():
    table = {0: {0: [(0.5, 1, 0, False), (0.5, 1, 0, True)]}, 1: {0: [(1.0, 2, 8, True)]}, 2: {0: [(1.0, 2, 5, True)]}}
    assert em.solve(em.from_gymnasium(table, discount=1, start=0)).values == {0: 4, 1: 8, 2: 0, "done": 0}


def test_no_argument_of_from_quantecon_is_ignored():
    ddp = pytest.importorskip("quantecon.markov").DiscreteDP([[1.0]], [[[1.0]]], 0.9)
    given = [{}, {"beta": 0.5}, {"beta": 0}, {"discount": 0.75}]
    assert [em.solve(em.from_quantecon(ddp, **arguments)).values[0] for arguments in given] == [10, 2, 1, 4]
    for arguments in {"Q": 0.5}, {"s_indices": [0]}, {"a_indices": [0]}, {"beta": 0.5, "discount": 0.6}:
        with pytest.raises(em.ModelError, match=next(iter(arguments))):
            em.from_quantecon(ddp, **arguments)


@pytest.fixture
def pd():
    return pytest.importorskip("pandas")


def test_a_labelled_chain_is_read_by_its_labels(pd):
    chain = pd.DataFrame([[1, 0], [0.75, 0.25]], index=["a", "b"], columns=["b", "a"])
    paid = pd.Series({"b": 0, "a": 13})
    steps = pd.DataFrame([[0, 0], [13, 13]], index=["b", "a"], columns=["a", "b"])
    for rewards in paid, paid.to_frame("reward"), paid.to_dict(), steps, [13, 0]:
        # V(a) = 13 + V(b)/2 and V(b) = V(a)/8 + 3V(b)/8
        assert em.solve(em.from_arrays(chain, rewards, 0.5)).values == {"a": F(130, 9), "b": F(26, 9)}
    assert em.from_arrays(chain, paid, states=["b", "a"]).states == ("b", "a")
    assert em.from_arrays(chain, start=pd.Series({"b": 0.25, "a": 0.75})).start == {"a": F(3, 4), "b": F(1, 4)}


def test_labelled_actions_and_states_in_any_order(pd):
    states, actions = ["0", "1", "2"], ["wait", "cut"]
    wait, cut = (pd.DataFrame(p, states, states) for p in P)
    wait, cut = wait.iloc[:, [2, 0, 1]], cut.iloc[[1, 2, 0], ::-1]
    paid = pd.DataFrame(R, states, actions).iloc[[2, 0, 1], ::-1]
    forest = em.load("forest")
    for rewards in paid, paid.T, {action: paid[action] for action in paid}:
        assert em.from_arrays({"wait": wait, "cut": cut}, rewards, 0.9) == forest
        assert em.from_arrays([wait, P[1]], rewards, 0.9, actions=actions) == forest
        assert em.from_arrays(P, rewards, 0.9, states=states, actions=actions) == forest
    with pytest.raises(em.ModelError, match="Pass actions="):
        em.from_arrays([wait, cut], paid)


def test_labels_tell_the_axes_apart(pd):
    stay, swap = (pd.DataFrame(p, ["a", "b"], ["a", "b"]) for p in ([[1, 0], [0, 1]], [[0, 1], [1, 0]]))
    paid = pd.DataFrame([[1, 2], [3, 4]], ["stay", "swap"], ["a", "b"])
    assert em.from_arrays({"stay": stay, "swap": swap}, paid).outcomes("a", "swap")[0][2:] == ("b", 1, 3)


def test_numbers_as_labels(pd):
    chain = pd.DataFrame([[1, 0], [1, 0]], columns=["1", "0"])
    mdp = em.from_arrays(chain, pd.Series({1: 0, 0: 5}), states=["x", "y"])
    assert mdp.outcomes("x", "go")[0][2:] == ("y", 1, 5)


@pytest.mark.parametrize(
    ("rows", "columns", "paid", "states", "cause"),
    [
        ("ab", "ac", "ab", None, "P has the label 'c'"),
        ("ab", "ab", "ax", None, "R has the label 'x'"),
        ("ab", "ab", [0, 1], None, "R has the label 0"),
        ("aa", "aa", "aa", None, "twice"),
        ("ab", "ab", "ab", "xy", "P has the label 'a'"),
    ],
)
def test_labels_that_do_not_match_are_refused(pd, rows, columns, paid, states, cause):
    with pytest.raises(em.ModelError, match=cause):
        em.from_arrays(pd.DataFrame(np.eye(2), [*rows], [*columns]), pd.Series([1, 2], [*paid]), states=states)


def test_labelled_state_action_pairs(pd):
    table = pd.DataFrame({"s": [0, 0, 1], "a": [0, 1, 0], "r": [5, 10, -1], 1: [0.5, 1, 1], 0: [0.5, 0, 0]})
    mdp = em.from_quantecon(table["r"][::-1], table[[1, 0]], 0.95, table["s"].iloc[[2, 0, 1]], table["a"])
    assert em.solve(mdp).values == {0: F(-60, 7), 1: -20}


def test_masked_entries_are_refused():
    with pytest.raises(em.ModelError, match="masked"):
        em.from_arrays(P, np.ma.masked_equal(R, 4))
