import re
from fractions import Fraction as F

import pytest

import exactmdp as em
from exactmdp.formats.files.yaml_tree import parse_tree

MODEL = em.MDP([("s", "a", "s", "1/4", 2), ("s", "a", "t", "3/4", 2), ("s", "b", "t", 1, 0)], ["t"])


@pytest.mark.parametrize(
    "transitions",
    [
        "[[s, a, s, 0.25, 2], [s, a, t, 75%, 2], [s, b, t, 1, 0]]",
        "[[s, a, s, ¼], [s, a, t, 3/4], [s, b, t, 1]]\nrewards: {s: {a: 2}}",
        "[{s: s, a: a, s': s, p: .25, r: 2}, {State: s, action: a, to: t, prob: .75, reward: 2}, [s, b, t, 1, 0]]",
        "{s: {a: {s: [1/4, 2], t: {probability: 3/4, reward: 2}}, b: t}, t: }",
        "{s: {a: {to: {s: 1/4, t: 3/4}, reward: 2}, b: {next: t}}}",
        "{s: {a: {s: 1/4, t: 3/4, reward: 2}, b: {t: 1}}}",
        "{s: {a: [[s, 1/4, &r 2], {next: t, p: 3/4, r: *r}], b: [[t, 1]]}}",
    ],
)
def test_forms(file, transitions):
    assert em.load(file("m.yaml", f"Terminal: t\ntransitions: {transitions}")) == MODEL


def test_terminals_may_be_listed_without_brackets(file):
    assert list(em.load(file("m.yaml", "terminal: t, (1,3)\nchain: {s: t}")).terminal) == ["t", "(1,3)"]


def test_a_chain(file):
    expected = em.markov_chain({"a": {"a": 0.5, "b": 0.5}, "b": {"a": 1}}, {"a": 3})
    assert em.load(file("m.yml", "chain: {a: {a: 1/2, b: 1/2}, b: a}\nrewards: {a: 3}")) == expected
    assert em.load(file("m.yml", "chain: [[a, a, .5, 3], [a, b, .5, 3], [b, a, 1, 0]]")) == expected


def test_words_stay_as_they_were_typed(file):
    mdp = em.load(file("m.yaml", "transitions: {no: {on: {010: 1}}, 010: {off: {to: 1}}, to: {1.0: no}}"))
    assert [row[:3] for row in mdp.transitions] == [("no", "on", "010"), ("010", "off", "to"), ("to", "1.0", "no")]


def test_json_numbers_are_read_as_their_text(file):
    text = f'{{"discount": 0.99999999999999999999, "transitions": [[[1, 2], true, [1, 2], 1, 1{"0" * 5000}]]}}'
    mdp = em.load(file("m.json", text))
    assert (mdp.discount, mdp.transitions) == (1 - F(1, 10**20), (("(1,2)", "true", "(1,2)", 1, 10**5000),))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_encodings(file, encoding, newline):
    text = f"transitions:{newline}  - [café, a, café, ½, –2]{newline}\u00a0 - [café, a, café, ½, 0]{newline}"
    assert em.load(file("m.yaml", text, encoding)).transitions[0] == ("café", "a", "café", F(1, 2), -2)


ROW = "transitions:\n  - [s, a, s, 1, 0]\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (ROW + "discont: 0.9", "3: 'discont' is not a key here. Did you mean 'discount'?"),
        (ROW + "discount: 0.9\ndiscount: 0.5", "4: the key 'discount' is given twice"),
        (ROW + "discount: 0.9\ngamma: 0.5", "4: 'gamma' repeats"),
        (ROW + "discount: 0,9", "3: the discount: cannot read '0,9'"),
        (ROW + "discount: 2", "3: the discount is 2"),
        (ROW + "parameters: {q: 1}", "3: the model has no symbol 'q'"),
        (ROW + "start: z", "3: the start: there is no state 'z'"),
        (ROW + "slip: 0.2", "3: 'slip' belongs to"),
        (ROW + "format: 2", "3: this release reads format 1"),
        (ROW + "  - [s, b, s, 0.9, 0]", "3: the probabilities of 'b' in 's' sum to 9/10"),
        (ROW + "  - [s, b, s, 1, 0,5]", "3: expected [state, action, next, probability, reward], but found 6"),
        (ROW + "  - [s, b, s, 1]", "3: expected [state"),
        (ROW + "  - [s, b, (1,1), 1, 0]", "3: '(1' is cut off at a comma"),
        (ROW + "\t- [s, b, s, 1, 0]", "3: this is not valid YAML"),
        (ROW + "---\ndiscount: 1", "3: a second document"),
        (ROW + "name: !!python/object/apply:os.getcwd []", "3: the tag"),
        ("transitions:\n  s:\n    a: {s:1}", "3: 's:1' reads as one word"),
        ("transitions:\n  s:\n    a: {s: 1, reward: 0,5}", "3: '5' stands alone"),
        ("transitions:\n  s:\n    a: {to: s, rewrd: 1}", "3: 'rewrd' is not a key here. Did you mean 'reward'?"),
        ("transitions:\n  s:\n    a: {to: {s: [1, 1]}, reward: 1}", "3: there is a reward both"),
        ("transitions:\n  cool:\n    a:\n      col: 1", "4: the state 'col' has no actions"),
        ("name: x\ngrid:\n  . . +1\n  . # -1", "2: write 'grid: |'"),
        ("grid: |\n  . +1\nslip: 2", "3: the grid's slip"),
        ("# nothing", "1: expected a model"),
        (ROW + "  - [' s', b, s, 1, 0]", "3: nothing leads to the state ' s'"),
    ],
)
def test_errors_give_the_line_and_the_cause(file, text, message):
    with pytest.raises(em.ExactMDPError, match=re.escape(f"m.yaml:{message}")):
        em.load(file("m.yaml", text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"name": "[\\"{",\n"transitions": [\n["s","a","s",1,0],\n["s","b","s",2,0]]}', "4: the probabilities"),
        ('{"transitions": {"s": {"a": "s",\n\n"a": "s"}}}', "3: the key 'a' is given twice"),
        ('{"transitions": [\n["s","a","s",1,NaN]]}', "2: 'a' in 's': cannot read 'NaN'"),
        ('{"transitions":\n[}', "2: this is not valid JSON"),
    ],
)
def test_json_errors_have_lines(file, text, message):
    with pytest.raises(em.ExactMDPError, match=re.escape(f"m.json:{message}")):
        em.load(file("m.json", text))


def test_a_part_inside_an_alias_is_placed_at_the_alias():
    assert parse_tree("a: &x [1, 2]\nb: *x", "f").mapping()["b"].item(1).place == "f:2"
