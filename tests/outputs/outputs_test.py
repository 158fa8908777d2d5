"""No command overwrites a file of the user's, or writes one that is more readable than its inputs."""

import json
import os
import shutil
import socket
import stat
import subprocess
import tarfile
import tempfile
import unittest
from pathlib import Path

PROGRAM = str(Path(os.environ["FAULTLINE"]).resolve())
EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
DUMP = str(EXAMPLES / "fabric/ibdiagnet2.db_csv")
LOG = "[rank0]: torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB.\n"
ENTITY = {"attribute": {"cause_en": "A fan"}, "source_file": "TrainLog", "regex": {"in": ["fan stalled"]}}
STRANGER = 4242
needs_root = unittest.skipUnless(os.geteuid() == 0, "only root can make another user's files")

# Each writes its own kind of file, to the path that follows.
WRITERS = {
    "report": "diagnose t.log -o",
    "digest": "clean t.log -o",
    "work order": f"fabric {DUMP} --work-order",
    "rules": "rules import fan.json -o",
}


class InScratch(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.addCleanup(os.chdir, os.getcwd())
        self.addCleanup(os.umask, os.umask(0o022))
        os.chdir(folder.name)
        self.write("t.log", LOG)
        self.write("fan.json", json.dumps({"knowledge-repository": {"FAN": ENTITY}}))

    def write(self, name, text):
        path = Path(name)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def shell(self, line, status=0, **more):
        variables = {"PATH": "/usr/bin:/bin", "HOME": os.getcwd(), "RANK": "0", "WORLD_SIZE": "1"}
        script = f'faultline() {{ "$0" "$@"; }}; {line}'
        command = ["sh", "-c", script, PROGRAM]
        done = subprocess.run(command, env=variables, capture_output=True, timeout=200, check=False, **more)
        self.assertEqual(done.returncode, status, f"{line}: {done.stderr}")
        return done

    def faultline(self, words, status=0, **more):
        return self.shell("faultline " + words, status, **more)

    def assert_refused(self, words):
        def files():
            return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}

        before = files()
        self.assertRegex(self.faultline(words, 2).stdout, rb"\A(Error: .*\n)?\Z", words)  # ascend-fd prints it there
        self.assertEqual(files(), before, words)


class Replacing(InScratch):
    def test_only_the_same_kind_or_an_empty_file_is_replaced(self):
        for kind, writer in WRITERS.items():
            self.write(kind, "")
            for _ in range(2):
                self.faultline(f"{writer} '{kind}'")
        for kind, writer in WRITERS.items():
            for other in WRITERS.keys() - {kind}:
                self.assert_refused(f"{writer} '{other}'")
            own = Path(kind).read_bytes()
            for users in (LOG.encode(), b"\0\xff", own + b"# checked by hand\n", b"notes\n" + own, own + own):
                self.write("users", users)
                self.assert_refused(f"{writer} users")

    def test_a_report_of_any_form_is_replaced_until_something_is_added(self):
        for command in (f"diagnose {EXAMPLES}/incident", f"diagnose {EXAMPLES}/slow", f"fabric {DUMP}"):
            for form in ("text --lang en", "text --lang zh", "json", "html"):
                own = self.faultline(f"{command} --format {form}").stdout
                for more in (b"step 1\n", b"\nNotes\n  call the vendor\n", own):
                    self.write("report", own + more)
                    self.assert_refused("diagnose t.log -o report")
                self.write("report", own)
                self.faultline("diagnose t.log -o report")

    def test_an_imported_rule_file_is_the_users_once_it_is_edited(self):
        self.faultline("rules import fan.json -o site.toml")
        self.faultline("rules check site.toml")
        own = Path("site.toml").read_text()
        unsealed = own[: own.rindex("\n#")]
        for text in (own, unsealed):
            self.write("site.toml", text.replace("A fan", "The fan"))
            self.assert_refused("rules import fan.json -o site.toml")
        self.write("site.toml", unsealed)
        self.faultline("rules import fan.json -o site.toml")
        self.write("fan.json", json.dumps({"knowledge-repository": {"BLOWER": ENTITY}}))
        self.faultline("rules import fan.json -o site.toml")

    def test_an_input_is_never_replaced_under_any_name(self):
        self.faultline("clean t.log -o t.digest")
        os.link("t.digest", "hard")
        os.symlink("t.digest", "soft")
        for output in ("t.digest", "./t.digest", "hard", "soft"):
            self.assert_refused(f"clean t.digest -o {output}")
        self.assert_refused("clean - -o t.digest < t.digest")
        self.assert_refused("clean . -o t.digest")
        os.mkdir("links")
        os.symlink("../t.digest", "links/one")
        self.assert_refused("clean links -o t.digest")
        self.write("empty.log", "")
        self.assert_refused("diagnose t.log empty.log -o empty.log")

    def test_a_report_may_lie_among_the_logs(self):
        for _ in range(2):
            self.faultline("diagnose . -o report.html")

    def test_two_outputs_never_share_a_file(self):
        os.symlink("new", "link")
        for second in ("new", "./new", "link"):
            self.assert_refused(f"fabric {DUMP} -o new --work-order {second}")
        self.write("new", "")
        self.assert_refused(f"fabric {DUMP} --work-order new >> new")
        self.faultline(f"fabric {DUMP} -o /dev/null --work-order /dev/null")

    def test_live_commands_refuse_before_they_start(self):
        self.write("hosts.txt", "gpu01:8\n")
        for option in ("--seed", "--metrics"):
            self.assert_refused(f"run {option} ./hosts.txt -- touch started")
        self.faultline("run --metrics no/such/folder -- touch started")
        self.assertTrue(Path("started").exists())
        for options in ("--history h --save h", "--save t.log", "-o t.log", "--watch 1 --prometheus t.log"):
            done = self.shell(f"export WORLD_SIZE=2; faultline probe --seed ./seed --meet-timeout 1 {options}", 2)
            self.assertIn(b"left as it is", done.stderr)
            self.assertFalse(Path("seed").exists())

    def test_live_commands_replace_their_own_files(self):
        probe = "faultline probe --seed ./seed --retest-after 0 --job $$"
        for options in ("--history h --save s -o r.json", "--watch 1 --duration 2 --prometheus p"):
            for _ in range(2):
                other = f"(export RANK=1; {probe} --node b)"
                self.shell(f"export WORLD_SIZE=2; {other} & {probe} --node a {options} && wait")
        for _ in range(2):
            self.assertNotIn(b"warning", self.faultline("run --job $$ --metrics m -- sleep 2").stderr)
        for own in "hspm":
            self.assert_refused(f"diagnose t.log -o {own}")
        self.assert_refused("diagnose . -o r.json")

    def test_events_are_added_to_nothing_else(self):
        self.write("out/a/events.jsonl", LOG)
        os.mkdir("out/b")
        os.symlink("../../elsewhere", "out/b/events.jsonl")
        for node in "ab":
            self.faultline(f"run --node {node} --job {node}$$ --out out -- sh -c 'sleep 1; exit 3'", 3)
        self.assertEqual(Path("out/a/events.jsonl").read_text(), LOG)
        self.assertFalse(Path("elsewhere").exists())


