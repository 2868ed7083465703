"""Time exactmdp beside its peers, compare the answers, and print Markdown tables.

python benchmarks/run.py [SECTION ...] [--only TEXT] [--limit SECONDS]
"""

import argparse
import csv
import math
import os
import platform
import random
import shlex
import tempfile
import textwrap
from collections import Counter
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

import closed_forms
import constraints
import every_command
import families
import hidden_states
import homework_jobs
import jobs
import learning_jobs
import long_numbers
import peers
import proof_jobs
import readers
import walks
from families import garnet, grid
from measuring import Timing, command, measure, process, ratio

import exactmdp as em

SMALL = "russell-norvig"


def table(*headings):
    print("\n| " + " | ".join(headings) + " |\n|" + " --- |" * len(headings), flush=True)


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def memory(timing):
    return f"{timing.megabytes:,.0f} MB"


@cache
def stored(build, suffix="json"):
    """Write a model to the working folder, and return the file's name."""
    path = f"model{stored.cache_info().misses}.{suffix}"
    em.save(build(), path)
    return path


def against_storm(models, options):
    table("Model", "States", "`solve`", "Storm", "Storm ÷ ours", "Peak", "Command", "Its peak")
    totals = [0, 0]
    for name, build in models.items():
        if options.only in name:
            ours = measure(jobs.solve, build)
            methods = [measure(peers.storm, build, m, limit=options.limit) for m in ("default", "POLICY_ITERATION")]
            ratios = {timing: ratio(timing, ours) for timing in methods}
            storm, whole = (
                min(methods, key=lambda t: (not t.finished, t.seconds)),
                command("solve", stored(build), "--json"),
            )
            size = len(em.load(stored(build)).states)
            row(name, f"{size:,}", ours, storm, ratios[storm], memory(ours), whole, memory(whole))
            totals = [totals[0] + ours.seconds, totals[1] + storm.seconds]
    return list(map(Timing, totals))


def optimal(options):
    against_storm(families.OPTIMAL, options)


def verification(options):
    ours, storm = against_storm(families.CHECKERS, options)
    if ours.seconds:
        row("Total", "", ours, storm, ratio(storm, ours), "", "", "")


def queues(options):
    models = {f"queue 1,200, seed {seed}": partial(families.queue, 1200, "9/10", seed) for seed in (7, 8, 9)}
    against_storm(models, argparse.Namespace(only=options.only, limit=min(options.limit, 3)))


def symbolic(options):
    table("Task", "exactmdp", "Peer", "Its time", "Peer ÷ ours", "Peak")

    def compare(task, ours, name="", peer=None):
        row(task, ours, name, peer or "", ratio(peer, ours) if peer else "", memory(ours))

    small, large = partial(garnet, 30, "gamma"), partial(garnet, 200, "gamma")
    storm = measure(peers.storm_parametric, small, limit=options.limit)
    compare("Closed forms, garnet 30, one value read", measure(jobs.closed_forms, small, 1), "Storm, parametric", storm)
    compare("The same, all values read", measure(jobs.closed_forms, small, 30), "Storm, parametric", storm)
    storm = measure(peers.storm_parametric, large, limit=options.limit)
    compare(
        "Closed forms, garnet 200, one value read", measure(jobs.closed_forms, large, 1), "Storm, parametric", storm
    )
    swept = partial(grid, 21, "9/10")
    loop = measure(peers.fraction_loop, swept, 100)
    compare("100 sweeps, grid 21×21", measure(jobs.sweeps, swept, 100), "a loop over `Fraction`", loop)
    for seed in 2, 3, 6, 7:
        build = partial(grid, 8, "gamma", seed)
        one = measure(peers.linsolve, build, limit=options.limit)
        task = f"All regions, grid 8×8 with {len(build().states)} states"
        compare(task, measure(jobs.regions, build), "sympy's `linsolve`, one policy", one)
        compare("The same, every V* of every piece read", measure(jobs.regions, build, True), "the same", one)
    compare("All regions, grid 15×15 with 204 states", measure(jobs.regions, partial(grid, 15, "gamma")))


