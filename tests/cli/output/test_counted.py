"""A long loop shows its count on a terminal."""

import pytest

from skillsync.output import terminal


@pytest.mark.parametrize(
    ("is_terminal", "quiet", "shown"),
    [(True, 0, ["Reading 0/2", "Reading 1/2", ""]), (True, 60, []), (False, 0, [])],
)
def test_only_a_slow_loop_on_a_terminal_is_counted(monkeypatch, capsys, is_terminal, quiet, shown):
    lines = []
    monkeypatch.setattr(terminal, "is_terminal", lambda _: is_terminal)
    monkeypatch.setattr(terminal, "show_status", lines.append)
    monkeypatch.setattr(terminal, "_QUIET_SECONDS", quiet)
    assert list(terminal.counted("Reading", "ab")) == ["a", "b"]
    assert lines == shown
