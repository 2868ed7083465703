"""Every solver's certificate is accepted, and no false one is, whatever evidence it brings."""

import ast
import copy
import itertools
import json
import random
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import generated
import naive
import pytest
from exactmdp.proofs import check_certificate as checker

import exactmdp as em
from exactmdp.certificates.certificate import certificate, verify, write_certificate
from exactmdp.cli.main import main

SEEDS = range(150)


def small_model(seed, discount=1):
    """Few states, small rewards and mostly sure moves, so that ties, loops and infinities are common."""
    rng = random.Random(seed)
    size, ends = rng.randint(1, 5), rng.randint(0, 2)
    rewards = rng.choice([[0, 0, 0, 1, -1], [0, -1], [0, 1], [0], [-1, 1], [0, 0, 0, 0, -1, "1/2"]])
    rows = [
        (f"s{s}", f"a{a}", f"s{rng.randrange(size + ends)}", p, rng.choice(rewards))
        for s in range(size)
        for a in range(rng.randint(1, 3))
        for p in rng.choice([[1], [1], [1, 0], ["1/2", "1/2"], ["1/3", "2/3"]])
    ]
    terminal = {f"s{size + k}": rng.choice([0, 1, -1, "-3/2"]) for k in range(ends)}
    return em.MDP(rows, terminal, rng.choice(["max", "min"]), discount)


def some_policy(mdp, seed):
    rng = random.Random(seed)
    return {s: rng.choice([*mdp.actions(s), "uniform"]) for s in mdp.nonterminal}


def results(seed):
    mdp = small_model(seed)
    policy = some_policy(mdp, seed)
    for discount in 1, random.Random(seed).choice([0, "1/2", "9/10"]):
        yield em.solve(mdp.subs(gamma=discount))
        yield em.evaluate(mdp.subs(gamma=discount), policy)
    yield em.evaluate(mdp.subs(gamma="gamma"), policy)
    yield em.average_reward(mdp)
    yield em.average_reward(mdp, policy)


def test_each_certificate_is_accepted_and_a_changed_value_is_refused_by_name():
    for seed in SEEDS:
        for result in results(seed):
            data = json.loads(json.dumps(certificate(result)))
            assert (verdict := verify(data, result.mdp)), (seed, data, verdict.reason)
            state = random.Random(seed).choice(list(data["values"]))
            data["values"][state] = "1000/7"
            verdict = verify(data)
            assert not verdict, (seed, data)
            # At γ = 1 a state that only loops on itself drops out of its own equation.
            assert repr(state) in verdict.reason or data["criterion"] in ("total", "average"), (seed, verdict.reason)
            assert "'s" in verdict.reason


@pytest.mark.parametrize("criterion", ["discounted", "total", "average"])
def test_no_worse_policy_passes_for_optimal(criterion):
    refused = 0
    for seed in range(60):
        mdp = small_model(seed, "1/2" if criterion == "discounted" else 1)
        average = criterion == "average"
        best = certificate(em.average_reward(mdp) if average else em.solve(mdp))
        for actions in itertools.islice(itertools.product(*map(mdp.actions, mdp.nonterminal)), 12):
            policy = dict(zip(mdp.nonterminal, actions, strict=True))
            own = certificate(em.average_reward(mdp, policy) if average else em.evaluate(mdp, policy))
            if all(own.get(key) == best.get(key) for key in ("values", "gain", "bias")):
                continue
            for forged in best | own | {"claim": "optimal"}, best | {"policy": policy}:
                verdict = verify(forged)
                assert not verdict and "'s" in verdict.reason, (seed, forged)
                refused += 1
    assert refused > 300


def test_values_at_one_agree_with_a_discount_next_to_one():
    for seed in range(60):
        mdp = small_model(seed)
        near = em.solve(mdp.subs(gamma=1 - Fraction(1, 10**12))).values
        for state, text in certificate(em.solve(mdp))["values"].items():
            if text.endswith("inf"):
                assert near[state] * (-1 if text[0] == "-" else 1) > 10**6
            else:
                assert abs(near[state] - Fraction(text)) < Fraction(1, 10**6)


