"""faultline on a real Slurm of three nodes, with the prolog and epilog of examples/slurm."""

import json
import re
import shutil
import sys
import unittest
from pathlib import Path
from typing import Any

from jobs import PROGRAM, PROJECT, absent, answer, blamed_nodes, simulate, write_script
from slurm_bed import Slurm, isolate, wait_until

SECRET = "a secret of this test"


def install_examples(slurm: Slurm) -> str:
    """Sets only their paths. They run while the file `hooks-on` exists."""
    (slurm.root / "secret").write_text(SECRET)
    (slurm.root / "secret").chmod(0o600)
    for name in ("prolog", "epilog"):
        script = (PROJECT / f"examples/slurm/{name}.sh").read_text()
        reports = "/var/log/faultline" if name == "prolog" else slurm.root / "reports"
        for variable, value in [("FAULTLINE", PROGRAM), ("SECRET", slurm.root / "secret"), ("REPORTS", reports)]:
            script = re.sub(rf"(?m)^{variable}=\S+", f"{variable}={value}", script)
        write_script(slurm.root / f"{name}.sh", script)
        # On a loaded machine the probe may rightly blame a node, which must not be drained under the other tests.
        hook = f"[ ! -e {slurm.root}/hooks-on ] || SLURM_CONF={slurm.root}/slurm.conf {slurm.root}/{name}.sh || true"
        write_script(slurm.root / name, hook)
    return f"Prolog={slurm.root}/prolog\nPrologFlags=Alloc\nEpilogSlurmctld={slurm.root}/epilog"


