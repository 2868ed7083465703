"""The report, driven in headless Chromium and compared with the exact solver."""

import re
from fractions import Fraction

import pytest
import sympy

import exactmdp as em
from exactmdp.cli.main import main

# Moves a player's slider through all its positions, and returns what the page shows at each.
WALK = """
const player = document.querySelectorAll(".player")[arguments[0]], slider = player.querySelector("input");
const all = (selector, read) => [...player.querySelectorAll(selector)].map(read);
return Array.from({length: +slider.max + 1}, (_, position) => {
  slider.value = position;
  slider.dispatchEvent(new Event("input"));
  return {
    title: player.querySelector("output").textContent,
    rows: all(".figures tbody tr", (row) => [...row.cells].map((cell) => cell.textContent)),
    board: all(".board td:not(.wall)", (cell) =>
      [...cell.querySelectorAll("small, .value, i")].map((part) => part.textContent || part.className)),
  };
});
"""
LOOP = em.MDP([("s", "stay", "s", 1, 2), ("s", "leave", "end", 1, 5)], ["end"])


def assert_shows(seen, mdp, values, best):
    assert [row[0] for row in seen["rows"]] == list(map(str, mdp.states))
    board = {name: rest for name, *rest in seen["board"]}
    for state, (_, decimal, actions, exact) in zip(mdp.states, seen["rows"], strict=True):
        value, expected = values[state], list(best.get(state, ()))
        assert actions == ", ".join(expected)
        if value in (sympy.oo, -sympy.oo):
            assert decimal == exact == ("∞" if value > 0 else "-∞")
        else:
            assert exact == str(value) or len(str(value)) > 160
            assert abs(Fraction(decimal.removeprefix("≈ ")) - value) <= Fraction(1, 20000)
            assert decimal.startswith("≈") == (Fraction(decimal.removeprefix("≈ ")) != value)
        if mdp.grid:
            assert board[state] == [decimal.removeprefix("≈ "), *expected]


@pytest.mark.parametrize(
    ("mdp", "symbol"),
    [
        (em.load("grid-4x3"), "γ"),
        (em.load("russell-norvig").subs(r="r"), "r"),
        (em.load("student").replace(objective="min"), "γ"),
        (em.load("recycling-robot").subs(gamma=0.9, beta=0.5, r_search=2, r_wait=1), "α"),
    ],
    ids=lambda thing: getattr(thing, "name", ""),
)
def test_every_position_shows_the_exact_solution(visit, mdp, symbol):
    positions = visit(mdp, sweeps=2).execute_script(WALK, 0)
    found = em.regions(mdp, symbol)
    irrational = [point for point in found.breakpoints if point.rational is None]
    numbers = set()
    for seen in positions:
        if match := re.match(rf"{symbol} = (-?[\d/]+)( |$)", seen["title"]):
            numbers.add(Fraction(match[1]))
            solution = em.solve(mdp.subs({symbol: match[1]}))
            assert_shows(seen, mdp, solution.values, solution.optimal_actions)
            continue
        point = irrational.pop(0)
        assert float(seen["title"].split("≈")[1]) == pytest.approx(float(point), abs=1e-6)
        sides = [em.solve(mdp.subs({symbol: Fraction(point.decimal(20)) + Fraction(k, 10**15)})) for k in (-1, 1)]
        for state, (_, decimal, actions, _) in zip(mdp.nonterminal, seen["rows"], strict=False):
            assert abs(Fraction(decimal.removeprefix("≈ ")) - sides[0].values[state]) <= Fraction(1, 20000)
            assert set(actions.split(", ")) == {action for side in sides for action in side.optimal_actions[state]}
    assert len(positions) > 40 and not irrational
    assert {point.rational for point in found.breakpoints} - {None} <= numbers
    assert all(any(number in piece.span for number in numbers) for piece in found.pieces)


def test_the_stepper_shows_each_sweep(visit):
    mdp = em.load("russell-norvig")
    positions = visit(mdp, sweeps=8).execute_script(WALK, 1)
    for seen, sweep in zip(positions, em.value_iteration(mdp, 8).steps, strict=True):
        assert seen["title"] == f"Sweep {sweep.number}"
        assert_shows(seen, mdp, sweep.values, sweep.optimal_actions or {})


def test_by_keyboard_alone(visit):
    from selenium.webdriver import ActionChains, Keys
    from selenium.webdriver.support.wait import WebDriverWait

    page = visit(LOOP, sweeps=2)

    def press(*keys):
        ActionChains(page).send_keys(*keys).perform()
        return [output.text for output in page.find_elements("tag name", "output")]

    def tab_to(name):
        for _ in range(20):
            press(Keys.TAB)
            if page.switch_to.active_element.accessible_name == name:
                return
        pytest.fail(f"the keyboard does not reach {name}")

    tab_to("γ")
    assert press(Keys.ARROW_LEFT)[0] == "γ = 89/100 = 0.89"
    tab_to("‹ Breakpoint")
    assert press(Keys.ENTER)[0] == "γ = 3/5 = 0.6"
    assert "stay, leave" in page.find_element("css selector", ".figures").text
    line, area = (page.find_element("css selector", name).rect for name in (".cursor", ".frame"))
    assert (line["x"] - area["x"]) / area["width"] == pytest.approx(0.6, abs=0.01)
    tab_to("Next ›")
    assert press(Keys.SPACE)[1] == "Sweep 1"
    page.find_element("css selector", "[data-move=play]").send_keys(Keys.ENTER)
    WebDriverWait(page, 20, 0.1).until(lambda _: page.find_elements("tag name", "output")[1].text == "Sweep 2")
    assert page.find_element("css selector", "[data-move=play]").text == "Play"


