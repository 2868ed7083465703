"""Limits, and a seeded fuzz of every reader. EXACTMDP_FUZZ multiplies the number of rounds."""

import io
import os
import random
import re
import tracemalloc
import zipfile

import openpyxl
import pytest

import exactmdp as em
from exactmdp.formats.by_state.sources import load_values
from exactmdp.formats.files.limits import MAX_BYTES
from exactmdp.formats.models.loading import parse_model
from exactmdp.formats.models.saving import model_text

ROUNDS = 250 * int(os.environ.get("EXACTMDP_FUZZ", 1))
RACING = em.load("racing")
PIECES = [*"[]{}(),:;*&!|#\"'-=.%/^\\\n\t 019γ½²\0é", "null", "true", "{}", "[]", "&a ", "*a", "1e9999999", "9" * 5000]
PIECES += ["to", "reward", "terminal", "start", "uniform", "? ", "- ", "1/0", "\\ud800", "T:", "@model", "1,000"]
MODELS = {
    **{f"{name}.yaml": em.example_text(name) for name in ("racing", "forest", "gridworld-5x5", "corridor")},
    **{f"m.{kind}": model_text(RACING, kind) for kind in ("yaml", "json", "csv", "drn")},
    "plain.drn": re.sub("//.*", "", model_text(RACING, "drn")),
    "m.txt": "discount: 0,9\nterminal: b\nfrom;to;p;cost;done\na;b;0,5;1;yes\na;a;1/2;x;no\nx;parameter;;2\na;start",
    "chain.yaml": "chain: [[a,a,p], {from: a, to: b, p: 1-p}]\nrewards: {a: 1}\nterminal: {b: 2}\nparameters: {p: .5}",
    "slip.yaml": "grid: [[S, m], [., +1]]\nslip: {left: .1}\nrewards: {m: 2}\npaid: exit\nstart: [1, 1]",
    "m.mdp": "discount: 1\nvalues: cost\nstates: a b\nactions: 2\nstart: 0.5 0.5\nT: * identity\nT: 0 : a reset\n"
    "T: 1\n1 0\n0 1\nT: 1 : b : * 0.5\nR: * : a : * 1\nR: 0 : b\n1 2",
    "m.pexp": '# Transitions (MDP)\n2 2 3\n0 0 0 0.5 a\n0 0 1 0.5 a\n1 1:1\n# Labels\n0="init"\n0: 0\n'
    "# State rewards\n2 1\n0 2\n# Transition rewards\n2 2 1\n0 0 1 3",
}


def mutants(text, seed):
    rng = random.Random(seed)
    for _ in range(ROUNDS):
        words = re.findall(r"\w+|\W", text)
        for _ in range(rng.randint(1, 3)):
            begin = rng.randrange(len(words) + 1)
            words[begin : begin + rng.choice([0, 1, 1, 1, 2, 9])] = rng.choice(
                [[], [rng.choice(PIECES)], rng.choices(words or " ")]
            )
        yield "".join(words)


def refusals(read, inputs):
    """Count the inputs that get our own error, with a message; any other exception fails the test."""
    count = 0
    for given in inputs:
        try:
            read(given)
        except em.ExactMDPError as error:
            count += bool(str(error))
        except Exception as error:
            error.add_note(repr(given)[:3000])
            raise
    return count


@pytest.mark.parametrize("name", MODELS)
def test_fuzzed_models(name):
    assert parse_model(MODELS[name], name).states
    assert 0 < refusals(lambda text: parse_model(text, name), mutants(MODELS[name], name)) < ROUNDS


@pytest.mark.parametrize(
    ("read", "model", "name", "text"),
    [
        (em.load_policy, "racing", "p.txt", "cool={fast: p, slow: 1-p}, *=slow"),
        (em.load_policy, "grid-2x2", "p.txt", "↓→ . / ^ ."),
        (em.load_policy, "racing", "p.yaml", "policy:\n  cool: {fast: 1, slow: 0}\n  warm: slow"),
        (em.load_policy, "racing", "p.csv", "state,action,p\ncool,fast,0.5\ncool,slow,0.5\nwarm,slow"),
        (load_values, "racing", "v.csv", "cool;1,5\nwarm;2"),
        (load_values, "racing", "v.json", '{"cool": 1, "*": "1/(1-γ)"}'),
    ],
)
def test_fuzzed_policies_and_values(file, read, model, name, text):
    mdp = em.load(model)
    assert 0 < refusals(lambda text: read(mdp, file(name, text)), mutants(text, name)) < ROUNDS


