"""Files of about a given number of transitions, in the formats that people have, to see that loading grows linearly."""

import time
from importlib.util import find_spec
from math import isqrt
from pathlib import Path
from resource import RUSAGE_CHILDREN, getrusage

import openpyxl

import exactmdp as em


def written(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return name


def steps(count):
    """Return the number of states of a ring with two actions, and its rows (state, action, next, probability)."""
    size = count // 4
    return size, [(s, a, (s + a + k) % size, p) for s in range(size) for a in (0, 1) for k, p in ((1, 0.25), (3, 0.75))]


def matrix_rows(count):
    size = isqrt(count)
    names = [f"s{k}" for k in range(size)]
    shares = [1 - (size - 1) / 1000, *[0.001] * (size - 1)]
    return [["", *names], *([name, *(round(p, 3) for p in shares[-k:] + shares[:-k])] for k, name in enumerate(names))]


def matrix(count):
    return written("matrix.csv", "\n".join(",".join(map(str, row)) for row in matrix_rows(count)))


def workbook(count):
    book = openpyxl.Workbook(write_only=True)
    rows = matrix_rows(count // 2)
    rewards = [["state", "slow", "fast"], *([row[0], 1, 2] for row in rows[1:])]
    for name, lines in ("slow", rows), ("fast", rows), ("rewards", rewards):
        sheet = book.create_sheet(name)
        for line in lines:
            sheet.append(line)
    book.save("matrices.xlsx")
    return "matrices.xlsx"


def no_header(count):
    size, rows = steps(count)
    written("rewards.csv", "\n".join(f"s{s},{s % 7}" for s in range(size)))
    return written("transitions.csv", "\n".join(f"s{s},a{a},s{t},{p}" for s, a, t, p in rows))


def cs747(count):
    size, rows = steps(count)
    lines = "".join(f"transition {s} {a} {t} {s / size} {p}\n" for s, a, t, p in rows)
    return written("planner.txt", f"numStates {size}\nnumActions 2\nend -1\n{lines}mdptype continuing\ndiscount 0.9")


def cs188(count):
    side = isqrt(count // 12)
    drawing = "\n".join(["_ " * (side - 1) + "1"] * side)
    return written("grid.test", f'grid: """\n{drawing}\n"""\ndiscount: "0.9"\n')


def walls_and_wind(count):
    side = isqrt(count // 24)
    lines = [". | " + ".   " * (side - 2) + "1", "    -"] * side
    options = "actions: king\nwind: {up: 1}\ngusts: {-1: 1/3, 0: 1/3, 1: 1/3}"
    return written("windy.yaml", "grid: |\n" + "".join(f"  {line}\n" for line in lines) + options)


def rules(count):
    size = count // 4
    parts = f"state: {{s: 0..{size - 1}}}, action: {{a: 0..1}}, draw: {{k: {{1: 1/4, 3: 3/4}}}}"
    return written("rules.yaml", f"rules: {{{parts}, next: {{s: (s + a + k) % {size}}}, reward: s % 7}}")


def program(count):
    size = count // 4
    moves = [f"[a{a}] true -> 1/4:(s'=mod(s+{a}+1,{size})) + 3/4:(s'=mod(s+{a}+3,{size}));" for a in (0, 1)]
    return written("ring.nm", "\n".join(["mdp", "module ring", f"s : [0..{size - 1}];", *moves, "endmodule"]))


FORMATS = {
    "a matrix in CSV": (matrix, 10_000),
    "matrices and rewards in xlsx": (workbook, 10_000),
    "rows without a header, and rewards": (no_header, 10_000),
    "CS747": (cs747, 10_000),
    "CS188": (cs188, 10_000),
    "a grid with thin walls and gusts": (walls_and_wind, 10_000),
    "rules": (rules, 10_000),
    **({"a PRISM program": (program, 10_000)} if find_spec("stormpy") else {}),
}


def loading_time(write, count):
    """Return the least CPU time of three loads, with that of Storm's process."""

    def clock():
        return time.process_time() + sum(getrusage(RUSAGE_CHILDREN)[:2])

    path, times = write(count), []
    for _ in range(3):
        before = clock()
        em.load(path)
        times.append(clock() - before)
    return min(times)
