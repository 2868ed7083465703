"""Every command on every bundled example, as it stands and with each of its symbols freed.

There are some 1,500 such lines. Starting Python for each would take most of the time, so each is first run in a fork of
one process that has imported everything. Only the slowest are then timed as whole processes. All times are CPU times.
"""

import gc
import importlib
import os
import pkgutil
import resource
import shlex
import signal
import sys
from pathlib import Path
from typing import NamedTuple

import exactmdp as em
from exactmdp.cli.main import OWN_FAULT, main
from exactmdp.formats.models.loading import example_names

# What follows the model's name: only what the command cannot do without.
COMMANDS = [
    "solve",
    "evaluate --policy uniform",
    "iterate",
    "iterate --sweeps 5",
    "iterate --method policy",
    "iterate --method modified --sweeps 3",
    "regions",
    "best --policy uniform --state {state}",
    "horizon 5",
    "average",
    "chain --policy uniform",
    "lp",
    "constrained --constraint {constraint} --start {state}",
    "indices --passive {action}",
    "passage --policy uniform",
    "stages --decisions 5",
    "variance --policy uniform",
    "soft 0.1",
    "sample --policy uniform --start {state}",
    "approximate --policy uniform --features {features}",
    "check {claim}",
    "explain",
    "plot -o picture.svg",
    "report -o page.html",
    "convert copy.json",
]
FOR_HIDDEN_STATES = ["belief {history}", "evaluate --controller {action}"]
# Where an answer about this example is very long, the command says so at once, and offers the smaller question.
LARGE, SMALLER = "car-rental", {"cars": 5}
WORST = 8
LIBRARIES = "numpy", "scipy.optimize", "scipy.sparse.linalg", "matplotlib.figure", "sympy", "z3"


class Outcome(NamedTuple):
    seconds: float
    line: str
    status: int  # negative if it was stopped
    message: str

    @property
    def gave_notice(self):
        return "takes long" in self.message

    @property
    def ending(self):
        return {0: "answered", 1: "answered", 2: "refused", -signal.SIGXCPU: "stopped"}.get(self.status, "FAULT")


def lines(example, constants):
    """Yield the command lines for one example."""
    model = em.load(example, constants=constants)
    is_hidden = isinstance(model, em.POMDP)
    mdp = model.mdp if is_hidden else model
    state = mdp.nonterminal[0]
    action = mdp.actions(state)[0]
    words = {
        "state": state,
        "action": action,
        "claim": f"V*({state}) = 0.5",
        "constraint": f"x({state}, {action}) <= 0.5",
        "features": "; ".join(f"{label}: 1, {number}" for number, label in enumerate(mdp.nonterminal)),
        "history": f"{action} {next(iter(model.observed(action, state)))}" if is_hidden else "",
    }
    words = {name: shlex.quote(str(word)) for name, word in words.items()}
    symbols = [symbol for symbol in model.as_written()[0].symbols if symbol not in model.symbols]
    freeings = ["", *(f" --set {symbol}={symbol}" for symbol in symbols if symbol != "gamma")]
    if "gamma" not in model.symbols:
        freeings.append(" --discount gamma")
    settings = "".join(f" --set {name}={value}" for name, value in constants.items())
    for command in COMMANDS + FOR_HIDDEN_STATES * is_hidden:
        name, _, rest = command.format(**words).partition(" ")
        for freeing in freeings:
            yield f"{name} {example} {rest}".strip() + settings + freeing


def import_everything():
    for module in pkgutil.walk_packages(em.__path__, "exactmdp."):
        if not module.name.endswith("__main__"):
            importlib.import_module(module.name)
    for library in LIBRARIES:
        importlib.import_module(library)


def _in_child(line, limit, job):
    """Run a job in a fork that the system stops after `limit` seconds, and return what came of it."""
    sys.stdout.flush()
    if not (child := os.fork()):
        status = OWN_FAULT
        try:
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_CPU, (limit, limit + 1))
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
            os.dup2(os.open("errors.txt", os.O_WRONLY | os.O_CREAT | os.O_TRUNC), 2)
            status = job()
        finally:
            os._exit(status)
    _, status, usage = os.wait4(child, 0)
    message = Path("errors.txt").read_text(encoding="utf-8").strip()
    return Outcome(usage.ru_utime + usage.ru_stime, line, os.waitstatus_to_exitcode(status), message)


def without_start_up(line, limit):
    return _in_child(line, limit, lambda: main(shlex.split(line)))


def python(code, limit, line=""):
    return _in_child(line, limit, lambda: os.execv(sys.executable, [sys.executable, "-c", code, *shlex.split(line)]))


def whole(line, limit):
    return python("import sys; from exactmdp.cli.main import main; sys.exit(main())", limit, line)


def screen(only, limit):
    """Run each line that has the text `only`, one at a time."""
    import_everything()
    every = [line for name in example_names() for line in lines(name, SMALLER if name == LARGE else {})]
    chosen = [line for line in every if only in line]
    gc.freeze()
    return [without_start_up(line, limit) for line in chosen]


def at_full_size(only, limit):
    """Run each line about the large example that has the text `only`, as a whole process."""
    return (whole(line, limit) for line in lines(LARGE, {}) if only in line)


def worst(outcomes, limit):
    """Yield those that met a fault or were stopped, and the slowest of the rest, timed again as whole processes."""
    failed = [outcome for outcome in outcomes if outcome.ending in ("FAULT", "stopped")]
    slowest = sorted(set(outcomes) - set(failed), reverse=True)[:WORST]
    yield from failed
    yield from sorted((whole(outcome.line, limit) for outcome in slowest), reverse=True)
