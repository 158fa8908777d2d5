"""Each package, installed outside the checkout as a user would, does the main job."""

import hashlib
import re
import sys
import unittest
import zipfile
from pathlib import Path

from support import ARCH, EMULATOR, IS_NATIVE, NAME, ROOT, VERSION, PackageTest, package, run, tarball_prefix

OLD_TOOLS = Path(
    run("bash", "-c", f"source packaging/library.sh; old_toolchain {ARCH}", cwd=ROOT, HOME=str(Path.home())).strip()
)


class Trees(PackageTest):
    def assert_complete(self, prefix, zsh_folder="site-functions"):
        self.assert_diagnoses(*EMULATOR, prefix / "bin/faultline")
        self.assertEqual([path.name for path in (prefix / "bin").iterdir()], ["faultline"])
        alias = prefix / "libexec/faultline/ascend-fd"
        self.assertEqual(
            run(*EMULATOR, alias, "version"), run(*EMULATOR, prefix / "bin/faultline", "ascend-fd", "version")
        )
        self.assertIn("--exclude-list", run("mandoc", "-Thtml", prefix / "share/man/man1/faultline.1.gz"))
        for name in (
            "bash-completion/completions/faultline",
            f"zsh/{zsh_folder}/_faultline",
            "fish/vendor_completions.d/faultline.fish",
        ):
            self.assertIn("exclude-list", (prefix / "share" / name).read_text())
        self.assertIn("upgrading", (prefix / "share/doc/faultline/CHANGELOG.md").read_text())
        notices = (prefix / "share/doc/faultline/NOTICES").read_text()
        for words in ("libc6-dev", "nettle-dev", "libvectorscan-dev", "GNU LESSER GENERAL PUBLIC LICENSE"):
            self.assertIn(words, notices)
        if IS_NATIVE:
            run(ROOT / "tests/install/use_prefix.sh", prefix)

    def test_tarball(self):
        self.assert_complete(tarball_prefix())

    def test_deb(self):
        deb = package(f"faultline_{VERSION}_{'amd64' if ARCH == 'x86_64' else 'arm64'}.deb")
        (self.scratch / "var/lib/dpkg").mkdir(parents=True)
        dpkg = ["dpkg", f"--root={self.scratch}", f"--log={self.scratch}/log", "--force-not-root,bad-path"]
        run(*dpkg, "--path-include=*", *([] if IS_NATIVE else ["--force-architecture"]), "--install", deb)
        self.assert_complete(self.scratch / "usr", zsh_folder="vendor-completions")
        self.assertEqual(run(*dpkg, "--verify", "faultline"), "")
        run(*dpkg, "--purge", "faultline")
        self.assertFalse((self.scratch / "usr").exists())

    def test_rpm(self):
        rpm = package(f"faultline-{VERSION}-1.{ARCH}.rpm")
        tool = ["rpm", "--dbpath", self.scratch / "db"]
        self.assertEqual(run(*tool, "--query", "--queryformat", "%{ARCH} %{PAYLOADCOMPRESSOR}", rpm), f"{ARCH} gzip")
        # The database is empty, so this also shows that it depends on nothing.
        run("unshare", "--map-root-user", *tool, "--install", "--ignorearch", "--prefix", self.scratch / "usr", rpm)
        self.assert_complete(self.scratch / "usr")
        run("unshare", "--map-root-user", *tool, "--erase", "faultline")
        self.assertEqual(list(self.scratch.glob("usr/**/*faultline*")), [])

    def test_relinking(self):
        run("tar", "-xf", package(f"{NAME}-relink.tar.gz"), cwd=self.scratch)
        libraries = [] if IS_NATIVE else ["-L", ROOT / f"build/{ARCH}/sysroot/usr/lib/{ARCH}-linux-gnu"]
        relink = ["sh", "-c", '"$@" 2>&1', "sh", f"./{NAME}-relink/relink", *libraries]
        warnings = run(*relink, cwd=self.scratch, CXX=f"{ARCH}-linux-gnu-g++")
        # A further call that loads the host's modules needs its place in packaging/static/glibc_on_any_host.cc.
        self.assertEqual(set(re.findall(r"Using '(\w+)' in statically", warnings)), {"getaddrinfo", "getpwuid"})
        self.assert_diagnoses(*EMULATOR, self.scratch / "faultline")

    def test_checksums(self):
        listed = dict(reversed(line.split()) for line in package("SHA256SUMS").read_text().splitlines())
        tarball = package(f"{NAME}.tar.gz")
        self.assertEqual(listed[tarball.name], hashlib.sha256(tarball.read_bytes()).hexdigest())


