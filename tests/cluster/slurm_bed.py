"""A real Slurm of a few nodes on one machine. Each node has its own name, its own disk and its own /var/log."""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

SKIPPED = 77
UNPACKED = Path(__file__).resolve().parents[2] / "build/tools/root/usr"


def isolate() -> None:
    """Starts this script again in namespaces of its own, so that nothing listens outside them or outlives it."""
    os.environ["PATH"] += ":/usr/sbin:/sbin"
    if os.environ.get("FAULTLINE_TEST_ISOLATED"):
        # This machine's own logs are no part of a test.
        subprocess.run(["mount", "-t", "tmpfs", "logs", "/var/log"], check=True)
        subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
        # Slurm looks up no address while 127.0.0.1 is the only one.
        subprocess.run(["ip", "addr", "add", "127.0.0.2/8", "dev", "lo"], check=True)
        return
    unshare = ["unshare", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"]
    if os.geteuid() != 0 or subprocess.run([*unshare, "true"], check=False).returncode != 0:
        print("skipped: this test needs root and namespaces")
        sys.exit(SKIPPED)
    os.environ["FAULTLINE_TEST_ISOLATED"] = "1"
    # The shell is process 1 there, and reaps the daemons' orphans.
    os.execvp("unshare", [*unshare, "sh", "-c", '"$@"; exit $?', "sh", sys.executable, "-B", *sys.argv])


def wait_until(condition: Callable[[], object], what: str, seconds: float = 180) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(what)
        time.sleep(0.1)


def lay_unpacked_slurm_over_usr(scratch: Path) -> None:
    """Only in this namespace. Slurm has the paths of its plugins and helpers built in."""
    programs = list(UNPACKED.glob("sbin/slurm*-wlm"))
    if not programs:
        return  # it is installed
    (scratch / "sbin").mkdir(parents=True)
    for program in programs:  # the names that installing would give them
        (scratch / "sbin" / program.name.removesuffix("-wlm")).symlink_to(program.name)
    subprocess.run(["mount", "-t", "overlay", "slurm", "-o", f"lowerdir={scratch}:{UNPACKED}:/usr", "/usr"], check=True)


class Slurm:
    """`local` is a different folder on each node, and empty elsewhere; `shared` is the same everywhere."""

    def __init__(self, nodes: int, settings: Callable[["Slurm"], str] = lambda _: "") -> None:
        self.root = Path(tempfile.mkdtemp(prefix="faultline-slurm-"))
        self.root.chmod(0o755)
        lay_unpacked_slurm_over_usr(self.root / "usr")
        self.nodes = [f"n{i + 1}" for i in range(nodes)]
        self.local, self.shared = self.root / "local", self.root / "shared"
        for folder in (self.local, self.shared, self.root / "state"):
            folder.mkdir()
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("SLURM")}
        self.environment |= {"SLURM_CONF": str(self.root / "slurm.conf"), "LC_ALL": "C"}
        (self.root / "slurm.conf").write_text(f"""
ClusterName=test
SlurmctldHost=localhost
AuthType=auth/none
CredType=cred/none
MpiDefault=none
ProctrackType=proctrack/pgid
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SchedulerParameters=sched_interval=1,batch_sched_delay=0,sched_min_interval=0
ReturnToService=2
StateSaveLocation={self.root}/state
SlurmdSpoolDir={self.root}/spool-%n
SlurmctldPidFile={self.root}/controller.pid
SlurmdPidFile={self.root}/%n.pid
NodeName=n[1-{nodes}] NodeHostname=localhost Port=[17001-{17000 + nodes}]
PartitionName=all Nodes=ALL Default=YES
{settings(self)}
""")
        self.daemons: dict[str, subprocess.Popen[bytes]] = {}
        # Slurm's clients look up this machine's own name, and no name server is in reach.
        (self.root / "hosts").write_text(f"127.0.0.1 localhost {os.uname().nodename} {' '.join(self.nodes)}\n")
        subprocess.run(["mount", "--bind", self.root / "hosts", "/etc/hosts"], check=True)
        self._start("controller", ["slurmctld", "-D"])
        for node in self.nodes:
            self.disk(node).mkdir()
            self.var_log(node).mkdir()
            self.start_node(node)
        self.wait_until_idle()

    def disk(self, node: str) -> Path:
        return self.root / f"disk-{node}"

    def var_log(self, node: str) -> Path:
        return self.root / f"log-{node}"

    def _start(self, name: str, command: list[str]) -> None:
        with (self.root / f"{name}.log").open("ab") as log:
            self.daemons[name] = subprocess.Popen(command, env=self.environment, stdout=log, stderr=log)

    def start_node(self, node: str) -> None:
        script = 'mount --bind "$1" "$2" && mount --bind "$3" /var/log && hostname "$4" && exec slurmd -D -N "$4"'
        folders = [str(self.disk(node)), str(self.local), str(self.var_log(node))]
        self._start(node, ["unshare", "--mount", "--uts", "sh", "-c", script, "sh", *folders, node])

    def stop_node(self, node: str) -> None:
        daemon = self.daemons.pop(node)
        daemon.send_signal(signal.SIGKILL)
        daemon.wait()

    def run(self, *command: str | Path, user: str | None = None, **variables: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run(
            command,
            env=self.environment | variables,
            cwd=self.shared,
            user=user,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=400,
            check=False,
        )

    def submit(self, script: str, *options: str, user: str | None = None) -> str:
        file = self.root / "job.sh"
        file.write_text("#!/bin/sh\n" + script)
        done = self.run("sbatch", "--parsable", f"--nodes={len(self.nodes)}", *options, file, user=user)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    def state(self, job: str) -> str:
        return self.run("squeue", "-h", "-t", "all", "-j", job, "-o", "%T").stdout.strip()

    def wait_for(self, job: str, state: str) -> None:
        wait_until(lambda: self.state(job) == state, f"job {job} is never {state}")

    def wait_until_idle(self) -> None:
        idle = ["idle"] * len(self.nodes)
        wait_until(lambda: self.run("sinfo", "-h", "-N", "-o", "%t").stdout.split() == idle, "the nodes are not idle")

    def close(self) -> None:
        for daemon in self.daemons.values():
            daemon.kill()
            daemon.wait()
        subprocess.run(["umount", "/etc/hosts"], check=True)
        shutil.rmtree(self.root, ignore_errors=True)
