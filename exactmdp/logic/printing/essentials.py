"""Leaving out of a printed proof the steps that only the machine needs.

Such a step substitutes equals, or recalls a sign or a total that a reader takes for granted. Whatever cited it cites
its reasons instead, so that no hypothesis seems to go unused.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from exactmdp.logic.checking.records import Fact, Justified, Proof, Proposition, Step
from exactmdp.logic.checking.steps import Citable

_TAKEN_FOR_GRANTED = {"policy", "P-nonnegative", "P-total", "power-sign"}


def _is_substitution(source: Citable) -> bool:
    return isinstance(source, Proposition) and source.cited_as == "substitution"


def _goes_without_saying(source: Citable) -> bool:
    name = source.label if isinstance(source, Fact) else source.name if isinstance(source, Proposition) else ""
    return _is_substitution(source) or name in _TAKEN_FOR_GRANTED


def _is_bookkeeping(step: Step) -> bool:
    if step.kind != "have" or len(step.links) != 1 or step.follows:
        return False
    results = [source for source in step.links[0].reasons if not isinstance(source, Step)]
    return bool(results) and all(map(_goes_without_saying, results))


class _Pruner:
    def __init__(self) -> None:
        self.stands_for: dict[Citable, tuple[Citable, ...]] = {}  # for each step, what is cited in its place

    def cited(self, reasons: Iterable[Citable]) -> tuple[Citable, ...]:
        sources = tuple(dict.fromkeys(each for source in reasons for each in self.stands_for.get(source, (source,))))
        return tuple(source for source in sources if not _is_substitution(source)) or sources

    def block(self, steps: Sequence[Step]) -> tuple[Step, ...]:
        kept: list[Step] = []
        skipped: tuple[Step, ...] = ()  # the last result, if it was left out
        for step in steps:
            if _is_bookkeeping(step) and step is not steps[-1]:
                self.stands_for[step], skipped = self.cited(step.links[0].reasons), (step,)
                continue
            carried = skipped if step.follows else ()
            links = tuple(Justified(link.formula, self.cited((*carried, *link.reasons))) for link in step.links)
            blocks = tuple(map(self.block, step.blocks))
            kept.append(replace(step, links=links, blocks=blocks, follows=step.follows and not carried))
            self.stands_for[step] = (kept[-1],)
            skipped = () if step.links or step.blocks else skipped
        return tuple(kept)


def essentials(proof: Proof) -> Proof:
    """Return the proof as a book would give it. One that shows a model's numbers keeps every step."""
    return proof if proof.illustration else replace(proof, steps=_Pruner().block(proof.steps))