class Library(PackageTest):
    def test_needs_only_glibc(self):
        dynamic = run("readelf", "--dynamic", tarball_prefix() / "lib/libfaultline.so.0")
        self.assertLessEqual(
            set(re.findall(r"\[(.*)\]", dynamic)), {"libc.so.6", "libpthread.so.0", "libfaultline.so.0"}
        )

    @unittest.skipUnless(OLD_TOOLS.exists(), "glibc 2.17 comes from micromamba, which this machine lacks")
    def test_runs_on_glibc_2_17(self):
        prefix = tarball_prefix()
        old = OLD_TOOLS / f"{ARCH}-conda-linux-gnu/sysroot/lib64"
        source = ROOT / "tests/install/user/rank.c"
        compiler = OLD_TOOLS / f"bin/{ARCH}-conda-linux-gnu-gcc"
        run(compiler, source, f"-I{prefix}/include", f"-L{prefix}/lib", "-lfaultline", "-o", self.scratch / "rank")
        rank = [*EMULATOR, old / "ld-2.17.so", "--library-path", f"{old}:{prefix}/lib", self.scratch / "rank"]
        watched = [*EMULATOR, prefix / "bin/faultline", "run", "--seed", self.scratch / "seed", "--", *rank]
        self.assertEqual(run(*watched, RANK="0", WORLD_SIZE="1", LD_BIND_NOW="1"), "rank 0\n")


class Wheel(PackageTest):
    def setUp(self):
        super().setUp()
        self.wheel = package(f"faultline-{VERSION}-*_{ARCH}.whl")

    def test_carries_the_program_and_the_library(self):
        with zipfile.ZipFile(self.wheel) as wheel:
            for name in ("bin/faultline", "lib/libfaultline.so.0"):
                self.assertTrue(wheel.read(f"faultline/{name}") == (tarball_prefix() / name).read_bytes(), name)

    @unittest.skipUnless(IS_NATIVE, "this needs a Python of that architecture")
    def test_installed(self):
        run(sys.executable, "-m", "venv", self.scratch)
        python, command = self.scratch / "bin/python", self.scratch / "bin/faultline"
        run(python, "-m", "pip", "install", "--no-index", "--disable-pip-version-check", self.wheel)
        self.assert_diagnoses(command)

        # The command is not on PATH here, so the package has to find its own program and library.
        logs = tarball_prefix() / "share/doc/faultline/examples/incident"
        script = f"import faultline; print(faultline.diagnose([{str(logs)!r}]).verdict.culprits[0].rank)"
        self.assertEqual(run(python, "-c", script), "3\n")
        script = "import faultline; faultline.attach(); print(open('/proc/self/maps').read())"
        for launcher in ([], [command, "run", "--seed", self.scratch / "seed", "--"]):
            maps = run(*launcher, python, "-c", script, RANK="0", WORLD_SIZE="1", MASTER_ADDR="127.0.0.1")
            self.assertIn("site-packages/faultline/lib/libfaultline.so.0", maps)

        ignored = ["run", "--seed", self.scratch / "seed-2", "--", "grep", "SigIgn", "/proc/self/status"]
        both = [
            run(program, *ignored, RANK="0", WORLD_SIZE="1")
            for program in (command, tarball_prefix() / "bin/faultline")
        ]
        self.assertEqual(*both)
