"""`collect` on one machine, and `clean` on a folder of nodes."""

import json
import os
import re
import shutil
import signal
import subprocess
import tarfile
import time
import unittest
from pathlib import Path

from jobs import PROGRAM, PROJECT, InScratch, answer, blamed_nodes, simulate
from slurm_bed import isolate, wait_until

NODES = ["atlas-a01", "atlas-a02"]
SECRET = "a secret of this test"
ADDRESS = re.compile(r"(?<![\d.])(?:10|29|192)\.\d+\.\d+\.\d+(?![\d.])")


def contents(folder: Path) -> str:
    """Every name and byte in the digests and bundles."""
    parts = []
    for path in folder.iterdir():
        parts.append(path.name)
        if path.suffix == ".digest":
            parts.append(path.read_text())
            continue
        with tarfile.open(path) as bundle:
            for entry in bundle:
                parts += [entry.name, entry.uname, bundle.extractfile(entry).read().decode()]
    return "\n".join(parts)


class Collect(InScratch):
    def collect_all(self, logs: Path, out: Path, *options: str, **variables: str) -> None:
        for node in logs.iterdir():
            self.faultline("collect", node, "--node", node.name, "-o", out, *options, **variables)

    def test_logs_are_found_unnamed_and_nothing_is_left_behind(self) -> None:
        truth = simulate(self.root / "logs", NODES, "fault=device-ecc")
        first, second = (self.root / "logs" / node for node in NODES)
        (self.root / "home/ascend").mkdir()
        shutil.copytree(first / "process_log", self.root / "home/ascend/log")
        self.faultline("collect", "--node", NODES[0], "-o", "out")
        variables = {"HOME": "/nonexistent", "ASCEND_PROCESS_LOG_PATH": str(second / "process_log")}
        self.faultline("collect", "--node", NODES[1], "-o", "out", **variables)
        report = self.diagnose("out")
        self.assertEqual([one["rank"] for one in report["verdict"]["culprits"]], truth["ranks"])
        evidence = report["verdict"]["evidence"][0]
        original = Path(evidence["file"].removeprefix(evidence["node"])).read_text().splitlines()
        self.assertEqual(original[evidence["line"] - 1], evidence["text"])
        self.assertEqual(list((self.root / "tmp").iterdir()), [])

    def test_a_running_rank_leads_to_its_output(self) -> None:
        log = self.root / "anywhere.txt"
        log.write_text("[rank0]: torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.\n")
        with (
            log.open("a") as output,
            subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=output, env={"RANK": "0"}),
        ):
            self.faultline("collect", "-o", "out")
        self.assertEqual(self.diagnose("out")["verdict"]["category"], "device-memory")

    def test_since_leaves_out_an_earlier_job_and_keeps_line_numbers(self) -> None:
        def line(age: int, text: str) -> str:
            return time.strftime("%Y-%m-%d %H:%M:%S", time.gmtime(time.time() + 8 * 3600 - age)) + f" {text}\n"

        log = self.root / "train.log"
        log.write_text(line(9000, "ERROR OSError: [Errno 28] No space left on device") * 3)
        time.sleep(2.2)
        since = f"@{time.time():.3f}"
        time.sleep(0.1)
        with log.open("a") as more:  # in a zone that is not the machine's
            more.write(line(0, "ERROR torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB."))
        self.faultline("collect", log, "--since", since, "-o", "out", "--bundle")
        verdict = self.diagnose("out")["verdict"]
        self.assertEqual((verdict["category"], verdict["evidence"][0]["line"]), ("device-memory", 4))
        self.assertNotIn("No space left", contents(self.root / "out"))

    def test_a_bundle_gives_the_verdict_of_its_digest(self) -> None:
        simulate(self.root / "logs", NODES, "fault=hang")
        self.collect_all(self.root / "logs", self.root / "out", "--bundle")
        expected = self.diagnose("logs")
        for paths in (["out"], [f"out/{node}.tar.gz" for node in NODES]):
            report = self.diagnose(*paths)
            self.assertEqual((answer(report), blamed_nodes(report)), (answer(expected), blamed_nodes(expected)), paths)
            self.assertEqual(len(report["jobs"]), 1)

    def test_redaction_hides_everything_and_keeps_the_verdict(self) -> None:
        for number, settings in enumerate(
            [
                ["fault=broken-path"],
                ["fault=wrong-interface"],
                ["fault=hang", "verbose=1"],
                ["fault=port-down", "library=nccl", "verbose=1"],
                ["fault=hang", "library=nccl", "dumps=1"],
            ]
        ):
            with self.subTest(settings):
                logs, out = self.root / f"logs{number}", self.root / f"out{number}"
                simulate(logs, [*NODES, "atlas-a03"], f"seed={number + 1}", *settings)
                (logs / NODES[0] / f"env-{NODES[1]}-10.9.8.7.txt").write_text(
                    "PWD=/home/wangfang/run\nHF_TOKEN=hf_0123456789abcdefghijklmn\nwangfang ran it\n"
                )
                plain = "".join(path.read_text() for path in logs.rglob("*") if path.is_file())
                hosts = set(re.findall(r"host +: (\S+)", plain) + re.findall(r"([\w-]+):\d+:\d+ \[\d+\] ", plain))
                self.collect_all(logs, out, "--bundle", "--redact", FAULTLINE_SECRET=SECRET)
                self.assertEqual(answer(self.diagnose(out)), answer(self.diagnose(logs)))
                left = contents(out)
                secrets = {"wangfang", "hf_0123", "10.9.8.7", SECRET, *NODES, *hosts, *ADDRESS.findall(plain)}
                self.assertEqual([word for word in secrets if re.search(rf"(?<!\d){re.escape(word)}", left)], [])
                self.assertNotIn("Redaction changed", left)

    def test_digests_redacted_with_different_secrets_are_not_trusted(self) -> None:
        simulate(self.root / "logs", NODES, "fault=hang")
        self.collect_all(self.root / "logs", self.root / "out", "--redact")
        report = self.diagnose("out")
        self.assertEqual(report["verdict"]["confidence"], "low")
        self.assertIn("one secret", json.dumps(report["coverage"]))

    def test_tools_that_hang_or_refuse_are_named(self) -> None:
        self.tool("npu-smi", "exec sleep 1000")
        self.tool("dmesg", "echo 'dmesg: read kernel buffer failed: Operation not permitted' >&2; exit 1")
        said = self.faultline("collect", "-o", "out", "--timeout", "8").stderr
        self.assertRegex(said, "npu-smi info.*did not answer")
        self.assertRegex(said, "dmesg.*Operation not permitted")
        self.assertIn("npu-state.driver-silent", [one["id"] for one in self.diagnose("out")["findings"]])

    def test_an_interrupt_leaves_no_copy_of_the_logs(self) -> None:
        # A call that comes late must make no file while the test's folder is being removed.
        (self.root / "unasked").touch()
        self.tool("npu-smi", f"rm -f {self.root}/unasked; exec sleep 1000")
        with subprocess.Popen([PROGRAM, "collect", "-o", self.root / "out"], env=self.environment) as running:
            wait_until(lambda: not (self.root / "unasked").exists(), "npu-smi is never run")
            self.assertEqual(len(list((self.root / "tmp").iterdir())), 1)
            running.terminate()
        self.assertEqual((running.returncode, list((self.root / "tmp").iterdir())), (-signal.SIGTERM, []))

    def test_wrong_calls(self) -> None:
        for arguments, message in [
            (["collect", "-o", "out", "nowhere"], "nowhere"),
            (["collect", "-o", "out", "--since", "lately"], "not a time"),
            (["collect", "-o", "out", "--since", "2999-01-01"], "future"),
            (["collect", "-o", "out", "--node", "../up"], "cannot name a node"),
            (["diagnose"], "PATH is required"),
            (["diagnose", "home", "--since", "1h"], "needs --slurm-job or --hosts"),
            (["diagnose", "--hosts", "n[1-"], "no host name"),
            (["diagnose", "--hosts", "n[1-999999999]"], "more than"),
            (["diagnose", "--slurm-job", "last"], "not a job's id"),
        ]:
            self.assertIn(message, self.faultline(*arguments, status=2).stderr)


