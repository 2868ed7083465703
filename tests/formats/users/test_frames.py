"""pandas and NumPy, in and out."""

import io
import sys
from fractions import Fraction as F

import numpy as np
import pytest
from scipy import sparse

import exactmdp as em

RACING = em.load("racing")
P = [[0.9, 0.1], [0.5, 0.5]]


@pytest.fixture
def pd():
    return pytest.importorskip("pandas")


@pytest.mark.parametrize("form", [list, np.array, np.float32, sparse.csr_matrix])
def test_a_square_array_is_a_chain(form):
    assert em.chain(form(P)).stationary() == {0: F(5, 6), 1: F(1, 6)}
    assert em.solve(em.markov_chain(form(P), np.array([1, 0]), discount=0.5)).values[0] == F(15, 8)


@pytest.mark.parametrize("size", range(2, 8))
def test_a_matrix_is_not_taken_for_rows(size):
    ring = np.roll(np.eye(size), 1, axis=1)
    for matrix in ring, sparse.csr_array(ring):
        assert em.MDP(matrix) == em.markov_chain(matrix) == em.from_arrays(ring)


def test_rows_are_not_taken_for_a_matrix():
    assert em.markov_chain([[0, 1, 1], [1, 2, 1], [2, 0, 1]]).outcomes(0, "go")[0].next == 1
    assert em.MDP(np.array([[s, 0, (s + 1) % 5, 1, 7] for s in range(5)])).outcomes(4, 0)[0][2:] == (0, 1, 7)


def test_a_dataframe_is_a_model(pd):
    frame = em.to_frame(RACING)
    stored = pd.read_csv(io.StringIO(em.to_frame(RACING, floats=True).to_csv()))
    renamed = frame.rename(columns={"next": "Next State", "probability": "p"}).iloc[:, ::-1]
    for rows in frame, stored, renamed, frame.set_index(["state", "action"]), pd.DataFrame(frame.to_numpy()):
        assert em.MDP(rows, ["overheated"]).transitions == RACING.transitions
    steps = pd.DataFrame({"from": [0, 0, 1, 1], "to": [0, 1, 0, 1], "probability": np.ravel(P)})
    shuffled = pd.DataFrame(P, columns=["0", "1"]).iloc[:, ::-1]
    assert em.MDP(steps) == em.MDP(shuffled) == em.from_arrays(P)
    with pytest.raises(em.ModelError, match="'reward' has an empty entry"):
        em.MDP(steps.assign(reward=[1, None, 0, 0]))
    with pytest.raises(em.ModelError, match="the columns are"):
        em.MDP(steps.assign(colour=1))


def test_results_as_frames(pd):
    solution = em.solve(RACING)
    assert em.to_frame(solution).loc["cool"].to_dict() == {
        "values": F(7, 2),
        "policy": "fast",
        "optimal_actions": ("fast",),
    }
    q = em.to_frame(solution.q, floats=True)
    assert (q.loc["warm", "fast"], set(q.dtypes)) == (-10, {np.dtype(float)})
    assert em.to_frame(em.value_iteration(RACING, sweeps=2).steps).loc[(2, "cool"), "values"] == F(11, 4)
    mixed = em.evaluate(RACING, {"cool": {"slow": 0.5, "fast": 0.5}, "warm": "slow"}).policy
    assert em.to_frame(mixed).to_numpy().tolist() == [[F(1, 2), F(1, 2)], [1, 0]]
    assert em.to_frame(em.solve(em.load("grid-2x2")).values).index.tolist() == list(em.load("grid-2x2").states)


def test_every_table_of_every_result(pd):
    chain, programs = em.chain(RACING, "fast"), em.linear_programs(RACING)
    regions, course = em.regions(RACING), chain.after(2, "cool")
    results = [em.policy_iteration(RACING), em.finite_horizon(RACING, 2), em.average_reward(RACING), regions.pieces[0]]
    tables = [*results, results[0].steps, results[1].stages, regions.pieces, course.distributions, chain.classes]
    tables += [programs.dual.solution, programs.dual.constraints, em.expansion(RACING, "slow").coefficients]
    tables += [chain.stationary_distributions, em.variance(RACING, "fast"), em.check(RACING, "V*(cool) = 3.5")]
    for table in tables:
        assert em.to_frame(table).size and em.to_numpy(table).size
    assert em.to_frame(course.distributions).loc[2].tolist() == [F(1, 4), F(1, 4), F(1, 2)]
    assert em.to_numpy(chain, floats=True).tolist() == [[0.5, 0.5, 0], [0, 0, 1], [0, 0, 1]]
    assert em.to_frame(regions).equals(em.to_frame(regions.pieces))
    with pytest.raises(em.FormatError, match="one of its parts: primal, dual"):
        em.to_frame(programs)


def test_arrays_need_no_pandas(monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    values = em.solve(em.load("gambler", constants={"goal": 4})).values
    assert em.to_numpy(values).tolist() == [0, F(4, 25), F(2, 5), F(16, 25), 0]
    assert em.to_numpy(em.solve(RACING).q, floats=True).tolist() == [[2.75, 3.5], [2.5, -10]]
    with pytest.raises(em.FormatError, match="pip install pandas"):
        em.to_frame(values)
    with pytest.raises(em.SolverError, match="a float cannot hold"):
        em.to_numpy(em.evaluate(RACING.subs(gamma="gamma"), "slow").values, floats=True)


def test_records_are_read_by_their_fields(pd):
    ring = [("a", "x", "b", 1, 1), ("b", "x", "c", 1, 0), ("c", "x", "a", 1, 0)]
    frame = em.to_frame(em.MDP(ring))[["next", "action", "state", "reward", "probability"]]
    for records in list(frame.itertuples(index=False)), frame.itertuples(index=False), frame.to_records(index=False):
        assert em.MDP(records) == em.MDP(ring)


def test_the_names_of_the_axes_say_which_way_a_matrix_goes(pd):
    ring = pd.DataFrame(np.roll(np.eye(3), 1, axis=1), [*"abc"], [*"abc"]).rename_axis(index="from", columns="to")
    for matrix in ring, ring.T:
        assert em.MDP(matrix).outcomes("a", "go")[0].next == "b"


def test_a_frame_of_values_can_be_checked(pd):
    assert em.check(RACING, {"V*": em.to_frame(em.solve(RACING).values)}).status == "exact"
