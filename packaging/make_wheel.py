#!/usr/bin/env python3
"""Packs python/faultline with the program and the C library of an installed tree.

Usage: make_wheel.py PREFIX PLATFORM_TAG OUTPUT_FOLDER
"""

from __future__ import annotations

import base64
import hashlib
import os
import re
import stat
import sys
import time
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def make_wheel(program: Path, library: Path, platform: str, output: Path, notices: Path | None = None) -> str:
    """Gives the wheel's name. It also runs under pip, so on Python 3.8, which has no tomllib."""
    project = dict(re.findall(r'(?m)^([\w-]+) = "(.*)"$', (ROOT / "python/pyproject.toml").read_text()))
    version = project["version"]
    if f"project(faultline VERSION {version} " not in (ROOT / "CMakeLists.txt").read_text():
        sys.exit(f"python/pyproject.toml has version {version}, but CMakeLists.txt has another")
    name = f"faultline-{version}"
    tags = "".join(f"Tag: py3-none-{tag}\n" for tag in platform.split("."))

    programs = {
        "faultline/bin/faultline": program.read_bytes(),
        f"{name}.data/scripts/faultline": b"#!python\n" + (ROOT / "packaging/wheel_command.py").read_bytes(),
    }
    sources = sorted([*(ROOT / "python/faultline").rglob("*.py"), ROOT / "python/faultline/py.typed"])
    files = {
        **{str(path.relative_to(ROOT / "python")): path.read_bytes() for path in sources},
        **programs,
        "faultline/lib/libfaultline.so.0": library.read_bytes(),
        **({f"{name}.dist-info/NOTICES": notices.read_bytes()} if notices else {}),
        f"{name}.dist-info/METADATA": (
            f"Metadata-Version: 2.1\nName: faultline\nVersion: {version}\nSummary: {project['description']}\n"
            f"Requires-Python: {project['requires-python']}\n"
        ).encode(),
        f"{name}.dist-info/WHEEL": f"Wheel-Version: 1.0\nGenerator: faultline\nRoot-Is-Purelib: false\n{tags}".encode(),
    }
    record = f"{name}.dist-info/RECORD"
    files[record] = ("".join(record_line(*file) for file in files.items()) + f"{record},,\n").encode()

    date = time.gmtime(int(os.environ.get("SOURCE_DATE_EPOCH", time.time())))[:6]
    wheel_name = f"{name}-py3-none-{platform}.whl"
    with zipfile.ZipFile(output / wheel_name, "w") as wheel:
        for path, content in files.items():
            entry = zipfile.ZipInfo(path, date)
            entry.external_attr = (stat.S_IFREG | (0o755 if path in programs else 0o644)) << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return wheel_name


if __name__ == "__main__":
    prefix = Path(sys.argv[1])
    built = prefix / "bin/faultline", prefix / "lib/libfaultline.so.0"
    make_wheel(*built, sys.argv[2], Path(sys.argv[3]), notices=prefix / "share/doc/faultline/NOTICES")
