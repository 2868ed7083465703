"""The ways in which books write rewards. A model holds rows R(s, a, s′), and remembers which way its author used."""

from typing import NamedTuple


class Convention(NamedTuple):
    """The words that output shows, and whether a reward is written with the next state, as R(s′) or R(s, a, s′)."""

    words: str
    names_next_state: bool
    advice: str = ""  # a sentence about the file that was read, which output shows and a saved model leaves out

    @classmethod
    def described_as(cls, words: str) -> "Convention":
        """Read the free text that a user or a model file gives as ``convention``."""
        return cls(words, "s′" in words)

    def followed_by(self, words: str) -> "Convention":
        return self._replace(words=f"{self.words}; {words}")


ROW_CONVENTION = Convention("rewards R(s, a, s′) are paid on each transition", True)
CONVENTIONS = {
    "leaving": Convention("rewards R(s) are paid on leaving a state", False),
    "entering": Convention("rewards R(s′) are paid on entering a state", True),
    "action": Convention("rewards R(s, a) are paid on taking an action", False),
}
