"""Reasons that can be checked by hand: the working that a topic gives, or the better action and its margin."""

from flint import fmpq

from exactmdp.arithmetic.values import difference_sign
from exactmdp.claims.statements import ActionClaim
from exactmdp.claims.verdicts import spaced
from exactmdp.document.blocks import Inline
from exactmdp.document.numbers import brief, described
from exactmdp.english import listing
from exactmdp.model.labels import Label, label_text
from exactmdp.topics.core.entries import entry_name, quantity_of
from exactmdp.topics.core.oracle import Oracle
from exactmdp.topics.core.quantities import Entry
from exactmdp.topics.table import topic_named


def working(oracle: Oracle, entry: Entry) -> Inline:
    """Return the sentence with which its topic derives an entry, where no symbol is free."""
    reason = topic_named(entry.run.topic).reason
    return oracle.kept(("reason", entry), lambda: reason(oracle.result(entry.run), entry)) if reason else ""


def ranking(oracle: Oracle, entry: Entry) -> dict[Label, Entry] | None:
    """Return, for each action, the entry by which it is ranked in one such as pi*(s); None if there are none."""
    if (score := quantity_of(entry).ranked_by) is None:
        return None
    (state,) = entry.labels
    return {action: Entry(score, entry.run, (state, action)) for action in oracle.mdp.actions(state)}


def action_reason(oracle: Oracle, claim: ActionClaim, best: tuple[Label, ...]) -> Inline:
    """Say why some claimed actions are not the `best`."""
    if (scores := ranking(oracle, claim.entry)) is None:
        found = listing([*map(label_text, best)])
        said = [entry_name(claim.entry), f" is {found}." if len(best) == 1 else f" may be any of {found}."]
        return spaced(said, working(oracle, claim.entry))

    def score(action: Label) -> Inline:
        return [entry_name(scores[action]), " is ", described(oracle.value(scores[action]))]

    if claim.mode == "none":
        action = next(action for action in claim.actions if action in best)
        return [f"No action is better than {label_text(action)}: ", score(action), "."]
    worse = [action for action in claim.actions if action not in best]
    if not worse:
        tied = [action for action in best if action not in claim.actions]
        return [f"There is a tie with {listing([*map(label_text, tied)])}: ", score(tied[0]), ", too."]
    better, claimed = label_text(best[0]), label_text(worse[0])
    high, low = oracle.value(scores[best[0]]), oracle.value(scores[worse[0]])
    if not difference_sign(high, low):
        return (
            f"The Q-value of {claimed} ties with that of {better}, but at γ = 1 that is not enough: "
            f"no policy that always takes {claimed} here attains V* everywhere."
        )
    margin = [" by ", brief(abs(high - low))] if isinstance(high, fmpq) and isinstance(low, fmpq) else []
    return [f"The action {better} is better", margin, ": ", score(best[0]), ", and ", score(worse[0]), "."]
