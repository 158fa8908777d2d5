// PyTorch's process groups: the NCCL and HCCL watchdogs in all their wordings, and the checks that name ranks.
#include "base/strings.h"
#include "read/jobs/dialect.h"
#include "read/jobs/fields.h"

namespace faultline {
namespace {

// "[PG ID 2 PG GUID 3 Rank 1]" and its older forms. The rank counts within the group.
struct GroupLabel {
  std::string group;  // empty if the label gives no name that the members share
  std::optional<int> rank;
  bool is_subgroup = false;
};

GroupLabel label_in(std::string_view body) {
  // The newer backend's: "[TC][rank=1][name=0]".
  if (const std::string_view label = after(body, "[TC][rank="); !label.empty()) {
    const std::string name(before(after(label, "[name="), "]"));
    const bool is_default = name == "0" || name == "default_pg";
    return {.group = is_default     ? std::string(kWholeJob)
                     : name.empty() ? name
                                    : "pg " + name,
            .rank = rank_after(body, "[TC][rank="),
            .is_subgroup = !is_default};
  }
  const std::string_view label = before(after(body, "[PG "), "]");
  if (label.empty()) return {.rank = rank_after(body, "[Rank ")};
  GroupLabel found{.rank = rank_after(label, "Rank ")};
  if (contains(label, "default_pg") || label.starts_with("0 ") || contains(label, "GUID 0 ")) {
    found.group = kWholeJob;
    return found;
  }
  found.is_subgroup = true;
  const std::string_view name = before(before(after(label, "GUID "), " "), "(");
  if (!name.empty()) found.group = "pg " + std::string(name);
  return found;
}

// "Completed" is -1 when nothing has, and one release prints garbage there.
std::optional<std::int64_t> count_after(std::string_view body, Names markers, std::int64_t most) {
  for (const std::string_view marker : markers) {
    if (!contains(body, marker)) continue;
    const std::optional<std::int64_t> count = number_after(body, marker);
    return count && *count <= most ? *count : 0;
  }
  return std::nullopt;
}

class TorchGroups final : public Dialect {
 public:
  bool read(LogLine& line, FactSink& sink) override {
    const std::string_view body = line.body;
    if (contains(body, "Detected mismatch between collectives")) return read_mismatch(line, sink);
    if (contains(body, "failed to pass monitoredBarrier")) return read_barrier(line, sink);
    if (contains(body, "communicator and retrieving")) return read_store_wait(line, sink);
    const GroupLabel label = label_in(body);
    // Releases that put no global rank before the line seldom time out anywhere but in the default group.
    if (!line.who.rank && !label.is_subgroup) line.who.rank = label.rank;
    if (contains_any(
            body, {"aught collective operation timeout", "] Operation timed out after ", "timed out in blocking wait"}))
      return read_timeout(line, label, sink);
    if (contains(body, "Aborting process on rank ")) {
      sink.add(wait_in(line, label, contains(body, "due to timeout") ? WaitEnd::kTimedOut : WaitEnd::kPeerGone));
      return true;
    }
    return read_counts(line, label, sink);
  }

 private:
  static Wait wait_in(const LogLine& line, const GroupLabel& label, WaitEnd end) {
    auto wait = stated_by<Wait>(line);
    wait.phase = Phase::kExecution;
    wait.end = end;
    wait.group = label.group;
    wait.rank = label.rank;
    return wait;
  }

  static bool read_timeout(const LogLine& line, const GroupLabel& label, FactSink& sink) {
    const std::string_view body = line.body;
    Wait wait = wait_in(line, label, WaitEnd::kTimedOut);
    wait.sequence = number_field(body, {"SeqNum"});
    wait.operation = operation_name(field(body, {"OpType"}));
    if (contains_any(wait.operation, {"send", "recv"})) {
      wait.sequence.reset();
    } else if (const std::string_view count = field(body, {"NumelIn"});
               !count.empty() && !contains(wait.operation, "alltoall")) {
      wait.arguments["count"] = count;
    }
    constexpr std::int64_t kLongestMs = 365 * kDay / kMillisecond;
    if (const auto ms = number_field(body, {"Timeout(ms)"}); ms && *ms < kLongestMs) wait.timeout = *ms * kMillisecond;
    if (const auto ms = number_after(body, contains(body, "ran for ") ? "ran for " : "timed out after ");
        ms && *ms < kLongestMs && line.time) {
      wait.since = *line.time - *ms * kMillisecond;
    }
    sink.add(std::move(wait));
    return true;
  }

