"""Pages on a phone and on paper, measured in Chromium."""

import base64
import re
import shutil
import subprocess
from pathlib import Path

import pytest

import exactmdp as em
from exactmdp.cli.main import main
from exactmdp.document.blocks import Equations, Heading, Items, Paragraph, Table
from exactmdp.document.maths import formula, name
from exactmdp.document.writing import write
from exactmdp.formats.models.loading import example_names

MEASURES = Path(__file__).with_name("measures.js").read_text(encoding="utf-8")
ON_A_PHONE = ["scrolling", "cutOff", "overlapping", "pictureText", "commands", "jumping"]
PHONE, PAPER = 375, 657  # pixels; the second is A4 within its margins
SETTINGS = {"recycling-robot": ["--set", "beta=0.5", "--set", "r_search=2", "--set", "r_wait=1", "--discount", "0.9"]}
SETTINGS["car-rental"] = ["--set", "cars=2"]
SETTINGS["tsitsiklis-van-roy"] = ["--set", "epsilon=0.1"]
MACHINE = em.MDP(
    [
        ("good", "run", "good", "0.7", 10),
        ("good", "run", "worn", "0.3", 10),
        ("worn", "run", "worn", 1, 4),
        ("worn", "repair", "good", 1, -5),
    ],
    discount="0.9",
)
needs_poppler = pytest.mark.skipif(not shutil.which("pdftotext"), reason="Poppler is not installed")


def faults(page, emulate):
    found = page.execute_script(MEASURES, ON_A_PHONE)
    emulate(PAPER, "print")
    return found + page.execute_script(MEASURES, ["cutOff", "overlapping"])


@pytest.mark.parametrize("example", example_names())
def test_the_pages_of_every_example(open_page, emulate, tmp_path, example):
    commands = [("report", "--sweeps", "2"), ("explain", "sweeps", "--sweeps", "1")]
    for command, *words in (
        commands if example in SETTINGS or isinstance(em.load(example), em.MDP) else [("explain", "--horizon", "2")]
    ):
        path = tmp_path / f"{command}.html"
        numbers = ["--set", "alpha=0.5"] if example == "recycling-robot" and command == "explain" else []
        assert main([command, example, *words, *SETTINGS.get(example, []), *numbers, "-o", str(path)]) == 0
        assert faults(open_page(path, PHONE), emulate) == []


@pytest.mark.parametrize("theorem", ["contraction", "return-bound"])
def test_a_proof(open_page, emulate, tmp_path, capsys, theorem):
    assert main(["prove", theorem, "--format", "html"]) == 0
    (path := tmp_path / "proof.html").write_text(capsys.readouterr().out, encoding="utf-8")
    assert faults(open_page(path, PHONE), emulate) == []


def test_what_cannot_break_scrolls_by_itself(open_page, emulate, tmp_path):
    word = "W" * 30
    math = formula("V(", name(word), ")")
    document = [Heading([word, math]), Paragraph([word * 2, math]), Items([math]), Equations([math])]
    document.append(Table(["a"] * 12, [["123456"] * 12]))
    (path := tmp_path / "wide.html").write_text(write(document, "html", whole=True), encoding="utf-8")
    assert open_page(path, PHONE).execute_script(MEASURES, ON_A_PHONE) == []


def test_long_names_on_a_phone(visit, emulate):
    states = [f"the warehouse on the {side} side of town" for side in ("north", "south", "east")]
    actions = [f"order another pallet by {way}" for way in ("rail", "road")]
    rows = [(s, a, states[(i + k) % 3], 1, i - k) for i, s in enumerate(states) for k, a in enumerate(actions)]
    page = visit(em.MDP(rows, discount="1/2"), PHONE, sweeps=2)
    assert (
        page.find_element("css selector", ".figures tr:last-child td:nth-child(3)").get_property("innerText") in actions
    )
    assert faults(page, emulate) == []


def test_a_phone_shows_the_whole_graph(visit, emulate):
    page = visit(MACHINE, PHONE, sweeps=2)
    texts = [text.text for text in page.find_elements("css selector", "#part-0 .on-narrow text")]
    assert (texts.count("run"), texts.count("repair")) == (2, 1)
    assert faults(page, emulate) == []


