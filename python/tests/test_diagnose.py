"""diagnose() and clean(), on the simulated incident in examples/ and on lines written here."""

import dataclasses
import json
import os
import pickle
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from unittest import mock

import faultline
from faultline import Digest, InputError, Log, ProgramError, _native, _timers

ROOT = Path(__file__).resolve().parents[2]
INCIDENT = ROOT / "examples" / "incident"
TRACEBACK = [
    "[rank2]: Traceback (most recent call last):",
    '[rank2]:   File "train.py", line 7, in <module>',
    "[rank2]: KeyError: '标签'",
]
RULE = """format = 1
[[rule]]
id = "site.licence"
sources = ["service"]
keywords = ["licence checkout failed"]
title = "No licence"
"""


def logs_of(node):
    return [
        Log(str(path.relative_to(node)), path.read_text().splitlines(), node=node.name)
        for path in sorted(node.rglob("*.log"))
    ]


class InFolder(unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)
        self.addCleanup(os.chdir, os.getcwd())
        os.chdir(self.folder)


class DiagnoseTest(InFolder):
    @classmethod
    def setUpClass(cls):
        cls.report = faultline.diagnose(INCIDENT)

    def test_the_verdict_is_typed(self):
        verdict = self.report.verdict
        self.assertEqual((verdict.outcome, verdict.category, verdict.confidence), ("failed", "device-hardware", "high"))
        self.assertEqual([(one.node, one.rank, one.device) for one in verdict.culprits], [("worker-00", 3, 3)])
        self.assertEqual(verdict.victim_ranks, (0, 1, 2, 4, 5, 6, 7))
        quote = verdict.evidence[0]
        self.assertEqual((INCIDENT / quote.file).read_text().splitlines()[quote.line - 1], quote.text)
        self.assertEqual(pickle.loads(pickle.dumps(self.report)), self.report)

    def test_the_types_have_every_key_that_the_schema_requires(self):
        schema = json.loads((ROOT / "docs" / "report.schema.json").read_text())
        kinds = {"verdict": "Verdict", "finding": "Finding", "place": "Place", "quote": "Evidence", "step": "Step"}
        for name, kind in kinds.items():
            fields = {field.name for field in dataclasses.fields(getattr(faultline, kind))}
            self.assertLessEqual(set(schema["$defs"][name]["required"]), fields)

    def test_lines_in_memory_give_the_same_report(self):
        self.assertEqual(faultline.diagnose(log for node in INCIDENT.iterdir() for log in logs_of(node)), self.report)

    def test_digests_give_the_same_report_in_memory_and_on_disk(self):
        faultline.clean(INCIDENT / "worker-00").save("first.digest")
        sent = faultline.clean(logs_of(INCIDENT / "worker-01")).data
        self.assertEqual(faultline.diagnose(["first.digest", Digest(sent)]), self.report)
        self.assertEqual(os.listdir(), ["first.digest"])

    def test_a_digest_is_private_and_replaces_only_a_digest(self):
        digest = faultline.clean(Log("train.log", TRACEBACK))
        for _ in range(2):
            digest.save("own.digest")
        self.assertEqual((Path("own.digest").read_bytes(), os.stat("own.digest").st_mode & 0o777), (digest.data, 0o600))
        Path("train.log").write_text("step 1\n")
        self.assertRaisesRegex(OSError, "train.log", digest.save, "train.log")
        with open("train.log", "ab") as log:
            digest.save(f"/dev/fd/{log.fileno()}")
        self.assertEqual(Path("train.log").read_bytes(), b"step 1\n" + digest.data)

    def test_step_timers_are_added_to_nothing_else(self):
        Path("steps-rank0.jsonl").write_text("mine\n")
        os.symlink("elsewhere", "steps-rank1.jsonl")
        for rank in (0, 1, 2, 2):
            timers = _timers.StepTimers(rank, Path())
            timers.end_step()
            timers.end_step()
        self.assertEqual(Path("steps-rank0.jsonl").read_text(), "mine\n")
        self.assertFalse(os.path.exists("elsewhere"))
        self.assertEqual(len(Path("steps-rank2.jsonl").read_text().splitlines()), 2)

    def test_every_form_of_lines_reads_alike(self):
        text = "\n".join(TRACEBACK)
        forms = [text, text.encode("gbk"), (line + "\r\n" for line in TRACEBACK), [line.encode() for line in TRACEBACK]]
        logs = [Log("train.log", lines, node=f"n{i}") for i, lines in enumerate(forms)]
        for log in [*logs, logs[2]]:
            quote = faultline.diagnose(log).verdict.evidence[0]
            self.assertEqual((quote.node, quote.line, quote.text), (log.node, 3, TRACEBACK[2]))

    def test_a_log_without_a_node_gets_none_from_us(self):
        verdict = faultline.diagnose(Log("-train.log", TRACEBACK), lang="zh").verdict
        self.assertEqual([(one.node, one.rank) for one in verdict.culprits], [(None, 2)])
        self.assertEqual(verdict.evidence[0].file, "-train.log")
        self.assertRegex(verdict.advice[0], "[一-龥]")

    def test_a_node_whose_log_is_empty_does_not_spoil_the_rest(self):
        report = faultline.diagnose([Log("train.log", [], node="quiet"), Log("train.log", TRACEBACK, node="logs")])
        self.assertEqual([one.node for one in report.verdict.culprits], ["logs"])

    def test_odd_paths_stay_paths(self):
        names = ["-", "--help", "[a,b]", "a b;$(touch made)", "日志.log"]
        for name in names:
            Path(name).write_text("\n".join(TRACEBACK))
        self.assertEqual(faultline.diagnose(names).coverage.files_read, len(names))
        self.assertEqual(sorted(os.listdir()), sorted(names))

    def test_rules_reach_lines_in_memory(self):
        Path("site.toml").write_text(RULE)
        report = faultline.diagnose(Log("train.log", ["licence checkout failed"], node="a"), rules="site.toml")
        self.assertEqual([finding.id for finding in report.findings], ["site.licence"])

    def test_clean_tells_what_it_skipped(self):
        digest = faultline.clean([Log("train.log", TRACEBACK), Log("core", b"\x7fELF" + bytes(60))], node="a")
        self.assertEqual(digest.skipped, (faultline.Skipped("a/core", "a program or library"),))

    def test_the_examples_of_the_manual_run(self):
        os.chdir(ROOT)
        examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "python.md").read_text("utf-8"), re.DOTALL)
        command = [sys.executable, "-B", "-c", "\n".join(examples)]
        printed = subprocess.check_output(command, text=True, env={**os.environ, "PYTHONPATH": str(ROOT / "python")})
        self.assertIn("worker-00 3 3", printed)

    def test_bad_input_is_named(self):
        Path("broken.toml").write_text("format = ")
        for expected, paths, options in [
            ("no-such-folder", "no-such-folder", {}),
            ("no input", [], {}),
            (r"faultline\.Log", "\n".join(TRACEBACK), {}),
            ("another Log", [Log("a.log", "x"), Log("a.log", "y")], {}),
            ("broken.toml", INCIDENT, {"rules": "broken.toml"}),
            ("no job 'other'", INCIDENT, {"job": "other"}),
            ("no attempt 5", INCIDENT, {"attempt": 5}),
        ]:
            with self.subTest(expected), self.assertRaisesRegex(InputError, expected):
                faultline.diagnose(paths, **options)
        self.assertRaises(InputError, Digest, b"some log")

    def test_a_job_is_picked_by_its_name_or_by_one_of_its_files(self):
        logs = [Log("slurm-7.out", TRACEBACK), Log("slurm-8.out", ["step 9/9 loss 0.5", "Training complete"])]
        report = faultline.diagnose(logs)
        self.assertEqual((report.verdict.outcome, len(report.jobs)), ("failed", 2))
        good = next(job for job in report.jobs if job.files[0].endswith("slurm-8.out"))
        for name in (good.name, good.files[0]):
            self.assertEqual(faultline.diagnose(logs, job=name).verdict.outcome, "healthy")

    def test_wrong_arguments_are_refused_before_anything_runs(self):
        for name in ("", ".", "/train.log", "a/../../train.log"):
            self.assertRaises(ValueError, Log, name, [])
        self.assertRaises(ValueError, faultline.clean, INCIDENT, node="")
        self.assertRaises(ValueError, faultline.diagnose, INCIDENT, lang="fr")
        for paths in (b"bytes", [7], Log("a.log", [7])):
            self.assertRaises(TypeError, faultline.diagnose, paths)


