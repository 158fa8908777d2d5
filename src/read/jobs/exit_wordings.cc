#include "read/jobs/exit_wordings.h"

namespace faultline {
namespace {

// bash and zsh name the job; dash, and bash at a prompt, print the signal's words alone.
constexpr std::string_view kShell =
    R"(^(?:(?:\S+: (?:line |行 ?|第 )?\d+(?::|：| 行：)|\[\d+\][+-]?) *(?:\d+ +)?|-?zsh: | *(?:[+-] )?\d+ |make\S*: \*+ \S+ ))"
    R"((?P<signal>(?i:killed|terminated|hangup|abort(?:ed)?|iot instruction|segmentation fault|bus error|trace/\w+ trap)"
    R"(|illegal (?:hardware )?instruction|floating point exception|user defined signal \d|cpu time limit exceeded))"
    R"(|已杀死|已终止|已放弃|已中止|段错误|总线错误|非法指令)(?: *\(core dumped\)|  | *[(（]核心|$))"
    R"(|^(?P<signal>Killed|Terminated|Hangup|Aborted|Segmentation fault|Bus error|Trace/\w+ trap|Illegal instruction)"
    R"(|Floating point exception|User defined signal \d|CPU time limit exceeded|已杀死|已终止|已放弃|段错误|总线错误))"
    R"((?:: \d+| *\(core dumped\).*| *[(（]核心.*|    .*| *)$)";

}  // namespace

std::span<const ExitWording> exit_wordings() {
  using enum ExitOf;
  static const ExitWording kAll[] = {
      // Open MPI. Release 5 wraps its messages.
      {"noticed that process rank ", kFirst,
       Pattern(
           R"(process rank (?P<task>\d+) with PID (?P<pid>\d+) on node (?P<host>\S+) exited on signal (?P<signal>\d+))"),
       3, "prterun noticed that process rank 2 with PID 3547 on node vm exited on\nsignal 9 (Killed).",
       "exited host vm pid 3547 task 2 signal 9"},
      {"has exited due to process rank ", kFirst,
       Pattern(R"(process rank (?P<task>\d+) with PID (?P<pid>\d+) on node (?P<host>\S+) (?:calling|exiting))"), 3,
       "mpirun has exited due to process rank 2 with PID 0 on\nnode cn01 exiting improperly.",
       "exited host cn01 task 2 status 1"},
      {"Process name: [", kFirst, Pattern(R"(Process name: \[\S+,(?P<task>\d+)\] Exit code: +(?P<status>\d+))"), 2,
       "  Process name: [[4041,1],2]\n  Exit code:    7", "exited task 2 status 7"},
      {"MPI_ABORT was invoked on rank ", kWriter, Pattern(R"(on rank (?P<task>\d+) in communicator MPI_COMM_WORLD)"), 1,
       "MPI_ABORT was invoked on rank 2 in communicator MPI_COMM_WORLD", "exited task 2 status 1"},
      // MPICH and the MPIs made from it. Hydra prints the raw status of wait(2), and lists those that it killed.
      {" in comm 0)", kWriter, Pattern(R"(Abort\((?P<status>\d+)\) (?:on node \d+ )?\(rank (?P<task>\d+) in comm 0\))"),
       1, "Abort(3) on node 4 (rank 4 in comm 0): application called MPI_Abort(MPI_COMM_WORLD, 3) - process 4",
       "exited task 4 status 3"},
      {" RUNNING AT ", kAnyKilled,
       Pattern(
           R"(= +(?:RANK (?P<task>\d+) )?PID \d+ RUNNING AT (?:\w+@)?(?P<host>\S+) = +)"
           R"((?:KILLED BY SIGNAL: (?P<signal>\d+)|EXIT (?:CODE|STATUS): (?:(?P<signal>6|9|11|15)\b|(?P<status>\d+))))"),
       2, "=   RANK 5 PID 812 RUNNING AT n2\n=   KILLED BY SIGNAL: 11 (Segmentation fault)",
       "exited host n2 task 5 signal 11"},
      {"WITH THE EXIT STRING: ", kAnyKilled, Pattern(R"(EXIT STRING: .*\(signal (?P<signal>\d+)\))"), 1,
       "YOUR APPLICATION TERMINATED WITH THE EXIT STRING: Bus error (signal 7)", "exited signal 7"},
      // Cray's PALS and ALPS.
      {" died from signal ", kAny,
       Pattern(R"(^(?:(?P<host>\S+): )?rank (?P<task>\d+) died from signal (?P<signal>\d+))"), 1,
       "nid001234: rank 17 died from signal 11 and dumped core", "exited host nid001234 task 17 signal 11"},
      {" exited with code ", kAny,
       Pattern(R"(^(?:(?P<host>\S+): )?rank (?P<task>\d+) exited with code (?P<status>[1-9]\d*))"), 1,
       "x1c0s1b0n0: rank 3 exited with code 139", "exited host x1c0s1b0n0 task 3 signal 11"},
      {"] PE RANK ", kAnyKilled, Pattern(R"(PE RANK (?P<task>\d+) exit signal (?P<signal>.+))"), 1,
       "_pmiu_daemon(SIGCHLD): [NID 00123] [c0-0c1s14n3] [Sun Mar  1 10:00:00 2026] PE RANK 5 exit signal Bus error",
       "exited task 5 signal 7"},
      // Flux. The rank of a shell is not a task's.
      {" and exit-", kFirst,
       Pattern(R"((?:shell rank \d+|rank (?P<task>\d+))(?: on host (?P<host>\S+))? (?:exited|failed) and exit-)"), 1,
       "37.463s: flux-shell[0]: FATAL: doom: lmp: rank 322 on host n3 exited and exit-timeout=30s has expired\n"
       "flux-job: task(s) Bus error",
       "exited host n3 task 322 signal 7"},
      {"flux-job: task(s) ", kCommand,
       Pattern(R"(task\(s\) (?:exited with exit code (?P<status>\d+)|(?P<signal>[A-Z].+)))"), 1,
       "flux-job: task(s) exited with exit code 2", "exited status 2"},
      // Python's launchers. DeepSpeed prints its last worker's command line, whichever worker it was that failed.
      {"exits with return code = ", kFirst, Pattern(R"(exits with return code = (?P<status>-?\d+))"), 1,
       "[2026-03-01 10:00:00,000] [ERROR] [launch.py:322:sigkill_handler] ['python'] exits with return code = -9",
       "exited signal 9"},
      {"ProcessExitedException: process ", kFirst,
       Pattern(R"(process (?P<local>\d+) terminated with (?:exit code (?P<status>-?\d+)|signal (?P<signal>\w+)))"), 1,
       "torch.multiprocessing.spawn.ProcessExitedException: process 2 terminated with signal SIGSEGV",
       "exited local 2 signal 11"},
      {" terminated with the following error", kFirst, Pattern(R"(^-- Process (?P<local>\d+) terminated with)"), 1,
       "-- Process 2 terminated with the following error:", "exited local 2 status 1"},
      {" exit with exception. Error code", kFirst,
       Pattern(R"(process (?P<pid>\d+) exit with .* code: (?P<status>-?\d+))"), 1,
       "Worker process 4411 exit with exception. Error code: -9.", "exited pid 4411 signal 9"},  // msrun
      {"Child process with PID ", kFirst,
       Pattern(
           R"(\[rank: (?P<local>\d+)\] Child process with PID (?P<pid>\d+) terminated with code (?P<status>-?\d+))"),
       1, "[rank: 1] Child process with PID 2977 terminated with code -9. Forcefully terminating all other processes",
       "exited pid 2977 local 1 signal 9"},
      {" died with <Signals.", kCommand, Pattern(R"(CalledProcessError: .* died with <Signals.(?P<signal>\w+))"), 1,
       "subprocess.CalledProcessError: Command '['python', 'train.py']' died with <Signals.SIGKILL: 9>.",
       "exited signal 9"},
      // Shells.
      {"Killed", kCommand, Pattern(kShell), 1, "./run.sh: line 3:  4411 Killed                  python train.py",
       "exited signal 9"},
      {"(core dumped)", kCommand, Pattern(kShell), 1, "Aborted (core dumped)", "exited signal 6"},
      {"", kCommand, Pattern(kShell), 1, "zsh: bus error  ./solver", "exited signal 7"},
      // Any other launcher that names a rank.
      {"", kAny,
       Pattern(
           R"((?i)\b(?:rank|task)[ :=]+(?P<task>\d+)\b(?:, pid: \d+)?\)?:? (?:on \S+ )?(?:was |has )?)"
           R"((?:terminated|exited|killed|died|crashed) (?:with|by|on|from|due to) )"
           R"((?:signal:? (?P<signal>\d+)|(?:signal )?(?P<signal>SIG\w+)|(?:exit )?(?:code|status):? (?P<status>-?[1-9]\d*)))"),
       1, "mpiexec: Warning: task 3 died with signal 11 (Segmentation fault).", "exited task 3 signal 11"},
      // Containers, CI, time(1), systemd, wrapper scripts and the epilogues of schedulers. A signal is beyond doubt,
      // whoever had it; a status may be a request's or a tool's.
      {"", kCommand,
       Pattern(
           R"((?i)\b(?:terminated|exited|finished|ended|failed|killed|died|crashed|returned)\b(?::| with| by| on| due to)?)"
           R"((?: the)? (?:(?:exit |return |error )?(?:code|status)[ :=]*(?P<status>-(?:[4679]|11|15)|13[45679]|143)\b)"
           R"(|signal(?: termination)?[ :=]*(?P<signal>\w+(?: fault| error)?)|(?P<signal>SIG[A-Z]+)\b))"
           R"(|(?:caught|received) (?:fatal )?(?:error: [a-z ]+\()?signal:? (?P<signal>[4678]|11)\b)"),
       1, "command terminated with exit code 137", "exited signal 9"},
      {"", kCommand,
       Pattern(
           R"((?:^\W*|: )(?i:(?:\w+ )?(?:command|process|container|pod|job|script|program|application|training|worker)\b)"
           R"((?: \S+){0,3}? |\S+-\d+ |)(?i:(?:terminated|exited|finished|ended|completed|failed|died)(?::| with))"
           R"((?: an?)?(?: non-?zero)? (?:exit |return |error )?(?:code|status)[ :=]*(?P<status>-?[1-9]\d{0,2})\b))"),
       1, "ERROR: Job failed: exit code 2", "exited status 2"},
      {"", kCommand,
       Pattern(
           R"(^\W*(?:(?i:(?:job )?exit[ _](?:code|status))|ExitCode) *[:= ] *(?P<status>-?[1-9]\d{0,2})\b)"
           R"(|^State: FAILED \(exit code (?P<status>\d+)|^\[\d+\][+-]? +Exit (?P<status>\d+)|^ ?STOP (?P<status>[1-9]\d*)$)"
           R"(|\bExited \((?P<status>[1-9]\d*)\) |code=(?:killed|dumped), status=(?P<signal>\d+))"
           R"(|^Application \d+ exit (?:codes: (?P<status>\d+)|signals: (?P<signal>.+)))"
           R"(|bootstrap is exiting with exit code (?P<status>[1-9]\d*)|^make\S*: \*+ .* Error (?P<status>\d+)$)"
           R"(|W&B process to finish.*\(failed (?P<status>\d+))"),
       1, "      Exit Code:    139", "exited signal 11"},
  };
  return kAll;
}

}  // namespace faultline