def test_the_moving_grid(visit, emulate):
    page = visit(em.load("russell-norvig"), PHONE, sweeps=2)
    cells = {cell.text.split()[0]: cell for cell in page.find_elements("css selector", "#part-2 .board td:not(.wall)")}
    assert cells["(4,2)"].text.split() == ["(4,2)", "-1", "end", "-1"] and cells["(1,1)"].text.endswith("S")
    assert [state for state, cell in cells.items() if "ends" in cell.get_attribute("class")] == ["(4,3)", "(4,2)"]
    for start in 0, 10**5:  # the slider is reached from above, and from below
        for player in page.find_elements("css selector", ".player"):
            script = """
                scrollTo(0, arguments[1]);
                arguments[0].querySelector("input").focus();
                const [controls, board] = [".controls", ".board"].map((part) => arguments[0].querySelector(part).getBoundingClientRect());
                return [controls.top, board.top - controls.bottom, innerHeight - board.bottom];
            """  # noqa: E501
            assert min(page.execute_script(script, player, start)) >= -1
    emulate(PHONE, forced_colors="active", prefers_color_scheme="dark")
    paper = page.find_element("tag name", "body").value_of_css_property("background-color")
    arrow = page.find_element("css selector", ".board i").value_of_css_property("background-color")
    wall = page.find_element("css selector", ".board .wall")
    assert paper != arrow and paper != wall.value_of_css_property("color") and wall.text


def test_a_breakpoint_says_what_changes(visit):
    page = visit(MACHINE, sweeps=5)
    note = "#part-2 .note"
    assert "0.731707" in page.find_element("css selector", note).text
    page.find_element("css selector", "[data-move=earlier]").click()
    said = page.find_element("css selector", note)
    assert "In worn, the best action changes from run to repair." in said.text and "0.731707" in said.text
    assert said.find_element("tag name", "mfrac").text.split() == ["30", "41"]


def test_the_error_plot_marks_the_sweep(visit):
    page = visit(MACHINE, sweeps=5)
    for sweep in range(4):
        line = page.find_element("css selector", "#part-4 .cursor").rect
        tick = next(t.rect for t in page.find_elements("css selector", "#part-4 text") if t.text == str(sweep))
        assert line["x"] + line["width"] / 2 == pytest.approx(tick["x"] + tick["width"] / 2, abs=1.5)
        page.find_element("css selector", "[data-move=forward]").click()


def test_many_ties_fold(visit, emulate):
    actions = [f"a{k}" for k in range(30)]
    page = visit(em.MDP([("s", a, "end", 1, 1) for a in actions], ["end"], discount=1), PHONE, sweeps=1)
    for section in "#part-1", "#part-2":
        fold = page.find_element("css selector", f"{section} .fold")
        assert "a29" not in fold.get_property("innerText")
        page.execute_script("arguments[0].querySelector('summary').click()", fold)
        assert re.findall(r"a\d+", fold.get_property("innerText")) == actions


def test_a_page_takes_its_files_name(tmp_path):
    em.save(MACHINE, model := tmp_path / "machine.yaml")
    for command, title in ("report", "machine"), ("explain", "machine: a worked solution"):
        assert main([command, str(model), "-o", str(tmp_path / "out.html")]) == 0
        assert f"<title>{title}</title>" in (tmp_path / "out.html").read_text(encoding="utf-8")
    assert "<h1>week 3</h1>" in em.report(MACHINE, tmp_path / "week 3.html", sweeps=1)


def handout():
    return em.explain(em.load("russell-norvig"), "solution", "sweeps", "rounds")


def last_lines(pdf):
    text = subprocess.run(["pdftotext", "-layout", pdf, "-"], capture_output=True, text=True, check=True).stdout
    pages = [[line.strip() for line in page.splitlines() if line.strip()] for page in text.split("\f")[:-1]]
    return [lines[-2] if lines[-1].isdigit() else lines[-1] for lines in pages]


