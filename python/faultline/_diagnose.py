"""`faultline diagnose` and `faultline clean` as functions."""

from __future__ import annotations

import json
import os
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING, Literal

from faultline._program import InputError, Program, ProgramError
from faultline._report import Report, Skipped, to_report

_DIGEST_START = b'{"schema":"faultline.digest/'
_MOST_CLEANS_AT_ONCE = 8


@dataclass(frozen=True)
class Log:
    """A log in memory: its whole text, or its lines with or without their ends.

    `name` is the relative path that the file would have, such as "plog/plog-4242_20250310111000000.log". Evidence
    cites it, and it may tell the rank or pid, as a file's name does. `node` is the machine that wrote it.
    """

    name: str
    lines: str | bytes | Iterable[str | bytes] = field(repr=False)
    node: str | None = None

    def __post_init__(self) -> None:
        path = PurePosixPath(self.name)
        if path.is_absolute() or not path.parts or ".." in path.parts or "\0" in self.name:
            raise ValueError(f"the name of a Log must be a relative path without '..', not {self.name!r}")
        _check_node(self.node)
        # A generator or an open file would be empty the second time.
        if isinstance(self.lines, Iterator):
            object.__setattr__(self, "lines", tuple(self.lines))


@dataclass(frozen=True)
class Digest:
    """What clean() makes of logs. `data` is the content of a digest file, and may be sent to another machine."""

    data: bytes = field(repr=False)

    def __post_init__(self) -> None:
        if not self.data.startswith(_DIGEST_START):
            raise InputError("these bytes are no digest of faultline")

    @property
    def skipped(self) -> tuple[Skipped, ...]:
        """What was not read. The report lists it too."""
        records = (json.loads(line)["skipped"] for line in self.data.splitlines() if line.startswith(b'{"skipped"'))
        return tuple(Skipped(one.get("file", ""), one["reason"]["en"]) for one in records)

    def save(self, path: str | os.PathLike[str]) -> None:
        """The file appears whole or not at all, for its owner alone. Raises OSError, as for a file that is no digest."""
        word = os.fsdecode(path)
        stream = re.fullmatch(r"/dev/std(out|err)|/(?:dev|proc/self)/fd/(\d+)", word)
        try:
            if stream:  # the program would take it for one of its own
                with open(int(stream[2] or {"out": 1, "err": 2}[stream[1]]), "wb", closefd=False) as file:
                    file.write(self.data)
            else:
                Program(None).run(["save-digest", "--", word], stdin=self.data)
        except InputError as error:
            raise OSError(str(error)) from None


if TYPE_CHECKING:
    _Path = str | os.PathLike[str]
    _Input = _Path | Log | Digest


def diagnose(
    paths: _Input | Iterable[_Input],
    *,
    rules: _Path | Iterable[_Path] = (),
    lang: Literal["en", "zh"] = "en",
    job: str | None = None,
    attempt: int | None = None,
    timeout: float | None = None,
) -> Report:
    """Names the rank, node or link that broke or slowed a job.

    `paths` is one or several of: a folder, log, archive or digest on disk, a Log, a Digest. `rules` adds rule files or
    folders. `job` judges the job of that name or file, and not the worst; `attempt` that attempt, counted from 0, and
    not the last. `timeout` is in seconds.
    Raises InputError or ProgramError; input that could be read only in part is listed in the report's `coverage`.
    """
    if lang not in ("en", "zh"):
        raise ValueError(f"lang must be 'en' or 'zh', not {lang!r}")
    options = ["--format=json", f"--lang={lang}"] + ([] if attempt is None else [f"--attempt={attempt:d}"])
    options += [] if job is None else [f"--job={job}"]
    output = _run("diagnose", options, paths, rules, timeout)
    try:
        return to_report(json.loads(output))
    except (ValueError, LookupError, TypeError) as error:
        raise ProgramError(f"the program's report does not fit this package: {error!r}") from error


