"""No credential of a log reaches an output, and `collect` takes nothing but the job's logs."""

import json
import os
import shutil
import subprocess
import tarfile
import unittest
import zlib
from pathlib import Path

from jobs import InScratch
from slurm_bed import isolate

FAULT = "torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB."
SECRET = "zzmadeup"
USER, STRANGER = 54321, 54322


def contents(path: Path) -> str:
    if path.is_dir():
        return "\n".join(contents(one) for one in path.iterdir())
    if path.suffix != ".gz":
        return path.read_text()
    with tarfile.open(path) as bundle:
        return "\n".join(bundle.extractfile(entry).read().decode() for entry in bundle)


class Masking(InScratch):
    def outputs(self, *arguments: str) -> str:
        reports = [self.faultline("diagnose", *arguments, "--format", kind).stdout for kind in ("text", "json", "html")]
        digest = self.root / f"{len(list(self.root.iterdir()))}.digest"
        self.faultline("clean", *arguments, "-o", digest)
        return "\n".join([*reports, digest.read_text()])

    def test_lines_their_neighbours_and_what_is_cut_from_them(self) -> None:
        url = f"https://bob:{SECRET}!{SECRET}@example.invalid/x"
        lines = [f"+ wandb login {SECRET}", f"[rank0]: {FAULT} api_key=b'{SECRET}'", f"密码：{SECRET}"]
        lines += [f"ERROR could not fetch {url}", "Traceback (most recent call last):", f"ValueError: bad {url}"]
        for cut in (200, 240, 900):
            lines += [f"[rank{cut + back}]: ValueError: {'x' * (cut - back)} {url}" for back in range(24, 60, 3)]
        (self.root / "train.log").write_text("\n".join(lines) + "\n")
        said = self.outputs("train.log")
        self.assertNotIn(SECRET[:4], said)
        self.assertIn(f"{FAULT} api_key=b'REDACTED'", said)

    def test_a_value_on_another_line_than_its_name(self) -> None:
        forms = [f"- name: HF_TOKEN\n  value: {SECRET}", f"password:\n  {SECRET}", f"docker login \\\n  -p {SECRET}"]
        forms += [f"password {SECRET}", f"{SECRET}==\n-----END PRIVATE KEY-----"]
        (self.root / "logs").mkdir()
        for number, form in enumerate(forms):
            for rank, prefix in enumerate(("", "0: ", "[rank0]: ")):
                lines = f"{form}\nstep 1\n{FAULT}\n{form}".splitlines()
                (self.root / f"logs/{number}-{rank}.log").write_text("".join(f"{prefix}{line}\n" for line in lines))
        (self.root / "key").write_text("a made-up key for pseudonyms")
        (self.root / "key").chmod(0o600)
        self.faultline("collect", "logs", "-o", "out", "--bundle", "--redact", "--secret-file", "key")
        for said in (self.outputs("logs"), contents(self.root / "out")):
            self.assertIn("value: REDACTED", said)
            self.assertNotIn(SECRET, said)

    def test_what_a_sites_rule_captures(self) -> None:
        (self.root / "site.toml").write_text(
            'format = 1\n[[rule]]\nid = "site.refused"\nsources = ["service"]\nkeywords = ["store refused"]\n'
            "pattern = 'password=(?P<given>\\S+)'\n"
            'category = "storage"\ntitle = "The store refused {given}"\nmatches = ["store refused password=x"]\n'
        )
        for padding in (0, 2000):
            (self.root / "train.log").write_text(f"store refused {'x' * padding} password={SECRET}\n")
            said = self.outputs("train.log", "--rules", "site.toml")
            self.assertIn("The store refused REDACTED", said)
            self.assertNotIn(SECRET, said)

    def test_a_digest_that_was_written_unmasked(self) -> None:
        (self.root / "train.log").write_text(f"+ export DB_HOST={SECRET}\n[rank0]: {FAULT} DB_HOST={SECRET}\n")
        self.faultline("clean", "train.log", "-o", "old.digest")
        lines = (self.root / "old.digest").read_text().replace("DB_HOST", "DB_PASS").splitlines()[:-1]
        end = json.dumps({"end": {"crc32": zlib.crc32("".join(lines).encode())}})
        (self.root / "old.digest").write_text("\n".join([*lines, end, ""]))
        self.assertEqual(self.diagnose("old.digest")["coverage"]["skipped"], [])
        said = self.outputs("old.digest")
        self.assertIn("DB_PASS=REDACTED", said)
        self.assertNotIn(SECRET, said)


