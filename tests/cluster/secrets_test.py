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


if __name__ == "__main__":
    isolate()
    unittest.main()