@pytest.mark.parametrize("objective", ["max", "min"])
@pytest.mark.parametrize(("leaving", "value", "action"), [(1, 5, "stay"), (1, 1, "stay"), (-1, -1, "leave")])
def test_a_spurious_fixed_point_is_refused_whatever_the_evidence(objective, leaving, value, action):
    sense = 1 if objective == "max" else -1
    rows = [("s", "stay", "t", 1, 0), ("s", "stay", "end", 0, 0), ("t", "back", "s", 1, 0)]
    data = certificate(em.solve(em.MDP([*rows, ("s", "leave", "end", 1, sense * leaving)], ["end"], objective, 1)))
    data["values"] |= dict.fromkeys("st", str(sense * value))
    data["policy"]["s"] = action
    for ranks in itertools.product(["-1", "0", "1/2", "1"], repeat=2):
        for w in itertools.product(["-9", "-1", "0", "1", "5"], repeat=2):
            evidence = {"rank": dict(zip("st", ranks, strict=True)), "potential": dict(zip("st", w, strict=True))}
            verdict = verify(data | {"evidence": {"upper": evidence, "lower": evidence}})
            assert not verdict and "may loop for ever" in verdict.reason


def test_a_shifted_bias_is_refused():
    data = certificate(em.average_reward(em.MDP([("a", "go", "b", 1, 3), ("b", "go", "a", 1, 1)])))
    assert (data["values"], data["bias"]) == ({"a": "2", "b": "2"}, {"a": "1/2", "b": "-1/2"})
    for a, b in ("1", "0"), ("0", "-1"):
        assert "may loop" in verify(data | {"bias": {"a": a, "b": b}}).reason


def test_loops_are_checked():
    rows = [("a", "go", "b", 1, 0), ("b", "go", "b", 1, 2), ("c", "go", "c", 1, -1)]
    data = certificate(em.solve(em.MDP(rows, discount=1)))
    assert data["values"] == {"a": "inf", "b": "inf", "c": "-inf"}
    up, down = data["loops"]
    assert (up, down) == ({"states": ["b"], "gain": "2"}, {"states": ["c"], "gain": "-1"})
    assert "explains the infinite value of 'c'" in verify(data | {"loops": [up]}).reason
    assert "in 'a'" in verify(data | {"loops": [up | {"states": ["a"]}, down]}).reason
    assert "in 'b'" in verify(data | {"loops": [up | {"gain": "3"}, down]}).reason
    assert "sign" in verify(data | {"values": data["values"] | {"c": "inf"}}).reason


def test_every_optimal_action_must_be_listed():
    mdp = em.MDP([("s", "stay", "s", 1, 2), ("s", "leave", "end", 1, 5)], ["end"], discount="3/5")
    data = certificate(em.solve(mdp))
    for listed in ["stay"], ["stay", "stay"], ["stay", "leave", "fly"]:
        assert "best actions in 's'" in verify(data | {"optimal_actions": {"s": listed}}).reason


def test_a_formula_that_is_right_at_one_large_point_only_is_refused():
    data = certificate(em.evaluate(em.MDP([("s", "go", "end", 1, 1)], ["end"])))
    for bits in range(1, 200):
        assert not verify(data | {"values": {"s": f"({1 - 2**bits} + gamma)", "end": "0"}})
        assert not verify(data | {"values": {"s": "1", "end": f"({-(2**bits)} + gamma)"}})
    assert verify(data | {"values": {"s": "(2 - 2*gamma)/(2 - 2*gamma)", "end": "0"}})
    assert "divides by zero" in verify(data | {"values": {"s": "0/(gamma - gamma)", "end": "0"}}).reason
    for long in "(1 + 99999*gamma^999999999)", "1/(1 - gamma^200000000)":
        with pytest.raises(em.FormatError, match="too long"):
            verify(data | {"values": {"s": long, "end": "0"}})


