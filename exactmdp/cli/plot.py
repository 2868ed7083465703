"""exactmdp plot MODEL -o FILE [--kind KIND]"""

import argparse
from pathlib import Path

from exactmdp.cli.common import add_model_arguments, load_model, refuse, tell_written
from exactmdp.cli.flags import add_flags, destination, input_files, read_flags
from exactmdp.cli.subjects import add_episode_flags, is_about_episodes, load_episodes, refuse_episode_flags
from exactmdp.errors import ExactMDPError
from exactmdp.formats.files.text import write_file
from exactmdp.model.hidden.pomdp import POMDP
from exactmdp.model.mdp import MDP
from exactmdp.pictures.picture import picture_format
from exactmdp.solvers.results.mappings import Result
from exactmdp.topics.hidden.subject import CONTROLLER, FINAL, HORIZON, START
from exactmdp.topics.plot import DRAWN_STATES, KINDS, OPTIONS, dot, plot
from exactmdp.topics.table import topic_named

_HIDDEN_OPTIONS = (
    HORIZON._replace(positional=False, help="with hidden states: draw the vectors for N decisions"),
    FINAL,
    CONTROLLER,
    START,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("-o", "--output", required=True, metavar="FILE", help="a .svg, .png, .pdf or .dot file")
    parser.add_argument(
        "--kind",
        type=str.lower,
        choices=[*KINDS, "vectors", "controller"],
        help="a grid with values and arrows; values and actions against the state; V* or Q* against a symbol; "
        "the optimal policy over two symbols; "
        "value iteration's error; the transition graph; with hidden states, the vectors or the policy graph",
    )
    add_flags(parser, [*OPTIONS, *_HIDDEN_OPTIONS])
    add_episode_flags(parser, "initial")


def _solved(args: argparse.Namespace, pomdp: POMDP) -> Result:
    """Return what is to be drawn of a POMDP: the vectors of a horizon, a given controller, or the best one."""
    name = "vectors" if args.horizon is not None else "improvement" if args.controller is None else "controller"
    topic = topic_named(name)
    unused = [
        destination(o)
        for o in (*OPTIONS, *_HIDDEN_OPTIONS)
        if o.word not in ("state", *(t.word for t in topic.options))
    ]
    refuse(args, "for this picture of a POMDP", *unused)
    result: Result = topic.run(pomdp, **read_flags(args, pomdp, topic.options))
    return result


def _plot_episodes(args: argparse.Namespace, is_dot: bool) -> int:
    refuse(
        args, "for episodes", "kind", "parameter", "range", "sweeps", "criterion", *map(destination, _HIDDEN_OPTIONS)
    )
    if is_dot:
        raise ExactMDPError("only a model's graph can be written as DOT.")
    log = load_episodes(args, args.policy)
    picture = plot(topic_named("learning").run(log), states=args.state)
    picture.save(args.output, [args.model, *log.inputs])
    return tell_written(args, f": {picture.description}.", description=picture.description)


def run(args: argparse.Namespace) -> int:
    is_dot = Path(args.output).suffix.lower() in (".dot", ".gv")
    if not is_dot:
        picture_format(args.output)  # before any solving
    if is_about_episodes(args):
        return _plot_episodes(args, is_dot)
    refuse_episode_flags(args)
    refuse(args, "for a model", "initial")
    mdp: MDP | POMDP | Result = load_model(args)
    inputs = input_files(args, [*OPTIONS, *_HIDDEN_OPTIONS])
    if isinstance(mdp, POMDP):
        if is_dot:
            refuse(args, "for the policy graph", "horizon")
        options, mdp = read_flags(args, mdp.mdp, [DRAWN_STATES]), _solved(args, mdp)
    else:
        refuse(args, "for a model without observations", *map(destination, _HIDDEN_OPTIONS))
        options = read_flags(args, mdp, OPTIONS)
    if is_dot:
        if args.kind not in (None, "graph", "controller"):
            raise ExactMDPError("only the graph can be written as DOT.")
        refuse(args, "for the graph", "state", "parameter", "range", "sweeps")
        write_file(args.output, dot(mdp, **options), inputs)
        description = f"the {'transition' if isinstance(mdp, MDP) else 'policy'} graph, for Graphviz"
    else:
        picture = plot(mdp, args.kind, **options)
        picture.save(args.output, inputs)
        description = picture.description
    return tell_written(args, f": {description}.", description=description)