def repacked(change):
    book, packed, result = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    for row in ["s", "s'", "p"], ["a", "a", 1]:
        book.active.append(row)
    book.save(packed)
    with zipfile.ZipFile(packed) as source, zipfile.ZipFile(result, "w", zipfile.ZIP_DEFLATED) as target:
        for name in source.namelist():
            text = source.read(name).decode()
            target.writestr(name, change(text) if name.endswith("sheet1.xml") else text)
    return result.getvalue()


def test_damaged_workbooks(file):
    whole = repacked(lambda text: text)
    assert em.load(file("m.xlsx", whole)).states == ("a",)
    damaged = [b"", whole[:-30], repacked(lambda text: text[:-40]), repacked(lambda text: "<a/>")]
    damaged.append(repacked(lambda text: text.replace('<row r="2"', '<row r="999999999"')))
    assert refusals(lambda data: em.load(file("m.xlsx", data)), damaged) == len(damaged)


@pytest.mark.parametrize(
    ("name", "make"),
    [
        ("deep.yaml", lambda: "[" * 100_000),
        ("deep.yaml", lambda: "- " * 100_000 + "x"),
        ("deep.json", lambda: "[" * 100_000),
        ("deep.json", lambda: "[" * 200 + "]" * 200),
        ("alias.yaml", lambda: "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))),
        ("alias.yaml", lambda: "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(1200))),
        ("bomb.xlsx", lambda: repacked(lambda text: text + " " * 30_000_000)),
        ("wide.mdp", lambda: "states: 99999999999\nactions: 2"),
        ("dense.mdp", lambda: "states: 10000\nactions: 2\nT: * uniform"),
        ("grid.yaml", lambda: "grid: |\n" + ("  " + "." * 1000 + "\n") * 1000),
        ("long.csv", lambda: "a\n" * 5_000_001),
        ("long.json", lambda: "[" + "[]," * 5_000_000 + "[]]"),
    ],
)
def test_limits(file, name, make):
    with pytest.raises(em.LimitError, match="limit"):
        em.load(file(name, make()))


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("", "no transitions are given for '0' in '0'"),
        ("T: 0 : 0 uniform", "no transitions are given for '0' in '1'"),
        ("T: * identity\nT: * identity", "limit"),
        ("T: * identity\nT: 0 : 3999999 : 0 0.5", "5: the probabilities of '0' in '3999999' sum to 3/2"),
        ("T: * identity\ndiscount: 5", "5: the discount is 5"),
    ],
)
def test_a_few_words_for_millions_of_states_are_refused_unexpanded(rest, message):
    tracemalloc.start()
    try:
        with pytest.raises(em.ExactMDPError, match=message):
            parse_model(f"states: 4000000\nactions: 1\nstart: uniform\n{rest}", "m.mdp")
        assert tracemalloc.get_traced_memory()[1] < 10**7
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("name", "state", "text"),
    [
        ("m.yaml", "  {0}:\n    a: {{{0}: 1, reward: 2}}\n", "transitions:\n{}"),
        ("m.yaml", "  - {{state: {0}, action: a, next: {0}, p: 1}}\n", "transitions:\n{}"),
        ("m.json", '"{0}":{{"a":{{"{0}":1}}}},', '{{"transitions":{{{}"z":{{"a":"z"}}}}}}'),
    ],
)
def test_outcomes_are_counted_before_parsing(monkeypatch, name, state, text):
    monkeypatch.setattr("exactmdp.formats.models.model_file.MAX_TRANSITIONS", 100)
    assert parse_model(text.format("".join(map(state.format, range(95)))), name)
    with pytest.raises(em.LimitError, match="more than 100 transitions"):
        parse_model(text.format("".join(map(state.format, range(105)))) + "}", name)


def test_short_numerals_share_one_allowance(monkeypatch):
    monkeypatch.setattr("exactmdp.arithmetic.reading.bounded.MAX_BITS", 10**6)
    parameters = "".join(f"  x{n}: {n + 1}e99999\n" for n in range(9))
    with pytest.raises(em.LimitError, match=r"m\.yaml:5: .* digits together"):
        parse_model(f"parameters:\n{parameters}transitions: []", "m.yaml")


def test_a_huge_file_is_not_read(file):
    path = file("m.csv", "")
    os.truncate(path, MAX_BYTES + 1)
    with pytest.raises(em.LimitError, match="larger than"):
        em.load(path)


def test_what_is_no_model_file(tmp_path, file):
    sources = [tmp_path, tmp_path / "none.yaml", "a\0b", file("m.csv", bytes(range(256))), file("m.nm", "mdp"), {}]
    assert refusals(em.load, sources) == len(sources)


def test_a_chain_of_100000_states_meets_no_recursion_limit(file):
    rows = "".join(f"{n},{n + 1},1,1\n" for n in range(100_000))
    assert len(em.load(file("m.csv", f"terminal: 100000\ns,s',p,r\n{rows}")).states) == 100_001