class CleanMany(InScratch):
    def setUp(self) -> None:
        super().setUp()
        self.nodes = ["cn01", "cn02", "cn03", "cn04"]
        simulate(self.root / "logs", self.nodes, "fault=hang")

    def clean(self, *options: str, **variables: str) -> set[str]:
        """The digests that it wrote."""
        out = self.root / "out"
        before = {path: path.stat().st_ino for path in out.glob("*")}
        self.faultline("clean", "logs", "-o", "out/", *options, **variables)
        return {path.stem for path in out.iterdir() if before.get(path) != path.stat().st_ino}

    def test_only_what_is_missing_or_changed_is_redone(self) -> None:
        self.assertEqual(self.clean(), set(self.nodes))
        self.assertEqual(self.diagnose("out")["verdict"], self.diagnose("logs")["verdict"])
        self.assertEqual(self.clean(), set())
        with (self.root / "logs/cn01/train.log").open("a") as log:
            log.write("one more line\n")
        (self.root / "out/cn02.digest").unlink()
        (self.root / "out/cn02.digest.0badf00d.partial").write_text('{"schema":"faultline.digest/1",')
        os.truncate(self.root / "out/cn03.digest", 500)
        self.assertEqual(self.clean(), {"cn01", "cn02", "cn03"})
        self.assertEqual(len(list((self.root / "out").iterdir())), 4)
        rules = str(PROJECT / "tests/samples/rules-format-1.toml")
        self.assertEqual(self.clean("--rules", rules), set(self.nodes))
        self.assertEqual(self.clean("--rules", rules), set())

    def test_wrappers_archives_and_loose_files_are_all_cleaned(self) -> None:
        logs = self.root / "logs"
        shutil.make_archive(str(logs / "cn04"), "gztar", logs / "cn04")
        shutil.rmtree(logs / "cn04")
        (logs / "notes.txt").write_text("started on Monday\n")
        (self.root / "outer").mkdir()
        logs.rename(self.root / "outer/job-7")
        (self.root / "outer").rename(logs)
        self.assertEqual(self.clean(), {f"job-7+{name}" for name in [*self.nodes, "loose-files"]})
        cleaned, raw = self.diagnose("out"), self.diagnose("logs")
        self.assertEqual(cleaned["verdict"], raw["verdict"])
        self.assertEqual(cleaned["coverage"]["files_read"], raw["coverage"]["files_read"])

    def test_a_batch_script_is_no_task(self) -> None:
        self.assertEqual(self.clean(SLURM_PROCID="0", SLURM_NTASKS="4"), set(self.nodes))

    def test_under_open_mpi(self) -> None:
        mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "-np", "3", "--mca", "oob_tcp_if_include", "lo"]
        command = [*mpirun, PROGRAM, "clean", "logs", "-o", "out/"]
        for written in (["1", "1", "2"], ["0", "0", "0"]):
            done = subprocess.run(
                command, env=self.environment, cwd=self.root, capture_output=True, text=True, check=True
            )
            self.assertEqual(sorted(re.findall(r"of 3: (\d+) written", done.stderr)), written)
        self.assertEqual(self.diagnose("out")["verdict"], self.diagnose("logs")["verdict"])

    def test_the_commands_of_the_kubernetes_job(self) -> None:
        expected = self.faultline("diagnose", "logs").stdout.splitlines()[:5]
        (self.root / "logs").rename(self.root / "run-7")
        manifest = (PROJECT / "examples/kubernetes/diagnose-job.yaml").read_text().replace("/logs/", f"{self.root}/")
        outputs = [self.faultline(*json.loads(words)[1:]).stdout for words in re.findall(r"command: (.*)", manifest)]
        self.assertEqual(outputs[-1].splitlines()[:5], expected)


if __name__ == "__main__":
    isolate()
    unittest.main()