class ProgramTest(InFolder):
    def stand_in(self, path, body):
        path = self.folder / path
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!/bin/sh\n{body}\n")
        path.chmod(0o755)
        return str(path)

    def test_its_failures_are_told_apart(self):
        for expected, body, timeout in [
            ("by signal 9", "kill -9 $$", None),
            ("with status 7: out of order", "echo out of order >&2; exit 7", None),
            ("does not fit", "echo hello", None),
            ("faultline.report/2", """echo '{"schema": "faultline.report/2"}'""", None),
            ("within 0.1 s", "exec sleep 60", 0.1),
        ]:
            variables = mock.patch.dict(os.environ, FAULTLINE_PROGRAM=self.stand_in("program", body))
            with self.subTest(expected), variables, self.assertRaisesRegex(ProgramError, expected):
                faultline.diagnose(INCIDENT, timeout=timeout)

    def test_the_variable_comes_before_the_path(self):
        on_path, chosen = self.stand_in("bin/faultline", ""), self.stand_in("chosen", "")
        with mock.patch.dict(os.environ, PATH=str(self.folder / "bin"), FAULTLINE_PROGRAM=""):
            self.assertEqual(_native.find_program(), on_path)
            os.environ["FAULTLINE_PROGRAM"] = chosen
            self.assertEqual(_native.find_program(), chosen)
            os.environ["FAULTLINE_PROGRAM"] = "misspelt"
            self.assertRaisesRegex(ProgramError, "misspelt", faultline.clean, INCIDENT)

    def test_the_program_inside_the_package_comes_first(self):
        shutil.copytree(Path(faultline.__file__).parent, "faultline")
        own = self.stand_in("faultline/bin/faultline", "")
        script = "from faultline import _native; print(_native.find_program())"
        found = subprocess.check_output([sys.executable, "-B", "-c", script], text=True)
        self.assertTrue(os.path.samefile(found.strip(), own))
