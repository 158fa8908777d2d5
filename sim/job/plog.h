// One process's CANN logs, and the ways in which they name things.
#pragma once

#include <string>
#include <string_view>

#include "sim/job/console.h"

namespace faultline::sim {

inline constexpr const char* kCannTime = "{Y}-{m}-{d}-{H}:{M}:{S}.{ms}.{us}";

class Plog {
 public:
  Plog(const Job& job, const Process& process, LogFiles& files, Console& console)
      : job(job), self(process), console(console), files_(files) {}

  // The following lines come a few microseconds apart from then on.
  void at(Time time) { now_ = time; }
  void info(std::string_view source, std::string_view text, std::string_view module = "HCCL");
  void error(std::string_view source, std::string_view text, std::string_view module = "HCCL");
  void routine(std::int64_t bytes);

  // torch_npu's exception, with the block of one error code in it.
  struct Exception {
    std::string_view call;
    std::string_view failure;  // "NPU function error: ..., error code is ..."
    std::string_view code;
    std::string_view title;
    std::string message;
  };
  void raise(const Exception& exception);

  // From 8.5 messages start with their stage; before, with whatever they had.
  [[nodiscard]] std::string_view keywords(std::string_view since_8_5, std::string_view before) const {
    return job.is_new() ? since_8_5 : before;
  }
  [[nodiscard]] std::string group_id(const Group& group) const;
  [[nodiscard]] std::string group_name(const Group& group) const;
  [[nodiscard]] std::string server(const Process& process) const;  // "10.1.0.11%bond0"
  [[nodiscard]] std::string party(const Process& process) const;   // "10.1.0.11/4"
  [[nodiscard]] static std::string device_address(const Process& process);

  const Job& job;
  const Process& self;
  Console& console;

 private:
  [[nodiscard]] std::string path(std::string_view folder, Time made) const;
  void write(std::string& file, std::string_view folder, std::string_view level, std::string_view module,
             std::string_view source, std::string_view text);

  LogFiles& files_;
  Time now_ = 0;
  std::string run_file_;
  std::string debug_file_;
};

// The three phases of a job, each with its failures.
void write_hccl_init(Plog& log);
void write_hccl_links(Plog& log);
void write_hccl_execution(Plog& log);

}  // namespace faultline::sim