def one_symbol(options):
    table("Task", "In Python", "Peak", "As a command")
    for task, (build, code, line) in walks.TASKS.items():
        if options.only in task:
            (name, *words), path = shlex.split(line), stored(build)
            ours = measure(jobs.snippet, path, code)
            row(task, ours, memory(ours), command(name, path, *words))


def forms(options):
    table("Task", "exactmdp", "Beside", "Its time", "Ratio")
    importing = process("import sympy")
    for task, symbols in ("γ and r", ("gamma", "r")), ("γ and the slip", ("gamma", "slip")):
        ours = measure(closed_forms.policy_map, symbols)
        row(f"The 4×3 world's map in {task}", ours, "importing sympy", importing, f"{ratio(ours, importing)} as long")
    for kind in "ladder", "ladder of pairs", "random chain":
        for discount in "9/10", "gamma":
            ours = measure(closed_forms.in_n, kind, discount)
            power = measure(closed_forms.matrix_power, kind, discount, limit=options.limit)
            task = f"Formulas in n, a {kind} of 12 states, discount {discount}"
            row(task, ours, "sympy's matrix power", power, power.answer or f"{ratio(power, ours)} sooner")


def start_up(_):
    table("Whole process", "Time", "÷ importing sympy")
    sympy = process("import sympy")
    row('`python -c "import sympy"`', sympy, "")
    lines = ["--help", "solve racing", f"solve {SMALL}", "solve gambler", "check racing 'V*(cool) = 3.5'"]
    for line in [*lines, f"check {SMALL} 'V*(3,3) = 0.917'", "prove contraction", "prove"]:
        timing = command(*shlex.split(line))
        row(f"`exactmdp {line}`", timing, ratio(timing, sympy))


def commands(options):
    importing = min(every_command.python("import sympy", 10).seconds for _ in range(5))
    limit = math.ceil(10 * importing)
    found = every_command.screen(options.only, limit)
    endings = Counter(outcome.ending for outcome in found)
    print(f"\nImporting sympy takes {Timing(importing)}.", ", ".join(f"{n:,} {word}" for word, n in endings.items()))
    table("The slowest commands, and any fault", "CPU time", "÷ importing sympy", "Ending", "Message")
    for outcome in every_command.worst(found, limit):
        timing = Timing(outcome.seconds, finished=outcome.ending != "stopped")
        line, message = (textwrap.shorten(text, 90) for text in (outcome.line, outcome.message))
        row(f"`{line}`", timing, ratio(timing, Timing(importing)), outcome.ending, message)
    table("The car rental at its full size", "CPU time", "÷ importing sympy", "Ending", "Says that it takes long")
    for outcome in every_command.at_full_size(options.only, limit):
        timing = Timing(outcome.seconds, finished=outcome.ending != "stopped")
        notice = "yes" if outcome.gave_notice else "no" if outcome.seconds <= 10 * importing else "NO, AND IT SHOULD"
        row(f"`{textwrap.shorten(outcome.line, 90)}`", timing, ratio(timing, Timing(importing)), outcome.ending, notice)


def answer_sheet(students):
    """Write 20 questions on the 4×3 world, with a fifth of the answers wrong."""
    rng, mdp, path = random.Random(0), em.load(SMALL), f"class{students}.csv"
    best, swept = em.solve(mdp), em.value_iteration(mdp, 3).values
    right = {f"V*{s}": best.values[s] for s in mdp.nonterminal} | {f"V_3{s}": swept[s] for s in mdp.nonterminal}
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["student", *right, "pi*(1,1)", "pi*(3,1)"])
        for student in range(students):
            figures = [float(v) + (rng.random() < 0.2) * rng.uniform(-0.1, 0.1) for v in right.values()]
            writer.writerow(
                [f"s{student}", *(f"{x:.{rng.choice([2, 3])}f}" for x in figures), "up", rng.choice(["up", "left"])]
            )
    return path