def clean(
    paths: _Input | Iterable[_Input],
    *,
    node: str | None = None,
    rules: _Path | Iterable[_Path] = (),
    timeout: float | None = None,
) -> Digest:
    """Reduces one node's logs to a small Digest, from which diagnose() gives the same report.

    `node` names the machine, by default after the folder; a Log or Digest that has a node keeps it. The other
    arguments and the exceptions are those of diagnose().
    """
    _check_node(node)
    output = _run("clean", ["--output=-", *_node_option(node)], paths, rules, timeout, node)
    if not output.startswith(_DIGEST_START):
        raise ProgramError("the program gave no digest")
    return Digest(output)


def _check_node(node: str | None) -> None:
    if node is not None and not (isinstance(node, str) and node and node.isprintable()):
        raise ValueError(f"a node's name must be printable text, not {node!r}")


def _node_option(node: str | None) -> list[str]:
    return [] if node is None else [f"--node={node}"]


def _listed(given: _Input | Iterable[_Input]) -> list[_Input]:
    if isinstance(given, (bytes, bytearray)):
        raise TypeError("bytes are not taken as they are: wrap them in Log or Digest")
    return [given] if isinstance(given, (str, os.PathLike, Log, Digest)) else list(given)


def _path_word(path: object) -> str:
    if not isinstance(path, (str, os.PathLike)):
        raise TypeError(f"expected a path, a Log or a Digest, not {type(path).__name__}")
    word = os.fsdecode(path)
    if not word or ("\n" in word and not os.path.exists(word)):
        raise InputError(f"{word[:60]!r} is not a path; give lines in memory as faultline.Log(name, lines)")
    return "./-" if word == "-" else word


def _run(
    command: str,
    options: list[str],
    paths: _Input | Iterable[_Input],
    rules: _Path | Iterable[_Path],
    timeout: float | None,
    node: str | None = None,
) -> bytes:
    inputs = _listed(paths)
    if not inputs:
        raise InputError("no input was given")
    words = [_path_word(one) for one in inputs if not isinstance(one, (Log, Digest))]
    rule_options = [f"--rules={os.path.abspath(_path_word(one))}" for one in _listed(rules)]
    program = Program(timeout)

    by_node: dict[str | None, list[Log]] = {}
    for log in (one for one in inputs if isinstance(one, Log)):
        by_node.setdefault(log.node or node, []).append(log)
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_CLEANS_AT_ONCE)) as pool:
        digests = list(pool.map(lambda name: _clean_logs(program, name, by_node[name], rule_options), by_node))
    digests += [one.data for one in inputs if isinstance(one, Digest)]
    # Digests that follow each other in one stream are all read.
    stream = b"".join(data if data.endswith(b"\n") else data + b"\n" for data in digests)
    return program.run([command, *options, *rule_options, "--", *words, *(["-"] if stream else [])], stdin=stream)


def _clean_logs(program: Program, node: str | None, logs: Sequence[Log], rule_options: list[str]) -> bytes:
    with tempfile.TemporaryDirectory(prefix="faultline-") as folder:
        for log in logs:
            path = Path(folder, log.name)
            try:
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("xb") as file:
                    file.writelines(_pieces(log.lines))
            except (FileExistsError, NotADirectoryError):
                raise InputError(f"{log.name}: another Log of the same node has this name") from None
            except OSError as error:
                raise ProgramError(f"cannot write {log.name} into {folder}: {error.strerror}") from error
        # Without a node, the temporary folder must not lend its name.
        names = ["."] if node else [f"./{log.name}" for log in logs]
        return program.run(["clean", "--output=-", *_node_option(node), *rule_options, "--", *names], folder=folder)


def _pieces(lines: str | bytes | Iterable[str | bytes]) -> Iterator[bytes]:
    if isinstance(lines, (str, bytes)):
        yield _encoded(lines)
        return
    for line in map(_encoded, lines):
        yield line if line.endswith(b"\n") else line + b"\n"


def _encoded(text: str | bytes) -> bytes:
    if isinstance(text, bytes):
        return text
    if not isinstance(text, str):
        raise TypeError(f"the lines of a Log must be str or bytes, not {type(text).__name__}")
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return text.encode(errors="replace")
