"""What pip calls to install a checkout. It needs no other Python package, and so no package index."""

from __future__ import annotations

import platform
import subprocess
from pathlib import Path

from make_wheel import ROOT, make_wheel


def build_wheel(wheel_directory: str, config_settings: object = None, metadata_directory: object = None) -> str:
    """For this machine alone: the program uses its shared libraries."""
    subprocess.run([ROOT / "scripts/build", "release", "faultline", "faultline_shared"], check=True)
    built = ROOT / "build/release/faultline", ROOT / "build/release/libfaultline.so.0"
    return make_wheel(*built, f"linux_{platform.machine()}", Path(wheel_directory))


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    raise NotImplementedError("faultline has no source package: install a checkout, or run scripts/package")