def files(_):
    table("Task", "Time", "Against", "Ratio")
    build = families.OPTIMAL["grid 50×50, γ = 99/100"]
    solve, path = measure(jobs.solve, build), stored(build)
    certified = "em.write_certificate(em.solve(mdp), 'proof.json')"
    tasks = {
        f"Read the grid 50×50 as {kind.upper()} rows": (stored(build, kind), "em.load(path)")
        for kind in ("json", "yaml", "csv")
    }
    tasks["Write its solution as JSON"] = (
        path,
        "json.dumps(em.as_data(best))",
        "import json; best = em.solve(mdp); best.values.values()",
    )
    tasks["Check its certificate"] = path, "assert em.verify('proof.json')", certified
    for task, arguments in tasks.items():
        timing = measure(jobs.snippet, *arguments)
        row(task, timing, f"its solve, {solve}", ratio(timing, solve))
    sizes = [partial(garnet, size, "9/10") for size in (1000, 10_000)]
    for kind in "json", "yaml", "csv", "drn":
        small, large = (command("convert", stored(size, kind), "copy.json") for size in sizes)
        row(
            f"`convert` 200,000 transitions from {kind.upper()}",
            f"{large}, {memory(large)}",
            f"20,000: {small}, {memory(small)}",
            ratio(large, small),
        )
    one, many = (command("grade", SMALL, answer_sheet(count), "-o", "marks.csv") for count in (1, 1000))
    row("`grade` 1,000 students × 20 answers", many, f"one student, {one}", ratio(many, one))


FEATURES = [  # the side of the large grid, Python, and the command's words
    (20, "em.evaluate(mdp, 'uniform').values.values()", "evaluate --policy uniform"),
    (8, "em.evaluate(mdp.subs(gamma='gamma'), 'up').values.values()", "evaluate --policy up --discount gamma"),
    (20, "em.value_iteration(mdp, tolerance='1e-6').values.values()", "iterate --tolerance 1e-6"),
    (20, "em.value_iteration(mdp, 10, True).values.values()", "iterate --sweeps 10 --in-place"),
    (20, "em.policy_iteration(mdp).values.values()", "iterate --method policy"),
    (20, "em.modified_policy_iteration(mdp, 5).values.values()", "iterate --method modified --sweeps 5"),
    (20, "[dict(stage) for stage in em.finite_horizon(mdp, 30).policy]", "horizon 30"),
    (20, "dict(em.solve(mdp.subs(gamma=1)).optimal_actions)", "solve --discount 1"),
    (20, "em.average_reward(mdp).bias.values()", "average"),
    (20, "dict(em.blackwell(mdp).policy)", "average --blackwell"),
    (20, "em.chain(mdp, 'uniform').expected_steps.values()", "chain --policy uniform"),
    (20, "em.linear_programs(mdp)", "lp"),
    (8, "em.regions(mdp, 'gamma')", "regions --parameter gamma"),
    (20, "em.check(mdp, 'V*(3,3) = 0.5')", "check 'V*(3,3) = 0.5'"),
    (20, "str(em.explain(mdp))", "explain"),
    (20, "em.plot(mdp, 'error').save('picture.svg')", "plot --kind error -o picture.svg"),
    (8, "em.report(mdp, 'page.html')", "report -o page.html"),
]


def features(options):
    table("Command", "4×3 in Python", "As a command", "Larger grid", "In Python", "As a command", "Its peak")
    em.save(em.load(SMALL).subs(gamma="9/10"), "small.json")
    grids = {side: partial(grid, side, "9/10", 4) for side in (8, 20)}
    for side, code, line in FEATURES:
        if options.only in line:
            name, *words = shlex.split(line)
            times = [
                (measure(jobs.snippet, path, code), command(name, path, *words))
                for path in ("small.json", stored(grids[side]))
            ]
            row(f"`{line}`", *times[0], f"{side}×{side}", *times[1], memory(times[1][1]))


