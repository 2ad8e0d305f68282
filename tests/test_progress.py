"""Progress is a bar on a terminal, and a few lines in a log file."""

import sys
from types import SimpleNamespace

from taps3d_core.runtime import pool


def test_a_log_gets_a_line_each_half_minute_and_one_at_the_end(monkeypatch, capsys):
    monkeypatch.setattr(pool, "time", SimpleNamespace(monotonic=iter(range(1000)).__next__))  # a second a step
    assert list(pool.progress(range(20, 120), 120, "fit", "step", 20)) == list(range(20, 120))
    log = capsys.readouterr().err
    assert "\r" not in log and [line.split()[2] for line in log.splitlines()] == [
        f"{n}/120" for n in (50, 80, 110, 120)
    ]


def test_a_terminal_gets_a_bar_and_no_label_is_silent(monkeypatch, capsys):
    assert list(pool.progress("abc", 3, None)) == list("abc") and not capsys.readouterr().err
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert list(pool.progress("abc", 3, "fit")) == list("abc") and "\rfit: 100%" in capsys.readouterr().err
