#include "read/jobs/flight_recorder.h"

#include <algorithm>
#include <map>

#include "base/strings.h"
#include "read/bytes/kept_json.h"
#include "read/bytes/pickle.h"
#include "read/jobs/fields.h"

namespace faultline {
namespace {

constexpr std::size_t kLargestDump = std::size_t{64} << 20U;

bool recognises(const Document& document) {
  const std::string_view head = document.head;
  return (is_pickle(head) || trim(head).starts_with('{')) &&
         contains_any(head, {"pg_config", "pg_status", "profiling_name", "collective_seq_id"});
}

std::vector<int> ranks_of_group(const Json& config) {
  const Json& listed = config["ranks"];
  return ranks_in(listed.string().empty() ? listed.dump() : std::string(listed.string()));
}

// Gloo's pg_config calls the default group "", and its entries call it "0".
std::string group_named(std::string_view name) {
  return name.empty() || name == "0" ? std::string(kWholeJob) : "pg " + std::string(name);
}

struct Entry {
  const Json* json = nullptr;
  std::string group;
  std::string operation;
  std::optional<std::int64_t> sequence;
  bool is_point_to_point = false;
  bool pending = false;
};

Entry entry_of(const Json& json) {
  const Json& group = json["process_group"];
  const std::string operation = operation_name(json["profiling_name"].string());
  return {.json = &json,
          .group = group_named(group.items().empty() ? "" : group.items()[0].string()),
          .operation = operation,
          .sequence = integer_in(json["collective_seq_id"].is_null() ? json["seq_id"] : json["collective_seq_id"]),
          .is_point_to_point = is_true(json["is_p2p"]) || operation == "send" || operation == "recv",
          .pending = json["state"].string() != "completed" && !is_true(json["retired"])};
}

class Dump {
 public:
  Dump(const Json& json, std::string path) : json_(json), path_(std::move(path)) {
    for (const Json& entry : json["entries"].items()) entries_.push_back(entry_of(entry));
  }

  void add_facts(Digest& digest) const {
    digest.lives.push_back({.quote = quote(entries_.empty() ? "holds no collective" : "was written")});
    add_groups(digest);
    add_progress(digest);
    add_wait(digest);
  }

 private:
  // A dump has no lines, so the evidence is a sentence made of its fields.
  [[nodiscard]] Quote quote(std::string_view text) const { return {.file = path_, .text = std::string(text)}; }

  [[nodiscard]] Quote quote(std::string_view state, const Entry& entry) const {
    const Json& json = *entry.json;
    std::string text =
        fmt::format("{} {} number {} in group {}, sizes {}", state, json["profiling_name"].string(),
                    entry.sequence.value_or(0), json["process_group"].dump(), json["input_sizes"].dump());
    for (const Json& frame : json["frames"].items()) {
      if (contains(frame["filename"].string(), "-packages/")) continue;
      text +=
          fmt::format(", from {} at {}:{}", frame["name"].string(), frame["filename"].string(), frame["line"].dump());
      break;
    }
    return quote(text.substr(0, 600));
  }

  static std::map<std::string, std::string> arguments_of(const Entry& entry) {
    if (entry.is_point_to_point || contains_any(entry.operation, {"alltoall", "coalesced", "scatter", "gather"}))
      return {};
    return {{"sizes", (*entry.json)["input_sizes"].dump()}, {"type", (*entry.json)["input_dtypes"].dump()}};
  }

  void add_groups(Digest& digest) const {
    for (const auto& [name, config] : json_["pg_config"].members()) {
      Member member{.quote = quote("is in group " + name), .group = group_named(name)};
      member.global_ranks = ranks_of_group(config);
      if (member.global_ranks.empty()) continue;
      member.size = static_cast<int>(member.global_ranks.size());
      // Every rank lists the whole job; kept each time, that would grow with the square of its size.
      if (member.global_ranks.back() + 1 == member.size) member.global_ranks = {};
      digest.members.push_back(std::move(member));
    }
  }

  // From the entries: pg_status is keyed by a number of this process's own, and counts sends and receives in.
  void add_progress(Digest& digest) const {
    std::map<std::string, std::pair<const Entry*, std::int64_t>> last_and_finished;
    for (const Entry& entry : entries_) {
      if (entry.is_point_to_point || !(entry.sequence > 0)) continue;
      auto& [last, finished] = last_and_finished[entry.group];
      if (last == nullptr || !entry.pending) finished = *entry.sequence - (entry.pending ? 1 : 0);
      last = &entry;
    }
    for (const auto& [group, counts] : last_and_finished) {
      const auto& [last, finished] = counts;
      Progress progress{
          .quote = quote("last issued", *last), .group = group, .entered = last->sequence, .finished = finished};
      if (last == &entries_.back()) {
        progress.operation = last->operation;
        progress.arguments = arguments_of(*last);
      }
      digest.progress.push_back(std::move(progress));
    }
  }

  // The host runs ahead of the device, so what holds a rank up is its oldest unfinished collective.
  void add_wait(Digest& digest) const {
    const auto oldest =
        std::find_if(entries_.begin(), entries_.end(), [](const Entry& entry) { return entry.pending; });
    if (oldest == entries_.end()) return;
    Wait wait{.quote = quote("waits in", *oldest),
              .phase = Phase::kExecution,
              .end = WaitEnd::kStillWaiting,
              .group = oldest->group,
              .operation = oldest->operation,
              .arguments = arguments_of(*oldest)};
    if (!oldest->is_point_to_point) wait.sequence = oldest->sequence;
    // "nccl:send 0->3" and "nccl:recv 2<-3" both name the peer last. A batch of them waits together.
    for (auto entry = oldest; entry != entries_.end() && entry->is_point_to_point && entry->group == wait.group &&
                              integer_in((*entry->json)["p2p_seq_id"]) == integer_in((*oldest->json)["p2p_seq_id"]);
         ++entry) {
      const std::string_view name = (*entry->json)["profiling_name"].string();
      if (const auto peer = rank_after(name, contains(name, "->") ? "->" : "<-")) wait.peers.push_back({.rank = peer});
    }
    digest.waits.push_back(std::move(wait));
  }

  const Json& json_;
  std::string path_;
  std::vector<Entry> entries_;
};

Result<void> read(Document& document, Digest& digest) {
  // It lists its groups as a dump does.
  if (contains_any(document.head, {"\"traceEvents\"", "\"distributedInfo\""})) {
    digest.coverage.skipped.push_back({document.path, {"a profiler's trace", "性能分析器的 trace 文件"}});
    return {};
  }
  const Result<Json> json = is_pickle(document.head) ? read_whole(document, kLargestDump).and_then(parse_pickle)
                                                     : read_json(document, kLargestDump);
  if (!json) return fail(json.error());
  Dump(*json, document.path).add_facts(digest);
  return {};
}

}  // namespace

FileFormat flight_recorder_format() { return {kFlightRecorderDump, recognises, read}; }

}  // namespace faultline