class Folders(InScratch):
    def test_collect_replaces_only_its_own_digest_and_bundle(self):
        collect = "collect t.log --node n1 --bundle --timeout 4 -o"
        for _ in range(2):
            self.faultline(f"{collect} own")
        self.assertEqual({stat.S_IMODE(path.stat().st_mode) for path in Path("own").iterdir()}, {0o600})
        self.write("a/n1.digest", LOG)
        os.mkdir("b")
        with tarfile.open("b/n1.tar.gz", "w:gz") as tar:
            tar.add("t.log")
        for folder in "ab":
            self.assert_refused(f"{collect} {folder}")

    def test_cleaning_many_nodes_stops_at_a_file_of_the_users(self):
        self.write("out/worker-01.digest", LOG)
        kept = self.write("out/worker-00.digest.notes.partial", LOG)
        self.assert_refused(f"clean {EXAMPLES}/incident -o out")
        os.unlink("out/worker-01.digest")
        self.faultline(f"clean {EXAMPLES}/incident -o out")
        self.assertTrue(kept.exists())

    def test_a_result_of_the_real_ascend_fd_is_kept(self):
        diag = f"ascend-fd single-diag -i {EXAMPLES}/incident/worker-00 -o ."
        for _ in range(2):
            self.faultline(diag)
        result = Path("fault_diag_result/diag_report.json")
        result.write_text(json.dumps({**json.loads(result.read_text()), "Build_Time": "2020-01-01"}, indent=4) + "\n")
        self.assert_refused(diag)

    def test_rail_validation_loses_no_file_and_follows_no_link(self):
        validate = f"fabric {DUMP} --rail_validation -o out"
        for _ in range(2):
            self.faultline(validate)
        self.assertEqual(sorted(os.listdir("out")), ["ibdiagnet2.log", "ibdiagnet2.rails"])
        log, rails = Path("out/ibdiagnet2.log"), Path("out/ibdiagnet2.rails")
        real = {log: log.read_text() + "Summary\n", rails: rails.read_text()}
        for ending in (".orig", ".orig.2"):
            for path, text in real.items():
                path.write_text(text)
            self.faultline(validate)
            self.assertEqual({path: Path(f"{path}{ending}").read_text() for path in real}, real)
        for path in real:
            path.unlink()
            path.symlink_to("../elsewhere")
        self.faultline(validate)
        self.assertFalse(Path("elsewhere").exists())

    @needs_root
    def test_what_another_user_planted_is_not_followed(self):
        os.mkdir("private")
        os.mkdir("shared")
        os.chmod("shared", 0o1777)
        os.mkdir("shared/theirs")
        os.mkfifo("shared/pipe")
        for name, target in {"file": "../private/new", "folder": "../private", "theirs/x": "../../private/x"}.items():
            os.symlink(target, f"shared/{name}")
        for name in ("theirs", "pipe", "file", "folder", "theirs/x"):
            os.lchown(f"shared/{name}", STRANGER, STRANGER)
        for output in ("file", "folder/new", "theirs/x", "pipe"):
            self.assert_refused(f"diagnose t.log -o shared/{output}")
        self.assert_refused(f"clean {EXAMPLES}/incident -o shared/folder/digests/")
        self.assert_refused(f"fabric {DUMP} --rail_validation -o shared/folder")
        self.assertEqual(os.listdir("private"), [])

    def test_the_users_own_link_is_followed(self):
        os.symlink("real", "link")
        self.faultline("diagnose t.log -o link")
        self.assertTrue(Path("link").is_symlink() and Path("real").is_file())


