"""A job under `run` or `record` must behave as it does alone. Signals go only to processes and groups made here."""

import contextlib
import fcntl
import os
import resource
import select
import signal
import subprocess
import sys
import tempfile
import termios
import time
import unittest
from pathlib import Path

PROGRAM = os.environ["FAULTLINE"]
PATIENCE = 60
STOPS = [signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU]
LAST = signal.SIGRTMAX
CATCHABLE = sorted(signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP, LAST})
# Prints its pid, and then the number of each signal that it gets.
LISTENER = """
import os, signal
signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
{}
print(os.getpid(), flush=True)
while got := signal.sigtimedwait(signal.valid_signals(), 120):
    print(got.si_signo, flush=True)
"""
SLEEPER = ["sh", "-c", "echo $$; exec sleep 120"]


def listener(first=""):
    return [sys.executable, "-Sc", LISTENER.format(first)]


def send(pid, number, group=False):
    assert pid > 1
    (os.killpg if group else os.kill)(pid, number)


def about(pid, name):
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/{name}").read_text(errors="replace")
    return ""


def state(pid):
    return about(pid, "stat").rpartition(") ")[2][:1] or "Z"


def family(pid):
    children = about(pid, f"task/{pid}/children").split()
    return [pid, *(member for child in children for member in family(int(child)))]