class OnSlurm(unittest.TestCase):
    slurm: Slurm

    @classmethod
    def setUpClass(cls) -> None:
        cls.slurm = Slurm(3, install_examples)
        cls.addClassCleanup(cls.slurm.close)

    def setUp(self) -> None:
        self.slurm.wait_until_idle()
        for folder in (self.slurm.shared, *map(self.slurm.disk, self.slurm.nodes)):
            for path in folder.iterdir():
                shutil.rmtree(path) if path.is_dir() else path.unlink()

    def diagnose(self, *arguments: str | Path) -> Any:
        done = self.slurm.run(PROGRAM, "diagnose", "--format", "json", *arguments)
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)

    def replay(self, name: str, ending: str, *settings: str) -> tuple[str, Any, str]:
        """Runs a job that writes a simulated job's logs to its nodes' own disks. Gives its id, the report on those
        logs, and the node at fault."""
        source = self.slurm.shared / name
        truth = simulate(source, self.slurm.nodes, *settings)
        job = self.slurm.submit(f"""
export ASCEND_PROCESS_LOG_PATH={self.slurm.local}/cann
srun sh -c 'mkdir -p $ASCEND_PROCESS_LOG_PATH; cp -r {source}/$SLURMD_NODENAME/process_log/* $ASCEND_PROCESS_LOG_PATH
cat {source}/$SLURMD_NODENAME/train.log > {self.slurm.local}/train-$SLURM_JOB_ID.log'
touch {source}.written
{ending}
""")
        wait_until(Path(f"{source}.written").exists, "the job writes no logs")
        return job, self.diagnose(source), truth["nodes"][0]

    def test_a_finished_job_between_two_others(self) -> None:
        self.replay("earlier", "sleep 1", "fault=device-ecc", "seed=5")
        job, expected, culprit = self.replay("ours", "exit 1", "fault=hang", "seed=6")
        self.slurm.wait_for(job, "FAILED")
        ended = (
            self.slurm.run("scontrol", "show", "job", job, SLURM_TIME_FORMAT="%s")
            .stdout.split("EndTime=")[1]
            .split()[0]
        )
        wait_until(lambda: int(self.slurm.run("date", "+%s").stdout) > int(ended), "time stands still")
        self.replay("later", "", "fault=kernel-error", "seed=7")
        self.slurm.wait_until_idle()
        report = self.diagnose("--slurm-job", job)
        self.assertEqual((answer(report), blamed_nodes(report), absent(report)), (answer(expected), [culprit], {}))
        self.assertEqual(len(report["jobs"]), 1)

    def test_a_running_job_and_then_with_a_daemon_stopped(self) -> None:
        job, expected, culprit = self.replay("ours", "sleep 1000", "fault=hang")
        self.addCleanup(self.slurm.run, "scancel", job)
        report = self.diagnose("--slurm-job", job)
        self.assertEqual((answer(report), blamed_nodes(report)), (answer(expected), [culprit]))
        self.assertEqual(len(report["jobs"]), 1)

        self.slurm.stop_node(culprit)
        self.addCleanup(self.slurm.start_node, culprit)
        report = self.diagnose("--slurm-job", job)
        self.assertEqual((blamed_nodes(report), list(absent(report))), ([culprit], [culprit]))
        self.assertEqual(report["verdict"]["confidence"], "medium")
        self.assertEqual(self.slurm.state(job), "RUNNING")

    def test_a_user_without_root_and_an_output_that_only_one_node_has(self) -> None:
        for folder in map(self.slurm.disk, self.slurm.nodes):
            folder.chmod(0o777)
        program = shutil.copy(PROGRAM, self.slurm.shared)  # the build may lie where that user cannot go
        script = "echo '[rank2]: torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.'; exit 1"
        job = self.slurm.submit(script, f"--output={self.slurm.local}/%x-%j.txt", user="nobody")
        self.slurm.wait_for(job, "FAILED")
        self.slurm.wait_until_idle()
        done = self.slurm.run(program, "diagnose", "--slurm-job", job, "--format", "json", user="nobody", HOME="/none")
        verdict = json.loads(done.stdout)["verdict"]
        self.assertEqual((verdict["category"], [one["rank"] for one in verdict["culprits"]]), ("device-memory", [2]))

    def test_the_prolog_probes_and_the_epilog_diagnoses_only_what_failed(self) -> None:
        (self.slurm.root / "hooks-on").touch()
        self.addCleanup((self.slurm.root / "hooks-on").unlink)
        good = self.slurm.submit("true", "--nodes=1")
        job, expected, _ = self.replay("ours", "exit 1", "fault=device-ecc")
        report = self.slurm.root / f"reports/{job}.txt"
        wait_until(report.exists, "the epilog writes no report")
        self.assertIn(f"Rank {expected['verdict']['culprits'][0]['rank']} (", report.read_text().splitlines()[0])
        self.assertFalse((self.slurm.root / f"reports/{good}.txt").exists())
        self.assertRegex((self.slurm.var_log("n1") / f"faultline/probe-{job}.txt").read_text(), "3 hosts")

    def test_clean_and_collect_under_srun(self) -> None:
        simulate(self.slurm.shared / "logs", self.slurm.nodes, "fault=hang")
        script = f"""srun {PROGRAM} clean logs -o cleaned/ &&
cp -r logs fresh && srun {PROGRAM} collect fresh -o collected --slurm-job $SLURM_JOB_ID"""
        job = self.slurm.submit(script)
        self.slurm.wait_for(job, "COMPLETED")
        self.assertEqual((self.slurm.shared / f"slurm-{job}.out").read_text().count("of 3: 1 written"), 3)
        expected = self.diagnose("logs")
        self.assertEqual(self.diagnose("cleaned")["verdict"], expected["verdict"])
        self.assertEqual(answer(self.diagnose("collected")), answer(expected))

    def test_probe_under_srun(self) -> None:
        done = self.slurm.run(
            "srun", "-N3", PROGRAM, "probe", "--format", "json", "--retest-after", "0", FAULTLINE_SECRET=SECRET
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(json.loads(done.stdout)["probe"]["hosts"], self.slurm.nodes)

    def test_run_in_a_batch_script_is_a_job_of_one(self) -> None:
        job = self.slurm.submit(f"{PROGRAM} run --out events -- sh -c 'kill -SEGV $$'", "--ntasks=3")
        self.slurm.wait_for(job, "FAILED")
        told = json.loads((self.slurm.shared / "events/n1/events.jsonl").read_text().splitlines()[-1])
        self.assertEqual((told["state"], told["size"]), ("crashed", 1))

    def test_a_signal_from_scancel_reaches_a_wrapped_rank_once(self) -> None:
        rank = """import signal
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
print("ready", flush=True)
patience = 120
while signal.sigtimedwait([signal.SIGUSR1], patience):
    print("checkpoint", flush=True)
    patience = 1"""
        (self.slurm.shared / "rank.py").write_text(rank)
        log = self.slurm.shared / "signals.log"
        log.touch()
        wrapped = f"{PROGRAM} record -o signalled -- {PROGRAM} run -- {sys.executable} rank.py"
        job = self.slurm.submit(f"srun -N1 -n1 {wrapped}", f"--output={log}")
        wait_until(lambda: "ready" in log.read_text(), "the rank never starts")
        self.slurm.run("scancel", "--signal=USR1", job)
        self.slurm.wait_for(job, "COMPLETED")
        self.assertEqual(log.read_text().count("checkpoint"), 1)

    def test_run_under_srun_names_the_rank_that_crashed_on_every_node(self) -> None:
        events = self.slurm.shared / "events"
        rank = f"""[ $SLURM_PROCID != 3 ] || kill -SEGV $$
for _ in $(seq 600); do [ $(grep -ls crashed {events}/*/events.jsonl | wc -l) = 3 ] || sleep 0.1; done"""
        launch = ["srun", "-N3", "-n6", "--overcommit", "--distribution=block", PROGRAM, "run", "--out", events]
        done = self.slurm.run(*launch, "--", "sh", "-c", rank, FAULTLINE_SECRET=SECRET)
        self.assertEqual(done.returncode, 139, done.stderr)
        for node in self.slurm.nodes:
            told = [json.loads(line) for line in (events / node / "events.jsonl").read_text().splitlines()]
            self.assertIn(("crashed", "n2", [3]), [(one["state"], one["node"], one["ranks"]) for one in told])


if __name__ == "__main__":
    isolate()
    unittest.main()
