#include "sim/job/scenario.h"

#include <fmt/core.h>

#include "base/strings.h"
#include "model/who.h"

namespace faultline::sim {
namespace {

void for_each_setting(auto& scenario, auto&& visit) {
  visit("library", scenario.library);
  visit("release", scenario.release);
  visit("launcher", scenario.launcher);
  visit("fault", scenario.fault);
  visit("seed", scenario.seed);
  visit("tensor", scenario.tensor);
  visit("data", scenario.data);
  visit("pipeline", scenario.pipeline);
  visit("per-node", scenario.per_node);
  visit("verbose", scenario.verbose);
  visit("dumps", scenario.dumps);
  visit("skew-seconds", scenario.skew_seconds);
  visit("missing", scenario.missing);
  visit("older-run", scenario.older_run);
  visit("routine-megabytes", scenario.routine_megabytes);
}

template <typename T>
Result<void> set(T& field, std::string_view value) {
  std::string choices;
  if constexpr (Named<T>) {
    if (const std::optional<T> named = from_name<T>(value)) {
      field = *named;
      return {};
    }
    for (const char* name : names_of(field)) choices += fmt::format(" {}", name);
  } else {
    if (const std::optional<int> number = to_int(value); number && *number >= 0) {
      field = static_cast<T>(*number);
      return {};
    }
    choices = std::is_same_v<T, bool> ? " 0 1" : " a whole number";
  }
  return fail({.what = "bad value", .hint = "it may be:" + choices});
}

std::string why_fault_is_impossible(const Scenario& s) {
  using enum Fault;
  const bool at_start = s.fault >= kErrorBeforeInit;
  if (s.library == Library::kNccl && (s.fault == kHangUntilTimeLimit || s.fault > kErrorBeforeInit)) {
    return "this fault is simulated for HCCL only";
  }
  if (at_start && s.nodes() < 2) return "this fault needs two nodes";
  if (s.fault == kDeadlock && (s.tensor != 2 || s.data != 2)) return "a deadlock needs tensor=2 and data=2";
  if (s.fault == kDeadlock && s.library == Library::kNccl && !s.dumps)
    return "only dumps=1 tells who is in which group";
  if (s.fault == kOtherOperation && s.ranks() < 3) return "a minority needs three ranks";
  if (s.fault == kCountMismatch && s.per_node + s.nodes() < 4) return "a minority needs two peers";
  if ((s.fault == kPortDown || s.fault == kTlsMismatch) && s.nodes() < 3) return "this fault needs three nodes";
  if (s.fault == kPortDown && s.library == Library::kNccl && !s.verbose)
    return "only verbose=1 ties addresses to nodes";
  if (s.fault == kTlsMismatch && s.release != Release::kNew) return "only release=new checks TLS";
  return {};
}

}  // namespace

std::string why_impossible(const Scenario& s) {
  const double ranks = static_cast<double>(s.tensor) * s.data * s.pipeline;
  if (ranks < 2 || ranks > kMaxRanks) return fmt::format("a job has 2 to {} ranks", kMaxRanks);
  if (s.per_node < 1 || s.per_node > 16 || s.ranks() % s.per_node != 0) {
    return "per-node must be 1 to 16 and divide the number of ranks";
  }
  if (s.library == Library::kHccl && (s.dumps || s.launcher == Launcher::kSlurm)) {
    return "dumps and launcher=slurm are simulated for NCCL only";
  }
  if (s.missing != MissingNode::kNone && (s.nodes() < 2 || s.launcher == Launcher::kSlurm)) {
    return "leaving out a node needs two nodes' folders";
  }
  return why_fault_is_impossible(s);
}

Result<Scenario> parse_scenario(std::span<const std::string> settings) {
  Scenario scenario;
  for (const std::string& setting : settings) {
    Result<void> result = fail({.what = "no such setting", .hint = "the defaults are: " + describe(Scenario())});
    for_each_setting(scenario, [&](std::string_view name, auto& field) {
      if (name == before(setting, "=")) result = set(field, after(setting, "="));
    });
    if (!result) return fail({.where = setting, .what = result.error().what, .hint = result.error().hint});
  }
  return scenario;
}

std::string describe(const Scenario& scenario) {
  std::vector<std::string> settings;
  for_each_setting(scenario, [&]<typename T>(std::string_view name, const T& field) {
    if constexpr (Named<T>) {
      settings.push_back(fmt::format("{}={}", name, name_of(field)));
    } else {
      settings.push_back(fmt::format("{}={}", name, static_cast<std::int64_t>(field)));
    }
  });
  return join(settings, " ");
}

}  // namespace faultline::sim