class Wrapped:
    """What holds for both commands."""

    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.out = self.folder / "out"
        # A monitor or recorder still writes there for a moment after its wrapper is killed.
        self.addCleanup(
            self.until, lambda: not any(str(self.folder) in about(pid, "cmdline") for pid in os.listdir("/proc"))
        )

    def start(self, command, **options):
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, **options}
        environment = {"PATH": os.environ["PATH"], "HOME": str(self.folder), "LC_ALL": "C"}
        if "start_new_session" not in options:
            options["process_group"] = 0
        words = [PROGRAM, *self.words, self.out, "--", *command]
        self.wrapper = self.enterContext(subprocess.Popen(words, env=environment, bufsize=0, **options))
        self.addCleanup(self.wrapper.kill)
        return self.wrapper

    def finish(self, command, **options):
        wrapper = self.start(command, **{"stderr": subprocess.PIPE, **options})
        out, err = wrapper.communicate(timeout=PATIENCE)
        return wrapper.returncode, out.decode(), (err or b"").decode()

    def line(self):
        self.assertTrue(select.select([self.wrapper.stdout], [], [], PATIENCE)[0], "the job says nothing")
        return self.wrapper.stdout.readline().decode().strip()

    def launch(self, command, **options):
        """Gives the ids of the wrapper and of the job."""
        return self.start(command, **options).pid, int(self.line())

    def heard(self):
        """Signals are passed on in order, so all that come twice come before one more."""
        send(self.wrapper.pid, LAST)
        return [int(number) for number in iter(self.line, str(int(LAST)))]

    def until(self, condition):
        deadline = time.monotonic() + PATIENCE
        while not (result := condition()):
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.005)
        return result

    def stop_seen_by_parent(self):
        return self.until(lambda: os.waitid(os.P_PID, self.wrapper.pid, os.WSTOPPED | os.WNOHANG)).si_status

    def test_each_signal_to_the_group_arrives_once(self):
        wrapper, _ = self.launch(listener())
        for number in CATCHABLE:
            send(wrapper, number, group=True)
            self.assertEqual(int(self.line()), number)
        self.assertEqual(self.heard(), [])

    def test_each_signal_to_the_wrapper_alone_arrives_once(self):
        wrapper, _ = self.launch(listener())
        # SIGCONT and the stops cancel each other.
        for numbers in [number for number in CATCHABLE if number not in STOPS], STOPS, [signal.SIGRTMIN] * 3:
            for number in numbers:
                send(wrapper, number)
            self.assertCountEqual(self.heard(), numbers)

    def test_a_signal_to_each_process_arrives_once_in_either_order(self):
        wrapper, _ = self.launch(listener())
        for order in list, reversed:
            for pid in order(family(wrapper)):
                with contextlib.suppress(ProcessLookupError):
                    send(pid, signal.SIGUSR1)
            self.assertEqual(self.heard(), [signal.SIGUSR1])

    def test_a_signal_to_processes_chosen_by_name_arrives_once(self):
        wrapper, _ = self.launch(listener("# train.py"))
        for name, word in ("comm", "faultline"), ("cmdline", PROGRAM), ("cmdline", "train.py"):
            for pid in [pid for pid in family(wrapper) if word in about(pid, name)]:
                with contextlib.suppress(ProcessLookupError):
                    send(pid, signal.SIGTERM)
            self.assertEqual(self.heard(), [signal.SIGTERM], word)

    def test_a_signal_to_the_group_does_not_hide_the_next_to_the_wrapper(self):
        wrapper, _ = self.launch(listener())
        send(wrapper, signal.SIGUSR1, group=True)
        self.assertEqual(self.heard(), [signal.SIGUSR1])
        send(wrapper, signal.SIGUSR1)
        self.assertEqual(self.heard(), [signal.SIGUSR1])

    def test_a_job_that_leaves_the_group_still_gets_each_signal_once(self):
        wrapper, _ = self.launch(listener("os.setsid()"))
        send(wrapper, signal.SIGUSR1, group=True)
        self.assertEqual(self.heard(), [signal.SIGUSR1])
        for pid in family(wrapper):
            send(pid, signal.SIGUSR2)
        self.assertEqual(self.heard(), [signal.SIGUSR2])

    def test_signals_are_passed_on_when_the_helpers_are_gone(self):
        wrapper, job = self.launch(listener())
        for pid in set(family(wrapper)) - {wrapper, job}:
            with contextlib.suppress(ProcessLookupError):
                send(pid, signal.SIGKILL)
        send(wrapper, signal.SIGTERM)
        self.assertEqual(self.heard(), [signal.SIGTERM])

    def test_the_terminal_is_the_jobs(self):
        keyboard, terminal = os.openpty()
        with open(keyboard, "wb", 0) as keys, open(terminal, "rb", 0) as stdin:
            self.launch(
                listener("print(os.getpid(), flush=True); assert input() == 'typed'"),
                stdin=stdin,
                start_new_session=True,
                preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            )
            keys.write(b"typed\n")
            self.assertTrue(self.line())
            for key, number in (b"\x03", signal.SIGINT), (b"\x1c", signal.SIGQUIT), (b"\x1a", signal.SIGTSTP):
                keys.write(key)
                self.assertEqual(int(self.line()), number)
            self.assertEqual(self.heard(), [])
        # A hang-up goes to the session's leader alone.
        self.assertCountEqual([int(self.line()), *self.heard()], [signal.SIGHUP, signal.SIGCONT])

    def test_the_parent_sees_the_job_stop_and_go_on(self):
        wrapper, job = self.launch(SLEEPER)
        for number, pid, group in [
            (signal.SIGTSTP, wrapper, True),
            (signal.SIGTSTP, wrapper, False),
            (signal.SIGSTOP, wrapper, True),
            (signal.SIGSTOP, job, False),
        ]:
            with self.subTest(signal=number.name, to_the_job=pid == job, group=group):
                send(pid, number, group)
                self.assertEqual(self.stop_seen_by_parent(), number)
                self.until(lambda: state(job) == "T")
                send(pid, signal.SIGCONT, group)
                self.until(lambda: state(job) == state(wrapper) == "S")
        send(wrapper, signal.SIGSTOP, group=True)
        self.stop_seen_by_parent()
        send(wrapper, signal.SIGCONT)
        send(wrapper, signal.SIGTERM)
        self.assertEqual(self.wrapper.wait(PATIENCE), -signal.SIGTERM)

    def test_stopping_and_going_on_in_quick_turns_leaves_the_job_running(self):
        wrapper, job = self.launch(SLEEPER)
        for group in [True, True, True, False] * 2:
            # Until it has woken up, the wrapper cannot take a stop for the job.
            self.until(lambda group=group: group or state(wrapper) == "S")
            send(wrapper, signal.SIGTSTP, group)
            self.stop_seen_by_parent()
            send(wrapper, signal.SIGCONT, group)
            self.until(lambda: state(job) == "S")
        send(wrapper, signal.SIGTERM)
        self.assertEqual(self.wrapper.wait(PATIENCE), -signal.SIGTERM)

    def test_a_stopped_job_that_is_killed_ends_its_wrapper(self):
        _, job = self.launch(SLEEPER)
        send(job, signal.SIGSTOP)
        self.stop_seen_by_parent()
        send(job, signal.SIGKILL)
        self.assertEqual(self.wrapper.wait(PATIENCE), -signal.SIGKILL)

    def test_nothing_outlives_a_killed_wrapper(self):
        wrapper, _ = self.launch(SLEEPER)
        members = family(wrapper)
        send(wrapper, signal.SIGKILL)
        self.until(lambda: all(state(pid) == "Z" for pid in members))

    def test_the_job_inherits_masks_ignored_signals_and_descriptors(self):
        def inheritance():
            for number in signal.SIGCHLD, signal.SIGHUP, signal.SIGPIPE:
                signal.signal(number, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1, signal.SIGTERM])
            os.close(0)

        with open(os.devnull) as extra:
            options = {"preexec_fn": inheritance, "pass_fds": [extra.fileno()]}
            for command in ["grep", "^Sig[BI]", "/proc/self/status"], ["ls", "/proc/self/fd"]:
                alone = subprocess.check_output(command, text=True, **options)
                self.assertEqual(self.finish(command, **options)[:2], (0, alone))
            self.assertEqual(self.finish(["sh", "-c", "exit 7"], **options)[0], 7)

    def test_an_ignored_signal_reaches_a_job_that_asks_for_it(self):
        wrapper, _ = self.launch(listener(), preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_IGN))
        send(wrapper, signal.SIGHUP)
        self.assertEqual(self.heard(), [signal.SIGHUP])

    def test_a_pipe_closes_when_the_job_closes_it(self):
        self.launch(["sh", "-c", "exec <&-; echo $$; exec sleep 120 >&-"], stdin=subprocess.PIPE)
        self.assertEqual(self.line(), "")
        watch = select.poll()
        watch.register(self.wrapper.stdin, select.POLLERR)
        self.assertTrue(watch.poll(PATIENCE * 1000))

    def test_it_ends_as_the_job_does(self):
        script = self.folder / "script"
        script.write_text("exit 5\n")
        self.assertEqual(self.finish([script])[0], 126)
        script.chmod(0o700)
        for command, status in [
            ([script], 5),
            (["sh", "-c", "exit 130"], 130),
            (["sh", "-c", "kill -INT $$"], -signal.SIGINT),
            (["sh", "-c", "ulimit -c 0; kill -SEGV $$"], -signal.SIGSEGV),
            ([self.folder], 126),
            (["faultline-no-such-program"], 127),
        ]:
            self.assertEqual(self.finish(command)[0], status, command)

    def test_words_and_input_reach_the_job_as_they_are(self):
        words = ["--out", "", "[a,b]", "--", "x"]
        wrapper = self.start(["sh", "-c", 'cat; printf "<%s>" "$@"', "sh", *words], stdin=subprocess.PIPE)
        self.assertEqual(wrapper.communicate(b"in", PATIENCE)[0], b"in<--out><><[a,b]><--><x>")

    def test_the_job_runs_though_the_output_folder_is_unusable_or_full(self):
        def no_room():
            resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))

        status, out, err = self.finish(["sh", "-c", "echo ran; exit 7"], preexec_fn=no_room)
        self.assertEqual((status, out), (7, "ran\n"))
        self.assertIn("warning", err)
        self.out = Path(os.devnull, "out")
        status, out, err = self.finish(["sh", "-c", "echo ran; exit 7"])
        self.assertEqual((status, out), (7, "ran\n"))
        self.assertIn(f"warning: {self.out}", err)

    def test_a_warning_that_cannot_be_written_costs_the_job_nothing(self):
        self.out = Path(os.devnull, "out")
        reader, writer = os.pipe()
        with open(reader, "rb") as unread, open(writer, "wb", 0) as pipe, open("/dev/full", "wb") as full:
            pipe.write(bytes(fcntl.fcntl(pipe, fcntl.F_GETPIPE_SZ)))
            self.assertEqual(self.finish(["true"], stderr=pipe)[0], 0)
            unread.close()
            for options in {"stderr": pipe}, {"stderr": full}, {"preexec_fn": lambda: os.close(2)}:
                self.assertEqual(self.finish(["sh", "-c", "exit 7"], **options)[0], 7)
            self.assertEqual(self.finish(["faultline-no-such-program"], stderr=pipe)[0], 127)


class Run(Wrapped, unittest.TestCase):
    words = ("run", "--out")

    def test_a_rank_runs_unwatched_though_that_cannot_be_said(self):
        self.words = ("run", "--secret-file")
        reader, writer = os.pipe()
        os.close(reader)
        with open(writer, "wb") as broken:
            self.assertEqual(self.finish(["sh", "-c", "exit 7"], stderr=broken)[0], 7)


class Record(Wrapped, unittest.TestCase):
    words = ("record", "-o")

    def test_the_job_ends_though_the_recorder_hangs(self):
        wrapper, job = self.launch(SLEEPER, stderr=subprocess.PIPE)
        (recorder,) = self.until(lambda: [pid for pid in family(wrapper) if about(pid, "comm") == "faultline-rec\n"])
        send(recorder, signal.SIGSTOP)
        send(job, signal.SIGTERM)
        self.assertIn(b"hung", self.wrapper.communicate(timeout=PATIENCE)[1])
        self.assertEqual(self.wrapper.returncode, -signal.SIGTERM)


if __name__ == "__main__":
    unittest.main()
