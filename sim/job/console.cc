#include "sim/job/console.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"

namespace faultline::sim {
namespace {

constexpr const char* kDateAndTime = "{Y}-{m}-{d} {H}:{M}:{S}";
constexpr std::string_view kElasticApi = "torch/distributed/elastic/multiprocessing/api.py";
constexpr std::string_view kLauncherTraceback =
    "Traceback (most recent call last):\n"
    "  File \"/usr/lib/python3.10/site-packages/torch/distributed/launcher/api.py\", line 269, in launch_agent\n";

std::string_view signal_name(int signal) {
  return signal == 6 ? "SIGABRT" : signal == 9 ? "SIGKILL" : signal == 11 ? "SIGSEGV" : "SIGTERM";
}

}  // namespace

std::string Console::path_of(const Process& process) const {
  if (job_.scenario.launcher == Launcher::kSlurm) return "slurm-48211.out";
  const bool own_file = job_.scenario.launcher == Launcher::kScript;
  return job_.nodes[node_].name + (own_file ? fmt::format("/rank-{}.log", process.rank) : "/train.log");
}

std::string Console::task_prefix() const {
  if (job_.scenario.launcher != Launcher::kSlurm) return {};
  return fmt::format("{:{}}: ", node_, std::to_string(job_.nodes.size() - 1).size());
}

void Console::emit(const Process& process, Time time, std::string_view lines, std::string_view prefix) {
  if (muted_) return;
  for (const std::string_view line : split(lines, '\n')) {
    files_.add(path_of(process), time, fmt::format("{}{}{}", task_prefix(), prefix, line));
  }
}

void Console::print(const Process& process, Time time, std::string_view lines, std::string_view prefix) {
  if (time < process.ends) emit(process, time, lines, prefix);
}

void Console::raise(const Process& process, Time time, std::string_view call, std::string_view error) {
  print(process, time,
        fmt::format("Traceback (most recent call last):\n"
                    "  File \"/workspace/train.py\", line 311, in <module>\n    main()\n"
                    "  File \"/workspace/train.py\", line {}, in main\n    {}\n{}",
                    120 + call.size(), call, error),
        fmt::format("[rank{}]: ", process.rank));
}

void Console::kernel_log(Time time, std::string_view line) {
  const Node& node = job_.nodes[node_];
  if (job_.scenario.launcher == Launcher::kSlurm) return;  // all that the user has is the merged file
  files_.add(node.name + "/dmesg.txt", time,
             fmt::format("[{}] {}", stamp(node, time, "{a} {b} {d} {H}:{M}:{S} {Y}"), line));
}

void Console::routine(const Process& process, std::int64_t bytes) {
  const Job& job = job_;
  const auto append = [&job, &process, prefix = task_prefix(), count = 0](std::string& out, double done) mutable {
    const auto time = job.start + 2 * kSecond + static_cast<Duration>(done * 5 * kSecond);
    const std::string head = prefix + stamp(job.node_of(process), time, "{Y}-{m}-{d} {H}:{M}:{S},{ms}");
    const std::int64_t number = job.pick("routine", ++count, 1'000'000);
    out += fmt::format("{} INFO [data.loader] indexed /datasets/web/shard-{:06}.bin: {} documents, {} tokens\n", head,
                       count, number, number * 811);
    out +=
        fmt::format("{} INFO [model.builder] decoder.layers.{}.mlp.linear_fc1.weight shape=(14336, 4096) std=0.{:06}\n",
                    head, count % 80, number);
  };
  files_.add_routine(path_of(process), job_.start + 2 * kSecond, bytes, append);
}

void Console::write_progress(const Process& process) {
  const Node& node = job_.nodes[node_];
  print(process, job_.start + kSecond + job_.pick("up", process.rank, kSecond),
        fmt::format("building the model on {}:{}", job_.is_hccl() ? "npu" : "cuda", process.local_rank));
  if (process.rank == 0 && job_.steps_done == kSteps) {
    const Time done = job_.end_of_step(kSteps) + kSecond;
    print(process, done, fmt::format("[after training is done] datetime: {} ", stamp(node, done, kDateAndTime)));
  }
  if (process.rank != job_.scenario.ranks() - 1) return;  // in Megatron the last rank alone prints the steps
  for (int step = 10; step <= job_.steps_done; step += 10) {
    print(process, job_.end_of_step(step),
          fmt::format(" [{}] iteration {:8}/{:8} | consumed samples: {:12} | elapsed time per iteration (ms): {:.1f} | "
                      "learning rate: 1.500000E-04 | global batch size:   512 | lm loss: {:.6E} |",
                      stamp(node, job_.end_of_step(step), kDateAndTime), step, kSteps, step * 512,
                      4590 + 0.1 * job_.pick("elapsed", step, 200), 2 + 400.0 / (50 + step)));
  }
}

void Console::write_host_fault(const Process& process) {
  const Time time = process.reports;
  switch (job_.scenario.fault) {
    case Fault::kScriptError:
      return raise(process, time, "labels = batch[\"labels\"]", "KeyError: 'labels'");
    case Fault::kErrorBeforeInit:
      return raise(process, time, "layers = config[\"layers\"][stage]", "IndexError: list index out of range");
    case Fault::kSegfault:
      return print(
          process, time,
          "Fatal Python error: Segmentation fault\n\nCurrent thread 0x00007f3a5c1e7740 (most recent call first):\n"
          "  File \"/workspace/data.py\", line 88 in decode\n  File \"/workspace/train.py\", line 140 in main");
    case Fault::kHostMemory:
      kernel_log(time, "python3 invoked oom-killer: gfp_mask=0x100cca(GFP_HIGHUSER_MOVABLE), order=0, oom_score_adj=0");
      kernel_log(time,
                 fmt::format("Out of memory: Killed process {} (python3) total-vm:913204412kB, anon-rss:488210344kB, "
                             "file-rss:70212kB, shmem-rss:0kB, UID:1000 pgtables:961208kB oom_score_adj:0",
                             process.pid));
      if (job_.scenario.launcher != Launcher::kSlurm) return;
      return emit(process, process.ends + 10 * kSecond,
                  "slurmstepd: error: Detected 1 oom_kill event in StepId=48211.0. Some of the step tasks have been "
                  "OOM Killed.");
    default:
      return;
  }
}

void Console::write_shell_notice(const Process& process) {
  if (process.status >= 0 || process.ends >= kNever) return;
  const int signal = -process.status;
  const char* notice = signal == 6    ? "Aborted                 (core dumped)"
                       : signal == 9  ? "Killed                 "
                       : signal == 11 ? "Segmentation fault      (core dumped)"
                                      : "Terminated             ";
  emit(process, process.ends, fmt::format("run.sh: line 14: {} {} python3 train.py", process.pid, notice));
}

void Console::torchrun_line(char level, Time time, std::string_view source, std::string_view text) {
  const Node& node = job_.nodes[node_];
  const std::string writer = job_.is_new() ? fmt::format("{} site-packages/", node.launcher_pid)
                                           : fmt::format("{} ", 139'872'000'000'000 + node_ * 4096);
  emit(job_.process_at(node_, 0), time,
       fmt::format("{}{} {}{}] {}", level, stamp(node, time, "{m}{d} {H}:{M}:{S}.{ms}000"), writer, source, text));
}

std::string Console::failure_entry(int number, const Process& process) const {
  const Node& node = job_.nodes[node_];
  const std::string traceback = process.status > 0
                                    ? "To enable traceback see: https://pytorch.org/docs/stable/elastic/errors.html"
                                    : fmt::format("Signal {} ({}) received by PID {}", -process.status,
                                                  signal_name(-process.status), process.pid);
  return fmt::format(
      "[{}]:\n  time      : {}\n  host      : {}\n  rank      : {} (local_rank: {})\n  exitcode  : {} (pid: {})\n"
      "  error_file: <N/A>\n  traceback : {}\n",
      number, stamp(node, node.cleans_up, "{Y}-{m}-{d}_{H}:{M}:{S}"), node.name, process.rank, process.local_rank,
      process.status, process.pid, traceback);
}

void Console::write_torchrun() {
  const Node& node = job_.nodes[node_];
  const Process& first = job_.process_at(node_, 0);
  torchrun_line(
      'W', job_.start, "torch/distributed/run.py:793",
      "Setting OMP_NUM_THREADS environment variable for each process to be 1 in default, to avoid your system "
      "being overloaded, please further tune the variable for optimal performance in your application as needed. ");
  const Time stop = std::min(node.cleans_up, job_.cancelled);
  if (stop >= kNever) return;
  const bool is_cancelled = stop == job_.cancelled;
  if (is_cancelled)
    torchrun_line('W', stop, "torch/distributed/elastic/agent/server/api.py:704",
                  "Received 15 death signal, shutting down workers");

  std::vector<const Process*> failed;
  for (const Process& process : job_.processes_of(node_)) {
    if (!process.was_stopped) {
      failed.push_back(&process);
      continue;
    }
    torchrun_line('W', stop, fmt::format("{}:897", kElasticApi),
                  fmt::format("Sending process {} closing signal SIGTERM", process.pid));
  }
  const Time end = stop + 1300 * kMillisecond;
  if (is_cancelled) {
    return emit(
        first, end,
        fmt::format("{}    result = agent.run()\ntorch.distributed.elastic.multiprocessing.api.SignalException: "
                    "Process {} got signal: 15",
                    kLauncherTraceback, node.launcher_pid));
  }
  // All failures of one look get the same time, so the lowest rank is called the root cause.
  torchrun_line('E', end, fmt::format("{}:869", kElasticApi),
                fmt::format("failed (exitcode: {}) local_rank: {} (pid: {}) of binary: /usr/bin/python3",
                            failed[0]->status, failed[0]->local_rank, failed[0]->pid));
  std::string others = failed.size() == 1 ? "  <NO_OTHER_FAILURES>\n" : "";
  for (int i = 1; i < std::ssize(failed); ++i) others += failure_entry(i, *failed[i]);
  emit(first, end,
       fmt::format(
           "{0}    raise ChildFailedError(\ntorch.distributed.elastic.multiprocessing.errors.ChildFailedError: \n"
           "{1}\ntrain.py FAILED\n{2}\nFailures:\n{3}{2}\nRoot Cause (first observed failure):\n{4}{1}",
           kLauncherTraceback, std::string(60, '='), std::string(60, '-'), others, failure_entry(0, *failed[0])));
  if (job_.scenario.launcher == Launcher::kSlurm && !muted_) {
    files_.add(path_of(first), end + kSecond,
               fmt::format("srun: error: {}: task {}: Exited with exit code 1", node.name, node_));
  }
}

void Console::write_common() {
  for (const Process& process : job_.processes_of(node_)) {
    write_progress(process);
    if (process.fate == Fate::kFails) write_host_fault(process);
    if (job_.scenario.launcher == Launcher::kScript) write_shell_notice(process);
  }
  if (node_ == 0 && job_.cancelled < kNever) {
    emit(job_.processes[0], job_.cancelled - kMillisecond,
         fmt::format("slurmstepd: error: *** STEP 48211.0 ON {} CANCELLED AT {} DUE TO TIME LIMIT ***",
                     job_.nodes[0].name, stamp(job_.nodes[0], job_.cancelled, "{Y}-{m}-{d}T{H}:{M}:{S}")));
  }
  if (job_.scenario.launcher != Launcher::kScript) write_torchrun();
}

}  // namespace faultline::sim