def test_a_long_handout_has_contents_and_short_lines(open_page, emulate, tmp_path):
    handout().save(path := tmp_path / "handout.html")
    page = open_page(path, 1600)
    links = page.find_elements("css selector", "nav a")
    targets = [page.find_element("css selector", link.get_dom_attribute("href")) for link in links]
    assert [link.text for link in links] == [h.text for h in page.find_elements("tag name", "h2")]
    assert [link.text for link in links] == [target.text for target in targets] != []
    assert page.find_element("css selector", "h2 + p").rect["width"] < 750
    assert "Contents" not in write(em.explain(MACHINE).document, "html", whole=True)
    assert faults(open_page(path, PHONE), emulate) == []


def many_parts():
    """Parts of every length, so that some heading falls at the foot of a page."""
    document = [Heading("Title")]
    for k in range(40):
        document += [Heading(f"Heading {k}", 2), Table(["n"], [["row"]] * (1 + 7 * k % 19))]
    return document


@needs_poppler
def test_no_heading_is_stranded_in_print(open_page, tmp_path):
    (path := tmp_path / "parts.html").write_text(write(many_parts(), "html", whole=True), encoding="utf-8")
    printed = open_page(path).execute_cdp_cmd("Page.printToPDF", {})
    (pdf := tmp_path / "parts.pdf").write_bytes(base64.b64decode(printed["data"]))
    assert set(last_lines(pdf)[1:]) == {"row"}


@needs_poppler
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_no_heading_is_stranded_in_latex(tmp_path):
    (tmp_path / "parts.tex").write_text(source := write(many_parts(), "latex"), encoding="utf-8")
    subprocess.run(["pdflatex", "-interaction=nonstopmode", "parts.tex"], cwd=tmp_path, capture_output=True, check=True)
    assert set(last_lines(tmp_path / "parts.pdf")[1:]) == {"row"} and "Contents" in source


@needs_poppler
def test_a_wall_prints_without_backgrounds(open_page, tmp_path):
    em.explain(em.load("russell-norvig"), "equations").save(path := tmp_path / "grid.html")
    printed = open_page(path).execute_cdp_cmd("Page.printToPDF", {"printBackground": False, "pageRanges": "1"})
    pixels = subprocess.run(
        ["pdftoppm", "-gray", "-r", "50"], input=base64.b64decode(printed["data"]), capture_output=True, check=True
    ).stdout
    assert len(re.findall(rb"[\x50-\x68]{20,40}", pixels)) >= 15  # rows of a block in the wall's grey


@pytest.mark.parametrize(
    ("command", "title"),
    [
        ("learn TRIPS --method q-learning --step-size 1/2", "trips: Q-learning"),
        ("explain TRIPS --method sarsa --step-size alpha --lambda 1/2", "trips: a worked solution"),
        ("explain taxicab --criterion average --round 2", "The taxicab"),
        ("lp maintenance --criterion average", "Machine maintenance"),
    ],
)
def test_the_pages_of_learning_and_the_long_run(open_page, emulate, tmp_path, capsys, command, title):
    (trips := tmp_path / "trips.txt").write_text("B, east, -1, C, east, -1, D, exit, 10, end", encoding="utf-8")
    assert main([str(trips) if word == "TRIPS" else word for word in [*command.split(), "--format", "html"]]) == 0
    (path := tmp_path / "page.html").write_text(capsys.readouterr().out, encoding="utf-8")
    page = open_page(path, PHONE)
    assert page.title.startswith(title) and "discounted" not in page.find_element("tag name", "main").text
    assert faults(page, emulate) == []


def test_the_exponent_of_a_fraction_stands_above_its_bar(open_page, emulate, tmp_path, capsys):
    assert main(["horizon", "toymaker", "n", "--discount", "1", "--format", "html"]) == 0
    (path := tmp_path / "page.html").write_text(capsys.readouterr().out, encoding="utf-8")
    page = open_page(path, PHONE)
    base, exponent = (part.rect for part in page.find_elements("css selector", ".equation msup > *")[:2])
    assert exponent["y"] + exponent["height"] < base["y"] + base["height"] / 3
    assert faults(page, emulate) == []
