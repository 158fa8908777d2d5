#include "live/collect/cluster/launchers.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "base/environment.h"
#include "base/strings.h"
#include "live/collect/cluster/wire.h"

namespace faultline::collect {
namespace {

// Each connection costs clush three descriptors.
constexpr std::size_t kSshWidth = 128;

std::vector<std::string> srun_command(const Launcher& launcher, std::span<const std::string> nodes) {
  // Inside a job, these would tie the step to that job, or give it that job's shape.
  std::vector<std::string> words = {"env"};
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view name = before(*entry, "=");
    const bool is_setting = name == "SLURM_CONF" || name == "SLURM_CONF_SERVER" || name == "SLURM_JWT" ||
                            name == "SLURM_ACCOUNT" || name == "SLURM_QOS" || name == "SLURM_RESERVATION";
    if ((name.starts_with("SLURM") || name.starts_with("SRUN_")) && !is_setting)
      words.insert(words.end(), {"-u", std::string(name)});
  }
  words.insert(words.end(),
               {"srun", "--job-name=faultline-collect", "--nodelist=" + join(nodes, ","),
                fmt::format("--nodes={}", nodes.size()), fmt::format("--ntasks={}", nodes.size()),
                "--ntasks-per-node=1", "--label", "--mpi=none", "--chdir=/", "--kill-on-bad-exit=0", "--wait=0"});
  if (launcher.via == Via::kSlurmd) {
    words.emplace_back("--no-allocate");
  } else if (!launcher.running_job.empty()) {
    words.insert(words.end(), {"--jobid=" + launcher.running_job, "--overlap"});
  } else {
    words.insert(words.end(),
                 {"--immediate=10", "--oversubscribe", fmt::format("--time={}", launcher.time_limit / kMinute + 2)});
    if (!launcher.partition.empty()) words.push_back("--partition=" + launcher.partition);
  }
  return words;
}

}  // namespace

std::size_t Launcher::width() const { return is_by_srun(via) ? std::string::npos : kSshWidth; }

std::vector<std::string> Launcher::command(std::span<const std::string> nodes, const std::string& script) const {
  if (is_by_srun(via)) {
    std::vector<std::string> words = srun_command(*this, nodes);
    words.insert(words.end(), {"/bin/sh", "-c", script});
    return words;
  }
  const std::string seconds = std::to_string(time_limit / kSecond);
  const std::string to_connect = std::to_string(std::min<Duration>(time_limit / kSecond, 15));
  std::vector<std::string> words = {std::string(name_of(via)),
                                    "-f",
                                    std::to_string(kSshWidth),
                                    "-t",
                                    to_connect,
                                    "-u",
                                    seconds,
                                    via == Via::kClush ? "--color=never" : "-K",
                                    "-w",
                                    join(nodes, ",")};
  // Only pdsh's exec module has no shell at the far end.
  const bool has_shell = via == Via::kClush || process_environment("PDSH_RCMD_TYPE") != "exec";
  words.insert(words.end(), {"/bin/sh", "-c", has_shell ? "'" + script + "'" : script});
  return words;
}

std::string script_to_answer(const std::string& program, const std::string& request) {
  const bool is_plain = program.find_first_of("'\"$`\\%!\n") == std::string::npos;
  return fmt::format(R"(echo; echo {} $SLURMD_NODENAME; export FAULTLINE_COLLECTING=1; for p in "{}" faultline; do )"
                     R"("$p" answer >/dev/null 2>&1 </dev/null && exec "$p" answer {}; done; echo {})",
                     kHelloMark, is_plain ? program : "faultline", request, kNoProgramMark);
}

std::string script_to_answer_with_copy(const std::string& request) {
  return fmt::format(
      R"(echo; echo {} $SLURMD_NODENAME; export FAULTLINE_COLLECTING=1; d=$(mktemp -d); p="$d/faultline"; )"
      R"(trap "rm -rf \"$d\"" EXIT; trap exit HUP INT TERM PIPE; )"
      R"(if [ -d "$d" ] && cat >"$p" && chmod 700 "$p" && "$p" answer; then "$p" answer {}; else echo {}; fi)",
      kHelloMark, request, kNoProgramMark);
}

bool is_refusal(std::string_view message) {
  const std::string text = lower(message);
  return std::ranges::any_of(
      std::array{"denied", "host key", "authenticat", "could not resolve", "unable to allocate",
                 "unable to create step", "invalid", "unable to confirm allocation", "has expired", "not permitted",
                 "unrecognized option", "no such rcmd", "no such file", "not found", "too many open files", "too long",
                 "queued and waiting"},
      [&](const char* words) { return contains(text, words); });
}

}  // namespace faultline::collect
