// HCCL's reports of a task that failed on the device: a notify wait that timed out, or a copy that went wrong.
// Reads them from plog, from the AI CPU's device log, and from EI0002 and EI0012 in the service log.
#include <array>

#include "base/strings.h"
#include "read/jobs/dialect.h"
#include "read/jobs/fields.h"
#include "read/jobs/hccl_words.h"
#include "read/jobs/open_reports.h"

namespace faultline {
namespace {

struct TaskReport {
  static constexpr bool kByThread = true;
  Wait wait;
  bool is_copy = false;

  void close(FactSink& sink) {
    if (is_copy) {
      sink.add(Accusation{.who = wait.who,
                          .quote = wait.quote,
                          .charge = Charge::kCopyFailed,
                          .phase = Phase::kExecution,
                          .group = wait.group,
                          .tag = wait.tag,
                          .subjects = wait.peers});
      return;
    }
    wait.phase = Phase::kExecution;
    wait.timeout = hccl::kDefaultExecutionTimeout;
    // Counts differ by design in the V operators, and each pair numbers its sends and receives by itself.
    if (wait.operation.ends_with('v') || wait.operation.ends_with("vc")) wait.arguments.erase("count");
    if (contains_any(wait.operation, {"send", "recv"})) wait.sequence.reset();
    sink.add(std::move(wait));
  }
};

// The AI CPU gives numbers where the host gives names.
std::string data_type_name(std::string_view type) {
  constexpr std::array<std::string_view, 12> kNames = {"int8",   "int16", "int32",  "float16", "float32", "int64",
                                                       "uint64", "uint8", "uint16", "uint32",  "float64", "bfloat16"};
  const std::optional<int> number = to_int(type);
  const bool known = number && *number >= 0 && *number < static_cast<int>(kNames.size());
  return std::string(known ? kNames[*number] : type == "bfp16" ? "bfloat16" : type);
}

class HcclTasks final : public Dialect {
 public:
  bool read(LogLine& line, FactSink& sink) override {
    const std::string_view body = line.body;
    if (contains(body, "sdma error")) {
      sdma_failed_at_ = line.time;
      return false;
    }
    if (contains_any(body, {"sequence before error", "task sequence is"})) return true;
    const bool in_service_log = line.level != "INFO" && contains_any(body, {"EI0002", "EI0012"});
    const bool begins = in_service_log || contains_any(body, {"base information is streamI", "op information is"});
    if (!begins && !contains_any(body, {" information is ", "group information"})) return false;
    if (!begins && !reports_.has(line) && line.header != Header::kCann) return false;

    TaskReport& report = reports_.of(line, begins, sink);
    // Without HCCL_DIAGNOSE_ENABLE a report gives no task type, and its tag can say Timeout for a failed copy.
    const bool just_after_sdma = sdma_failed_at_ && line.time && *line.time - *sdma_failed_at_ < kMinute;
    const std::string_view type = field(body, {"taskType", "type"});
    if (!type.empty() && (begins || contains(body, "taskType"))) {
      report.is_copy = !lower(type).starts_with("notify");
    } else if (begins) {
      report.is_copy = contains_any(body, {"EI0012", "[RunFailed]"}) || just_after_sdma;
    }
    read_fields(line, report.wait);
    return true;
  }

  void finish(FactSink& sink) override { reports_.close_all(sink); }

 private:
  static void read_fields(const LogLine& line, Wait& wait) {
    const std::string_view body = line.body;
    if (const std::string_view tag = field(body, {"tag"}); !tag.empty()) {
      wait.tag = tag;
      wait.operation = hccl::operation_of_tag(tag);
    }
    if (const std::string_view group = field(body, {"group"}); !group.empty()) wait.group = hccl::group_name(group);
    if (const auto rank = rank_field(body, {"rankId", "localRank"})) wait.rank = rank;
    if (const auto size = rank_field(body, {"rankSize"})) wait.size = size;
    if (const auto index = number_field(body, {"index", "opIndex"})) wait.sequence = index;
    if (const auto device = rank_field(body, {"deviceId"})) wait.who.device = device;
    if (std::string_view stamp = field(body, {"timeStamp"}); !stamp.empty()) wait.since = consume_time(stamp);
    for (const char* name : {"count", "reduceType", "dataType"}) {
      const std::string_view value = field(body, {name});
      if (!value.empty()) wait.arguments[name] = name == std::string_view("dataType") ? data_type_name(value) : value;
    }
    bool names_peer = false;
    for (const char* name : {"remote rank", "remoteRank", "peerRankId", "Waiting peer rank"}) {
      if (const auto peer = rank_field(body, {name})) {
        names_peer |= wait.peers.empty();
        add_peer(wait, {.rank = peer});
      }
    }
    if (names_peer || contains(body, "opData")) add_detail(wait, line);
  }

  OpenReports<TaskReport> reports_;
  std::optional<Time> sdma_failed_at_;
};

}  // namespace

DialectKind hccl_tasks() {
  return {.sources = {Source::kCann, Source::kService},
          .error_keywords = {"run failed, ", "[TaskException]", "EI0002", "EI0012", "group information", "sdma error"},
          .make = make_dialect<HcclTasks>};
}

}  // namespace faultline