def hidden(_):
    table("Question", "In Python", "As a command", "Importing sympy", "Command ÷ that")
    for cells in hidden_states.rows():
        row(*cells)


def reading(options):
    table("Format", "Usual size", "CPU time", "Ten times that", "Ratio")
    for name, (write, size) in readers.FORMATS.items():
        if options.only in name:
            small, large = (readers.loading_time(write, count) for count in (size, 10 * size))
            row(name, f"{size:,} transitions", f"{small:.2f} s", f"{large:.2f} s", f"{large / small:.1f}×")


def homework(_):
    table("300 students, each with a variant of a ten-state model", "Time", "÷ importing sympy")
    sympy = process("import sympy")
    for name, questions in ("4 questions", homework_jobs.OPTIMAL), ("and a sweep", homework_jobs.WITH_SWEEPS):
        exercise = homework_jobs.write_exercise(questions)
        roster, with_variants, answers = homework_jobs.write_class(exercise, 300)
        tasks = {f"`assign` in {kind}": homework_jobs.setting(exercise, roster, kind) for kind in ("latex", "html")}
        tasks["`grade`"] = command("grade", exercise, answers, "--roster", with_variants, "-o", "marks.csv")
        for task, timing in tasks.items():
            row(f"{task}, {name}", timing, ratio(timing, sympy))
    for kind in "latex", "html":
        timing = homework_jobs.setting(homework_jobs.write_queue(), roster, kind)
        row(f"`assign` in {kind}, a queue with a sweep", timing, ratio(timing, sympy))


def learning(options):
    table("5,000 updates", "`learn`", "A loop over `Fraction`", "Loop ÷ ours")
    for method in "td", "sarsa", "q-learning":
        ours, loop = (measure(job, method, 5000) for job in (learning_jobs.ours, learning_jobs.plain_loop))
        row(method, ours, loop, ratio(loop, ours))
    table("A million steps", "`estimate`", "Its peak")
    for name in "steps.csv", "steps.txt":
        timing = command("estimate", learning_jobs.write_log(name, 1_000_000))
        row(name, timing, memory(timing))


def constrained(options):
    table("A constrained problem with 1,000 states", "`constrained`", "HiGHS, in floats", "Ours ÷ HiGHS")
    for name, problem in constraints.PROBLEMS.items():
        if options.only in name:
            ours, floats = measure(constraints.exact, *problem), measure(constraints.highs, *problem)
            row(name, ours, floats, ratio(ours, floats))


def long_answers(_):
    table("Task", "In Python", "Peak", "As a command")
    for cells in long_numbers.rows():
        row(*cells)


def proofs(options):
    table("Command", "In Python, after the imports", "As a command", "Command ÷ importing sympy")
    for cells in proof_jobs.rows(options.only):
        row(*cells)


SECTIONS = {
    section.__name__: section
    for section in (
        optimal,
        verification,
        queues,
        symbolic,
        one_symbol,
        long_answers,
        forms,
        start_up,
        commands,
        constrained,
        hidden,
        files,
        reading,
        features,
        homework,
        learning,
        proofs,
    )
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sections", nargs="*", metavar="SECTION", help=", ".join(SECTIONS))
    parser.add_argument("--only", default="", help="run only the models or commands whose name has this text")
    parser.add_argument("--limit", type=float, default=20, help="seconds after which a peer is stopped")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(SECTIONS):
        parser.error(f"no section {unknown.pop()}")
    libraries = ", ".join(f"{name} {version(name)}" for name in ("sympy", "python-flint", "scipy", "stormpy"))
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, {libraries}")
    home = Path.cwd()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name in options.sections or SECTIONS:
            print(f"\n## {name}")
            SECTIONS[name](options)
        os.chdir(home)


if __name__ == "__main__":
    main()