  static bool read_counts(const LogLine& line, const GroupLabel& label, FactSink& sink) {
    const std::string body = lower(line.body);
    const auto entered = count_after(body, {"enqueued nccl work:", "enqueued hccl work:", "enqueued work:"}, 1LL << 40);
    if (!entered) return false;
    const auto finished =
        count_after(body, {"completed nccl work:", "completed hccl work:", "completed work:"}, *entered);
    if (!label.group.empty()) {
      auto progress = stated_by<Progress>(line);
      progress.group = label.group;
      progress.entered = entered;
      progress.finished = finished;
      sink.add(std::move(progress));
    }
    const auto failed = count_after(body, {"sequence id:", "watchdog at work:", "timeout at nccl work:"}, *entered);
    if (failed || (finished && *finished < *entered)) {
      Wait wait = wait_in(line, label, failed ? WaitEnd::kPeerGone : WaitEnd::kStillWaiting);
      wait.sequence = failed ? *failed : *finished + 1;
      sink.add(std::move(wait));
    }
    return true;
  }

  static std::string fingerprint(std::string_view text) {
    const std::string_view inside = after(text, "CollectiveFingerPrint(");
    const std::string_view shape = before(after(inside, "TensorShape="), "]");
    std::string words = operation_name(field(inside, {"OpType"}));
    if (!shape.empty()) words += fmt::format(" of {}] {}", shape, field(inside, {"TensorDtypes"}));
    if (const auto sequence = number_field(inside, {"SequenceNumber"}))
      words += fmt::format(" as number {}", *sequence);
    return words;
  }

  static bool read_mismatch(LogLine& line, FactSink& sink) {
    const std::optional<int> own = rank_after(line.body, ". Rank ");
    if (!line.who.rank) line.who.rank = own;
    auto difference = stated_by<Accusation>(line);
    difference.charge = Charge::kDifferent;
    difference.phase = Phase::kExecution;
    difference.category = Category::kCollectiveMismatch;
    difference.field = "collective";
    difference.ours = fingerprint(before(line.body, "but Rank "));
    difference.theirs = fingerprint(after(line.body, "but Rank "));
    const std::optional<int> other = rank_after(line.body, "but Rank ");
    if (other && own == line.who.rank) difference.subjects = {{.global_rank = other}};
    sink.add(std::move(difference));
    return true;
  }

  static bool read_barrier(const LogLine& line, FactSink& sink) {
    Wait wait = wait_in(line, {}, WaitEnd::kTimedOut);
    wait.operation = "barrier";
    const std::string_view names = before(line.body, "failed to pass");
    for (const int rank :
         ranks_in(names.substr(names.rfind("Rank") == std::string_view::npos ? 0 : names.rfind("Rank")))) {
      wait.peers.push_back({.global_rank = rank});
    }
    sink.add(std::move(wait));
    return true;
  }

  // "[3] is setting up NCCL communicator and retrieving ncclUniqueId from [0]": both count within the group.
  static bool read_store_wait(const LogLine& line, FactSink& sink) {
    const bool timed_out = contains_any(line.body, {"imeout", "timed out"});
    Wait wait = wait_in(line, {}, timed_out ? WaitEnd::kTimedOut : WaitEnd::kPeerGone);
    wait.phase = Phase::kInit;
    const std::string_view start = before(line.body, "] is setting up");
    const std::optional<int> own = rank_after(start.substr(std::min(start.rfind('['), start.size())), "[");
    // A broken connection is the store's, which says nothing about the group's first rank.
    if (timed_out && own && own == line.who.rank) wait.peers = {{.global_rank = 0}};
    sink.add(std::move(wait));
    return true;
  }
};

}  // namespace

DialectKind torch_groups() {
  return {
      .sources = {Source::kService},
      .keywords = {"aught collective operation timeout", "] Operation timed out after ", "timed out in blocking wait",
                   "Aborting process on rank ", "ast enqueued ", "Detected mismatch between collectives",
                   "failed to pass monitoredBarrier", "communicator and retrieving"},
      .make = make_dialect<TorchGroups>};
}

}  // namespace faultline