def test_labels_stay_text(visit):
    labels = ["</script><u>a</u>", '"><u>b', "<!--<script>", '<g id="x" $\\frac$&amp;']
    rows = [(s, a, t, 1, k) for s, t in zip(labels, labels[::-1], strict=True) for k, a in enumerate(labels[:2])]
    page = visit(em.MDP(rows, name="</title><u>c", description=labels[0], discount="1/2"), sweeps=1)
    assert page.title == "</title><u>c" and not page.find_elements("tag name", "u")
    assert [(row[0], row[2]) for row in page.execute_script(WALK, 0)[50]["rows"]] == [(s, labels[1]) for s in labels]


def test_a_large_model_says_what_is_left_out(visit):
    rows = [(s, a, min(s + k, 200), 1, -k * k) for s in range(200) for a, k in (("step", 1), ("leap", 2))]
    mdp = em.MDP(rows, [200], discount="1/2")
    page = visit(mdp, sweeps=2)
    sections = [section.text for section in page.find_elements("tag name", "section")]
    assert "transition graph" in sections[0] and "120 of the 201 states" in sections[2]
    assert "closed forms" in sections[3]
    seen = page.execute_script(WALK, 0)[10]
    assert seen["title"] == "γ = 1/2 = 0.5"
    values = em.solve(mdp).values
    assert len(seen["rows"]) == 120 and all(exact == str(values[int(state)]) for state, _, _, exact in seen["rows"])


def test_the_command(tmp_path, capsys):
    (model := tmp_path / "model.yaml").write_text(em.example_text("corridor"), encoding="utf-8")
    assert main(["report", str(model), "-o", str(tmp_path / "page.html"), "--range", "1/2", "1"]) == 0
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "γ = 1/2" in page and "γ = 2/5" not in page and "No further sweep changes them." in page
    assert main(["report", str(model), "-o", str(model)]) == 2
    assert main(["report", "recycling-robot", "-o", str(tmp_path / "no.html")]) == 2
    assert "Give all but one of them a number" in capsys.readouterr().err
    assert model.read_text(encoding="utf-8") == em.example_text("corridor")


# Returns the text of each part of a board's cell that leaves the cell or meets another part, along each slider.
COVERED = """
const faults = new Set();
const box = (part) => {
  if (!part.textContent) return part.getBoundingClientRect();
  const range = document.createRange();
  range.selectNodeContents(part);
  return range.getBoundingClientRect();
};
const meet = (a, b) => a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom && b.top < a.bottom;
for (const player of document.querySelectorAll(".player")) {
  const slider = player.querySelector("input");
  for (let position = +slider.max; position >= 0; position -= position > slider.max - 3 ? 1 : 7) {
    slider.value = position;
    slider.dispatchEvent(new Event("input"));
    for (const value of player.querySelectorAll(".board .value")) {
      const own = box(value), cell = value.parentNode.getBoundingClientRect();
      const others = [...value.parentNode.querySelectorAll("small, i, .remark")].map(box);
      if (own.left < cell.left || own.right > cell.right || others.some((other) => meet(own, other)))
        faults.add(value.textContent);
    }
  }
}
return [...faults];
"""
# Opens every fold, and returns the text of whatever reaches past the right edge.
CUT_OFF = """
document.querySelectorAll("details").forEach((fold) => (fold.open = true));
return [...document.querySelectorAll(arguments[0])]
  .filter((part) => part.getBoundingClientRect().right > document.documentElement.clientWidth)
  .map((part) => part.textContent);
"""


@pytest.mark.parametrize("name", ["gridworld-5x5", "russell-norvig"])
def test_no_figure_is_covered_or_cut_off(visit, emulate, name):
    page = visit(em.load(name), width=360, sweeps=2)
    assert page.execute_script(COVERED) == []
    assert page.execute_script(CUT_OFF, ".board td, #part-3 math") == []
    assert all(button.rect["height"] >= 44 for button in page.find_elements("tag name", "button"))
    emulate(360, "print")
    assert page.execute_script(CUT_OFF, "td, math, svg") == []


def test_a_model_of_seventy_states_has_its_regions(tmp_path):
    rows = [(s, a, min(s + k, 70), 1, -k * k) for s in range(70) for a, k in (("step", 1), ("leap", 2))]
    em.report(em.MDP(rows, [70], discount="1/2"), tmp_path / "page.html", sweeps=1)
    page = (tmp_path / "page.html").read_text(encoding="utf-8")
    assert "Blackwell optimal" in page and "a report finds them" not in page