@pytest.mark.parametrize("average", [False, True])
def test_whatever_forgery_is_accepted_is_true_by_brute_force(average):
    def expansion(values):
        return {state: naive.gain_and_bias(value) for state, value in values.items()}

    accepted = 0
    for seed in range(60):
        rng, mdp = random.Random(seed), generated.small_model(seed, ["1"], states=3)
        policy = generated.some_policy(mdp, rng, mixed=True)
        best = certificate(em.average_reward(mdp) if average else em.solve(mdp))
        own = certificate(em.average_reward(mdp, policy) if average else em.evaluate(mdp, policy))
        worth, optimum = expansion(naive.discounted_values(mdp, policy, 1 - naive.EPSILON)), naive.near_one(mdp)
        for _ in range(40):
            claimed, numbers = rng.choice([own, best]), rng.choice([own, best])
            data = copy.deepcopy(claimed | {k: numbers[k] for k in ("values", "gain", "bias", "loops") if k in numbers})
            data["policy"], shift = own["policy"], rng.choice([0, 1, -1])
            biases = {s: data["bias"] if s in data["bias"] else data["values"] for s in mdp.states}
            for s in mdp.nonterminal:
                biases[s][s] = str(Fraction(biases[s][s]) + shift * (rng.random() < 0.8))
            for side in data["evidence"].values() if rng.random() < 0.8 else ():
                side["rank"] = {s: str(rng.choice([0, 0, 1, 2])) for s in mdp.nonterminal}
                side["potential"] = {s: str(rng.randint(-2, 2)) for s in mdp.nonterminal}
            if verify(data):
                gains = data["values" if average else "gain"]
                stated = {s: (Fraction(gains.get(s, 0)), Fraction(biases[s][s])) for s in mdp.states}
                assert stated == worth, (seed, data)
                assert data["claim"] == "policy" or stated == expansion(optimum), (seed, data)
                accepted += 1
    assert accepted > 100


def places(data, path=()):
    yield path
    for key in data if isinstance(data, dict) else range(len(data)) if isinstance(data, list) else ():
        yield from places(data[key], (*path, key))


def test_damage_anywhere_gets_a_verdict_or_a_clear_error():
    rows = [("a", "go", "b", 1, 0), ("a", "out", "end", 1, 1), ("b", "go", "c", 1, 2), ("c", "go", "b", 1, 1)]
    mdp = em.MDP(rows, ["end"])
    for result in em.solve(mdp.subs(gamma=1)), em.solve(mdp.subs(gamma=0.5)), em.evaluate(mdp, "uniform"):
        good = certificate(result)
        for *parents, last in list(places(good))[1:]:
            for junk in None, 1.5, [[]], {"x": {}}, "", "1/0", "\x1b[2J", "1e999999999", "١":
                data = holder = copy.deepcopy(good)
                for key in parents:
                    holder = holder[key]
                holder[last] = junk
                try:
                    verdict = verify(data)
                except em.FormatError:
                    assert last in ("format", "version")
                else:
                    assert not verdict and "\x1b" not in verdict.reason, (parents, last, junk)
        assert "does not belong" in verify(good | {"also": "P = NP"}).reason


@pytest.mark.parametrize(
    "content", [b"", b"[1]", b"\xff\x00\xfe", b"[" * 10**6, b'{"a": 1, "a": 2}', b"9" * 10**5], ids=len
)
def test_other_files_are_bad_input(tmp_path, content, capsys):
    (path := tmp_path / "c.json").write_bytes(content)
    assert main(["verify", str(path)]) == checker.main([str(path)]) == 2
    assert "c.json: this is not" in capsys.readouterr().err


def test_an_oversized_file_is_not_read(tmp_path):
    with (path := tmp_path / "c.json").open("wb") as file:
        file.truncate(checker.MAX_BYTES + 1)
    with pytest.raises(em.FormatError, match="limit"):
        verify(path)


