"""The options that topics declare, as the flags of a command."""

import argparse
from collections.abc import Iterable

from exactmdp.arithmetic.symbols import shown_name
from exactmdp.cli.common import is_given, settings
from exactmdp.errors import ExactMDPError, quoted
from exactmdp.model.mdp import MDP
from exactmdp.topics.core.options import AnySubject, Holds, Keywords, Option, average_optimal_policy, read_option

_POLICY_FORMS = "'cool=fast, warm=slow', one action, uniform, optimal, 0.1-greedy(POLICY), arrows for a grid, or a file"

# What argparse itself is to do with some kinds of option. It hands on the others as text.
_PARSED: dict[Holds, Keywords] = {
    Holds.SWITCH: {"action": "store_true"},
    Holds.COUNT: {"metavar": "N", "type": int},
    Holds.RANGE: {"metavar": ("LOW", "HIGH"), "nargs": 2},
    Holds.NUMBERS: {"metavar": "X", "nargs": "+"},
}


class _OnceOrTwice(argparse.Action):
    """Keeps one value as it is, and two as a pair. Two symbols may also be written as ``gamma,r``."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: object,
        option_string: str | None = None,
    ) -> None:
        earlier = getattr(namespace, self.dest)
        given = [] if earlier is None else [*earlier] if isinstance(earlier, tuple) else [earlier]
        given += [name.strip() for name in values.split(",")] if isinstance(values, str) else [values]
        if len(given) > 2:
            parser.error(f"{option_string} is for one symbol, or two")
        setattr(namespace, self.dest, tuple(given) if len(given) == 2 else given[0])


def _count_or_n(text: str) -> int | str:
    try:
        return text if text == "n" else int(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"give a whole number, or n for formulas, not {quoted(text)}") from None


def destination(option: Option) -> str:
    """Return the name under which argparse keeps an option."""
    return option.name if option.word == "model" else option.word.replace("-", "_")  # MODEL is a first argument too


def add_flags(parser: argparse._ActionsContainer, options: Iterable[Option]) -> None:
    """Add a flag for each option. Options that are spelled alike share the flag of the first."""
    distinct: dict[str, Option] = {}
    for option in options:
        distinct.setdefault(option.word, option)
    for word, option in distinct.items():
        how = _PARSED.get(option.holds, {"metavar": option.holds.value})
        if option.twice:
            how = how | {"action": _OnceOrTwice}
        if option.takes_n:
            how = how | {"type": _count_or_n}
        if option.positional and option.holds is Holds.TEXT:
            how = how | {"metavar": word.upper()}
        if option.repeated:
            how = how | {"action": "append"}
        if not option.positional:
            how = how | {"dest": destination(option)}
        text = f"{option.help}: {_POLICY_FORMS}" if option.name == "policy" else option.help
        parser.add_argument(
            destination(option) if option.positional else f"--{word}", help=text.replace("%", "%%"), **how
        )


def _on_average(args: argparse.Namespace) -> bool:
    from exactmdp.solvers.operations.clock import is_average

    return is_average(getattr(args, "criterion", None))


def read_flags(args: argparse.Namespace, mdp: AnySubject, options: Iterable[Option]) -> Keywords:
    """Return the keywords for those of the options that were given."""
    keywords: Keywords = {}
    for option in options:
        if not is_given(args, destination(option)):
            continue
        given = getattr(args, destination(option))
        if option.holds is Holds.POLICY and _on_average(args):
            option = option._replace(optimal=average_optimal_policy)
        if option.holds in _PARSED or option.twice:
            keywords[option.name] = given
        elif option.repeated:
            keywords[option.name] = [*dict.fromkeys(read_option(mdp, option, text, files=True) for text in given)]
        else:
            keywords[option.name] = read_option(mdp, option, given, files=True)
    return keywords


def given_texts(args: argparse.Namespace, options: Iterable[Option]) -> Keywords:
    """Return those of the options that were given, as they were typed."""
    return {o.name: getattr(args, destination(o)) for o in options if is_given(args, destination(o))}


def require_policy(args: argparse.Namespace, mdp: MDP) -> None:
    """Ask for --policy, which only a model without choices can do without."""
    if args.policy is None and mdp.table.has_choice:
        raise ExactMDPError("give a policy, as in --policy 'STATE=ACTION, …', --policy uniform or --policy optimal.")


def refuse_fixing(args: argparse.Namespace, mdp: MDP) -> None:
    """Raise an error if --discount or --set gives a value to the very symbol that is to vary."""
    from exactmdp.solvers.operations.gain_regions import varying
    from exactmdp.solvers.parametric.walk import freed

    if "optimal" in (args.policy, args.beats):  # which stands for the best policy at the given value
        return
    names = args.parameter if isinstance(args.parameter, tuple) else [args.parameter]
    if _on_average(args) and args.parameter is None and len(mdp.parameters) != 1:
        return  # a free symbol varies, and γ never does
    setting_free = varying if _on_average(args) else freed
    varied = {symbol for name in names for symbol in setting_free(mdp, name).symbols}.difference(mdp.symbols)
    for symbol in varied.intersection(settings(args)):
        raise ExactMDPError(
            f"{shown_name(symbol)} is the symbol that varies here, so a value for it would have no effect. "
            "Leave the value out, or name another symbol with --parameter."
        )


def input_files(args: argparse.Namespace, options: Iterable[Option] = ()) -> list[str]:
    """Return every argument that may name a file which was read, and so must not be written."""
    from exactmdp.formats.models.prism import companions
    from exactmdp.formats.tables.assembly import files_read_with

    in_files = Holds.POLICY, Holds.VALUES, Holds.START, Holds.TEXT
    names = [destination(option) for option in options if option.holds in in_files and not option.repeated]
    named = (getattr(args, name, None) for name in ("shape", *names))
    source = args.subject[0] if hasattr(args, "subject") else args.model
    tables = files_read_with(source, getattr(args, "reward", None))
    return [source, *map(str, companions(source)), *tables, *filter(None, named)]
