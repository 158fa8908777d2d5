"""Step timers as JSON Lines, which `faultline diagnose` reads to find stragglers."""

from __future__ import annotations

import json
import os
import stat
import sys
import time
from pathlib import Path
from typing import TextIO

WAIT = "wait"
_START = b'{"rank": '


def _open_timers(path: Path) -> TextIO:
    """Appends to nothing but step timers, and follows no link that another user may have planted."""
    trusted = (0, os.geteuid(), os.stat("/").st_uid)
    for step in (*path.absolute().parents, path):
        is_foreign = (step.is_symlink() or (step == path and step.exists())) and step.lstat().st_uid not in trusted
        if is_foreign and step.parent.stat().st_mode & stat.S_IWOTH:
            raise OSError(f"another user left {step} there")
    path.parent.mkdir(parents=True, exist_ok=True)
    fd = os.open(path, os.O_RDWR | os.O_APPEND | os.O_CREAT | os.O_NOFOLLOW, 0o666)
    if not stat.S_ISREG(os.fstat(fd).st_mode) or not _START.startswith(os.read(fd, len(_START))):
        os.close(fd)
        raise OSError(f"{path} holds something else, and was left as it is")
    return open(fd, "a", buffering=1, encoding="utf-8")


class StepTimers:
    def __init__(self, rank: int, folder: Path | None) -> None:
        self.steps = 0
        self._rank = rank
        self._began: float | None = None
        self._spent: dict[str, float] = {}
        self._file: TextIO | None = None
        if folder is None:
            return
        try:
            self._file = _open_timers(folder / f"steps-rank{rank}.jsonl")
        except OSError as error:
            self._give_up(error)

    def add(self, name: str, seconds: float) -> None:
        self._spent[name] = self._spent.get(name, 0.0) + seconds

    def end_step(self) -> None:
        """The first step has no known beginning, and gets no line."""
        now = time.perf_counter()
        self.steps += 1
        if self._file is not None and self._began is not None:
            row = {"rank": self._rank, "step": self.steps, "ts": round(time.time(), 3)}
            spent = {**self._spent, "step": now - self._began}
            row.update((f"{name}_ms", round(seconds * 1000, 3)) for name, seconds in spent.items())
            try:
                self._file.write(json.dumps(row) + "\n")
            except OSError as error:
                self._give_up(error)
        self._began = now
        self._spent = dict.fromkeys(self._spent, 0.0)

    def _give_up(self, error: OSError) -> None:
        self._file = None
        print(f"faultline: warning: cannot write the step timers: {error}", file=sys.stderr)