class Streams(InScratch):
    def test_a_descriptor_is_written_where_it_stands(self):
        report = self.faultline("diagnose t.log").stdout
        for output in ("/dev/stdout >>", "/dev/stderr 2>>", "/dev/fd/7 7>>", "/proc/self/fd/7 7>>"):
            log = self.write("app.log", LOG)
            self.faultline(f"diagnose t.log -o {output} app.log")
            self.assertEqual(log.read_bytes(), LOG.encode() + report, output)
        self.shell("{ echo a; faultline diagnose t.log -o /dev/stdout; echo z; } > app.log")
        self.assertEqual(log.read_bytes(), b"a\n" + report + b"z\n")
        self.assert_refused("diagnose t.log -o /dev/fd/7 7< app.log")

    def test_pipes_and_sockets_stay_what_they_are(self):
        report = self.faultline("diagnose t.log").stdout
        os.mkfifo("pipe")
        self.assertEqual(self.shell("cat pipe & faultline diagnose t.log -o pipe; wait").stdout, report)
        self.assertTrue(Path("pipe").is_fifo())
        near, far = socket.socketpair()
        with near, far:
            self.faultline(f"diagnose t.log -o /dev/fd/{far.fileno()}", pass_fds=[far.fileno()])
            self.assertEqual(near.recv(len(report), socket.MSG_WAITALL), report)


class Privacy(InScratch):
    def mode_after(self, line, output="out"):
        self.shell(line)
        return stat.S_IMODE(os.stat(output).st_mode)

    def test_the_most_private_input_sets_the_mode(self):
        for mode in (0o644, 0o640, 0o600):  # from the second on, an earlier output is replaced
            self.write("logs/open.log", LOG)
            self.write("logs/other.log", LOG).chmod(mode)
            self.assertEqual(self.mode_after("faultline diagnose logs -o out"), mode)
            self.assertEqual(self.mode_after("faultline clean logs -o digest", "digest"), mode)
        self.assertEqual(self.mode_after("faultline diagnose t.log -o out"), 0o600)

    def test_a_closed_folder_counts_unless_the_output_is_in_it_too(self):
        self.write("closed/job/t.log", LOG)
        os.chmod("closed", 0o700)
        os.symlink("closed/job/t.log", "link")
        self.assertEqual(self.mode_after("faultline diagnose link -o out"), 0o600)
        self.assertEqual(self.mode_after("faultline diagnose link -o closed/out", "closed/out"), 0o644)

    def test_a_pipe_is_private_and_a_redirected_file_is_itself(self):
        self.assertEqual(self.mode_after("faultline diagnose - -o out < t.log"), 0o644)
        self.assertEqual(self.mode_after("cat t.log | faultline diagnose - -o out"), 0o600)

    def test_each_of_many_digests_has_its_own_nodes_mode(self):
        shutil.copytree(EXAMPLES / "incident", "logs", copy_function=shutil.copyfile)
        self.shell("chmod -R a+rX logs; chmod 600 logs/worker-00/train.log")
        self.assertEqual(self.mode_after("faultline clean logs -o out/", "out/worker-00.digest"), 0o600)
        self.assertEqual(self.mode_after("true", "out/worker-01.digest"), 0o644)

    @needs_root
    def test_only_the_inputs_own_group_may_read(self):
        for name, group in (("a.log", STRANGER), ("b.log", STRANGER + 1)):
            self.write(name, LOG).chmod(0o640)
            os.chown(name, -1, group)
        self.assertEqual(self.mode_after("faultline diagnose a.log -o out"), 0o640)
        self.assertEqual(os.stat("out").st_gid, STRANGER)
        self.assertEqual(self.mode_after("faultline diagnose a.log b.log -o both", "both"), 0o600)


if __name__ == "__main__":
    unittest.main()
