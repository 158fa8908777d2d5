#!/bin/bash
# Every rule's sample lines, the stored formats, and small simulated jobs in the order of log_fuzz.cc's paths.
set -euo pipefail
cp src/read/digest/testdata/*.digest tests/samples/{events,recording}-format-1.jsonl "$1"
python3 - "$1" "$2/simulate-job" <<'PYTHON'
import itertools, pathlib, subprocess, sys, tempfile, tomllib

seeds = pathlib.Path(sys.argv[1])
for path in pathlib.Path("rules").glob("*/*.toml"):
    lines = [line for rule in tomllib.loads(path.read_text()).get("rule", []) for line in rule.get("matches", [])]
    for first in range(0, len(lines), 12):
        (seeds / f"{path.stem}-{first}").write_text("\n".join(lines[first : first + 12]) + "\n")

faults = "none kernel-error host-memory hang other-operation port-down time-limit late-at-init count-mismatch broken-path"
libraries = ("library=hccl release=old", "library=hccl verbose=1", "library=nccl verbose=1 dumps=1")
for number, (fault, library) in enumerate(itertools.product(faults.split(), libraries)):
    with tempfile.TemporaryDirectory() as folder:
        settings = f"fault={fault} {library} tensor=1 data=3 pipeline=1 per-node=1".split()
        if subprocess.run([sys.argv[2], folder, *settings], capture_output=True).returncode != 0:
            continue  # not a fault of this library
        files = []
        for node in sorted(pathlib.Path(folder).iterdir())[:2]:
            for pattern in ("train.log", "**/plog-*", "dmesg.txt", "*trace*"):
                lines = [line for path in sorted(node.glob(pattern)) for line in path.read_text().splitlines(True)]
                files.append("".join(line for line in lines if "| lm loss" not in line))
        (seeds / f"job-{number}").write_text("\x1c".join(files))
PYTHON
