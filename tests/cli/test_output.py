"""The progress line."""

import io
import queue
import sys

from exactmdp.cli import output
from exactmdp.progress import announce


class Terminal(io.TextIOBase):
    def __init__(self):
        self.written = queue.Queue()

    def isatty(self):
        return True

    def write(self, text):
        self.written.put(text)

    def wait_for(self, words):
        return any(words in self.written.get(timeout=30) for _ in range(1000))


def test_progress_shows_even_while_nothing_is_reported(monkeypatch):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setattr(output, "_PATIENCE", 0)
    with output.progress_line():
        assert terminal.wait_for(" s: working")
        announce("sweep 7")
        assert terminal.wait_for(" s: sweep 7")
    assert "".join(terminal.written.queue).endswith("\r\x1b[K")