def test_long_numbers_leave_the_digit_limit_alone(tmp_path):
    limit = sys.get_int_max_str_digits()
    mdp = em.MDP([("s", "go", "s", 1, Fraction(7**9000, 3**12001))], discount="1/2")
    write_certificate(em.solve(mdp), tmp_path / "c.json")
    assert verify(tmp_path / "c.json", mdp)
    assert checker.whole("1" + "0" * 9000 + "7") == 10**9001 + 7
    assert sys.get_int_max_str_digits() == limit


def test_the_checker_stands_alone(tmp_path):
    script = Path(checker.__file__)
    nodes = list(ast.walk(ast.parse(script.read_text(encoding="utf-8"))))
    modules = [n.module for n in nodes if isinstance(n, ast.ImportFrom)]
    modules += [alias.name for n in nodes if isinstance(n, ast.Import) for alias in n.names]
    assert {name.split(".")[0] for name in modules} <= sys.stdlib_module_names
    write_certificate(em.solve(em.load("racing")), path := tmp_path / "c.json")
    command = [sys.executable, "-I", "-S", "-X", "utf8", script, path]
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stdout) == (0, f"{verify(path)}\n")
    path.write_text(path.read_text().replace("7/2", "3.6"))
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    assert (done.returncode, done.stdout) == (
        1,
        "Refused: the policy's equation for the value fails in 'cool', 'warm'.\n",
    )


def test_the_command_compares_the_model(tmp_path, capsys):
    write_certificate(em.solve(em.load("russell-norvig").subs(r=-2)), path := str(tmp_path / "c.json"))
    assert main(["verify", path, "--model", "russell-norvig", "--set", "r=-2", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["verified"] is True
    assert main(["verify", path, "--model", "russell-norvig"]) == 1
    assert "they differ in the action 'up' in '(1,3)'" in capsys.readouterr().out
    assert main(["verify", path, "--model", "russell-norvig", "--set", "r=-2", "--discount", "0.9"]) == 1
    assert "the discount ('1' in the certificate, '9/10' in the model)" in capsys.readouterr().out
    assert main(["verify", path, "--discount", "0.9"]) == 2


@pytest.mark.parametrize("words", [["solve"], ["evaluate", "--policy", "uniform"], ["average"]])
def test_each_command_writes_a_certificate(tmp_path, words):
    assert main([words[0], "racing", *words[1:], "--certificate", path := str(tmp_path / "c.json")]) == 0
    assert main(["verify", path, "--model", "racing"]) == 0
    assert main(["verify", path, "--model", "forest"]) == 1


def test_the_same_model_may_be_written_otherwise():
    rows = [("a", "go", "b", 1, 1), ("b", "go", "a", 1, 0)]
    data = certificate(em.solve(em.MDP(rows, discount=0.5)))
    split = em.MDP([rows[1], ("a", "go", "b", 0.5, 1), ("a", "go", "b", 0.5, 1)])
    assert verify(data, split).established[-1].endswith("the given one, at γ = 1/2.")
    assert not verify(data, em.MDP([*rows, ("a", "more", "a", 1, 0)]))
    assert not verify(data, em.MDP(rows, objective="min"))


def test_what_cannot_be_certified_says_why(tmp_path):
    racing = em.load("racing")
    with pytest.raises(em.SolverError, match="number for γ"):
        certificate(em.solve(racing.subs(gamma="gamma")))
    with pytest.raises(em.SolverError, match="number for α"):
        certificate(em.evaluate(em.load("recycling-robot"), "uniform"))
    with pytest.raises(em.SolverError, match="probabilities of the policy"):
        certificate(em.evaluate(racing, {"cool": {"slow": "p", "fast": "1-p"}, "warm": "slow"}))
    with pytest.raises(em.FormatError, match="both written"):
        certificate(em.solve(em.MDP([(1, "go", "1", 1, 0)], ["1"], discount=1)))
    (path := tmp_path / "model.yaml").write_text("kept")
    with pytest.raises(em.FormatError, match="input"):
        write_certificate(em.solve(racing), path, [path])
    assert path.read_text() == "kept"