class Collecting(InScratch):
    def setUp(self) -> None:
        super().setUp()
        self.root.chmod(0o755)

    def write(self, name: str, text: str, owner: int = USER, mode: int = 0o644) -> Path:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text + "\n")
        path.chmod(mode)
        os.chown(path, owner, owner)
        if owner and path.parent != self.root:
            shutil.chown(path.parent, owner, owner)
        return path

    def start(self, user: int, output: Path, *arguments: str, **variables: str) -> None:
        with output.open("a") as stream:
            rank = subprocess.Popen(
                ["/bin/sh", "-c", "read line", "sh", *arguments],
                stdin=subprocess.PIPE,
                stdout=stream,
                env={"RANK": "0"} | variables,
                user=user,
                group=user,
                extra_groups=[],
                cwd="/",
            )
        self.addCleanup(rank.communicate)

    def collected(self, *paths: str) -> str:
        shutil.rmtree(self.root / "out", ignore_errors=True)
        self.faultline("collect", *paths, "-o", "out", "--bundle")
        return contents(self.root / "out")

    def test_a_path_means_the_job_that_logs_there(self) -> None:
        self.start(USER, self.write("job/train.log", FAULT), MASTER_PORT="1")
        self.start(USER, self.write("elsewhere/rank1.log", "of its other rank"), MASTER_PORT="1")
        self.start(USER, self.write("other/train.log", "of another job"), MASTER_PORT="2")
        theirs = self.write("theirs/train.log", "of another user", STRANGER)
        self.start(STRANGER, theirs, "--log-dir", str(self.root / "job"), MASTER_PORT="1")
        said = self.collected("job")
        self.assertIn("of its other rank", said)
        self.assertNotIn("of another", said)
        self.assertIn("2 running ranks were left out", said)

    def test_a_place_above_the_path_is_not_the_path(self) -> None:
        self.write("runs/a/train.log", FAULT)
        other = self.write("runs/b/train.log", "of another job")
        self.start(USER, other, TORCH_FR_DUMP_TEMP_FILE=str(self.root / "nccl_trace_rank_"))
        self.start(USER, other, "--log-dir", str(self.root / "runs"))
        said = self.collected("runs/a")
        self.assertIn(FAULT, said)
        self.assertNotIn("of another", said)

    def test_a_named_folder_gives_no_keys_or_prose(self) -> None:
        key = f"-----BEGIN RSA PRIVATE KEY-----\n{SECRET * 8}\n-----END RSA PRIVATE KEY-----"
        others = {"id_rsa": key, "key.out": key, "netrc": f"machine a\nlogin bob\npassword {SECRET}"}
        others |= {"train.txt": f"It was a bright day in {SECRET}, and the clocks were slow."}
        logs = {"prints.txt": "hello\n1 0.53\n2 0.41", "worker3": "The connection to the store was refused."}
        logs["args.txt"] = "{'data_url': 'Where the pictures and their labels are kept for this experiment'}"
        for name, text in (logs | others).items():
            self.write(f"job/{name}", text)
        said = self.collected("job")
        self.assertEqual([text for text in logs.values() if text not in said], [])
        self.assertNotIn(SECRET, said)
        self.assertIn("4 files that are no logs", said)

    def test_root_reads_for_a_job_only_what_its_user_could(self) -> None:
        private = self.write("private.log", "for root alone", 0, 0o640)
        self.write("closed/inner.log", "for root alone", 0).parent.chmod(0o700)
        log = self.write("job/train.log", FAULT, mode=0o600)
        for name, target in (("link.log", private), ("folder", self.root / "closed")):
            (log.parent / name).symlink_to(target)
            os.lchown(log.parent / name, USER, USER)
        self.start(USER, log, NCCL_DEBUG_FILE=str(private), GLOG_log_dir=str(self.root / "closed"))
        self.start(USER, log, NCCL_DEBUG_FILE=str(log.parent / "link.log"))
        for paths in ([], ["job"]):
            said = self.collected(*paths)
            self.assertIn(FAULT, said)
            self.assertNotIn("for root alone", said)
            self.assertIn(f"user {USER}, whose job or link leads there, may not read it", said)
        self.assertIn("for root alone", self.collected("private.log"))

    def test_a_log_folder_gives_only_its_logs(self) -> None:
        logs = {
            "run/attempt_0/0/stderr.log": "first log",
            "run/attempt_0/0/error.json": '{"message": "second log"}',
            "node0.txt": "2025-03-10 11:00:00,123 INFO third log",
            "workerlog.0": "fourth log",
        }
        data = {
            "config.yaml": "lr: no log",
            "log_config.json": '{"lr": "no log"}',
            "data/train.jsonl": '{"text": "no log"}',
            "data/sales.csv": "2025-03-10 11:00:00,no log",
            "dialog.txt": "no log, but prose",
        }
        for name, text in (logs | data).items():
            self.write(f"run7/{name}", text)
        self.start(USER, self.write("job.txt", FAULT), "--log_dir", str(self.root / "run7"))
        said = self.collected()
        self.assertEqual([text for text in [*logs.values(), FAULT] if text not in said], [])
        self.assertEqual([text for text in data.values() if text in said], [])
        self.assertIn("5 files that are no logs", said)
        self.assertNotIn("lr: no log", self.collected("run7"))
        self.assertIn("lr: no log", self.collected("run7/config.yaml"))


if __name__ == "__main__":
    isolate()
    unittest.main()
