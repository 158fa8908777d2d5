"""scripts/lib/packages.sh with the real apt, on a repository of made-up packages and a dpkg that only takes notes."""

import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from hashlib import sha256
from pathlib import Path

LIBRARY = Path(__file__).resolve().parents[2] / "scripts/lib/packages.sh"
# Name: what it depends on, and its one file.
PACKAGES = {
    "plain": ("", "usr/bin/plain"),
    "unit": ("", "lib/systemd/system/unit.service"),
    "timer": ("", "usr/lib/systemd/system/timer.timer"),
    "init": ("", "etc/init.d/init"),
    "cron": ("", "etc/cron.daily/cron"),
    "client": ("unit", "sbin/client"),
}


class Packages(unittest.TestCase):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        index = status = ""
        for name, (needs, file) in PACKAGES.items():
            control = f"Package: {name}\nVersion: 1\nArchitecture: all\nMaintainer: none\nDescription: none\n"
            control += f"Depends: {needs}\n" if needs else ""
            self.write(f"{name}/DEBIAN/control", control)
            self.write(f"{name}/{file}", f"#!/bin/sh\necho {name} ran\n")
            subprocess.run(["dpkg-deb", "--build", name], cwd=self.root, check=True, capture_output=True)
            deb = (self.root / f"{name}.deb").read_bytes()
            index += f"{control}Filename: ./{name}.deb\nSize: {len(deb)}\nSHA256: {sha256(deb).hexdigest()}\n\n"
            status += f"{control}Status: install ok installed\n\n"
            self.write(f"full/info/{name}.list", f"/{file}\n")
        self.write("Packages", index)
        self.write("full/status", status)
        self.write("bare/status", "")
        self.write("etc/sources.list", f"deb [trusted=yes] copy:{self.root} ./\n")
        self.write("dpkg", f'#!/bin/sh\ncase "$*" in *--unpack*) echo "$*" >>{self.root}/installed ;; esac\n')
        self.write("bin/sudo", '#!/bin/sh\nexec "$@"\n')
        folders = {"Etc": "etc", "State": "bare", "State::status": "bare/status", "Log": "bare", "Bin::dpkg": "dpkg"}
        settings = "".join(f'Dir::{name} "{self.root}/{path}";\n' for name, path in folders.items())
        self.write("apt.conf", settings)

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.parent.chmod(0o755)
        path.write_text(text)
        path.chmod(0o755)

    def call(self, function, listed, unpacked="", machine="bare"):
        self.write("scripts/packages/group.txt", listed + "\n")
        self.write("scripts/packages/group.unpacked.txt", unpacked + "\n")
        environment = {
            "PATH": f"{self.root}/bin:{os.environ['PATH']}",
            "APT_CONFIG": f"{self.root}/apt.conf",
            "DPKG_ADMINDIR": f"{self.root}/{machine}",
        }
        command = ["bash", "-euo", "pipefail", "-c", f'source "$0"; {function} group', LIBRARY]
        return subprocess.run(command, cwd=self.root, env=environment, capture_output=True, text=True, check=False)

    def test_installs_what_brings_no_service(self):
        done = self.call("need_packages", "plain")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("plain_1_all.deb", (self.root / "installed").read_text())

    def test_installs_nothing_if_any_package_brings_a_service(self):
        for package in ("unit", "timer", "init", "cron", "client"):
            done = self.call("need_packages", f"plain\n{package}")
            self.assertEqual(done.returncode, 1)
            self.assertIn(f"the package {PACKAGES[package][0] or package} brings a service", done.stderr)
            self.assertFalse((self.root / "installed").exists())

    def test_unpacks_without_installing(self):
        done = self.call("need_packages", "", unpacked="client /usr/sbin/client  # why")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(subprocess.check_output(self.root / "build/tools/bin/client"), b"client ran\n")
        self.assertTrue((self.root / "build/tools/root/lib/systemd/system/unit.service").exists())
        self.assertFalse((self.root / "installed").exists())

    def test_a_list_is_refused_even_where_its_service_is_installed(self):
        self.assertEqual(self.call("lists_bring_no_service", "plain", machine="full").returncode, 0)
        done = self.call("lists_bring_no_service", "client", machine="full")
        self.assertEqual(done.returncode, 1)
        self.assertIn("the package unit brings a service", done.stderr)


if __name__ == "__main__":
    if not shutil.which("apt-get"):
        print("skipped: this is not Debian or Ubuntu")
        sys.exit(77)
    unittest.main()
