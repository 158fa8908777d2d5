// What a job prints whatever its library: progress, Python's tracebacks, its launcher's and the kernel's lines.
#pragma once

#include <string>
#include <string_view>

#include "sim/job/log_files.h"

namespace faultline::sim {

// One node's standard output and error.
class Console {
 public:
  // A muted console stands for output that a later run has overwritten.
  Console(const Job& job, int node, LogFiles& files, bool muted)
      : job_(job), node_(node), files_(files), muted_(muted) {}

  // A process that has ended prints nothing.
  void print(const Process& process, Time time, std::string_view lines, std::string_view prefix = {});
  // An uncaught exception, at `call`, with PyTorch's rank before each line.
  void raise(const Process& process, Time time, std::string_view call, std::string_view error);
  void kernel_log(Time time, std::string_view line);
  void routine(const Process& process, std::int64_t bytes);

  // Start-up, progress, the faults that involve no device, and the launcher's part.
  void write_common();

 private:
  [[nodiscard]] std::string path_of(const Process& process) const;
  [[nodiscard]] std::string task_prefix() const;
  void emit(const Process& process, Time time, std::string_view lines, std::string_view prefix = {});
  void write_progress(const Process& process);
  void write_host_fault(const Process& process);
  void write_shell_notice(const Process& process);
  void write_torchrun();
  void torchrun_line(char level, Time time, std::string_view source, std::string_view text);
  [[nodiscard]] std::string failure_entry(int number, const Process& process) const;

  const Job& job_;
  int node_;
  LogFiles& files_;
  bool muted_;
};

// The lines of one process, and of its node's kernel about its device.
void write_hccl_logs(const Job& job, const Process& process, LogFiles& files, Console& console);
void write_nccl_logs(const Job& job, const Process& process, LogFiles& files, Console& console);

}  // namespace faultline::sim
