#include "cli/live/launch_options.h"

#include "base/strings.h"
#include "cli/output.h"
#include "live/net/rendezvous.h"

namespace faultline {

std::vector<Option> with_launch_options(std::vector<Option> own) {
  own.insert(
      own.end(),
      {
          {.name = "--node",
           .value = "NAME",
           .help = "This node's name (default: Slurm's name for it, or the host name)"},
          {.name = "--seed",
           .value = "HOST:PORT",
           .help = "Where rank 0 listens, or the path of a file in a shared folder (default: from the launcher)"},
          {.name = "--job", .value = "ID", .help = "Keeps this job apart from others (default: from the launcher)"},
          {.name = "--secret-file",
           .value = "FILE",
           .help = "The job's secret (default: FAULTLINE_SECRET); without one, only loopback is used, under a key of "
                   "your own"},
          {.name = "--meet-timeout",
           .value = "SECONDS",
           .help = "How long to wait for all ranks to start (default: 120)"},
      });
  return own;
}

Result<net::Launch> launch_of(const Arguments& arguments, std::string_view purpose) {
  return net::read_launch({.node = arguments.value("--node"),
                           .seed = arguments.value("--seed"),
                           .job = arguments.value("--job"),
                           .secret_file = arguments.value("--secret-file")},
                          purpose);
}

Result<Duration> patience_of(const Arguments& arguments) {
  return arguments.number("--meet-timeout", double{net::kDefaultPatience} / kSecond, 0.1, 86400)
      .map([](double seconds) { return static_cast<Duration>(seconds * kSecond); });
}

Result<void> check_launch_outputs(const Arguments& arguments, std::vector<PlannedOutput> outputs) {
  if (contains(arguments.value("--seed").value_or(""), "/")) outputs.push_back({"--seed", output::kSeed});
  return check_output_options(arguments, std::move(outputs), /*may_fail=*/true);
}

}  // namespace faultline
