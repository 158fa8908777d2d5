// The reports that `ncclras` prints on a live job: which processes do not answer, and which are behind the others.
#include <algorithm>
#include <map>
#include <utility>

#include "base/strings.h"
#include "read/jobs/dialect.h"
#include "read/jobs/fields.h"

namespace faultline {
namespace {

struct RasProcess {
  Accusation about;
  bool is_lost = false;
  bool is_behind = false;
  bool is_ahead = false;
};

struct RasReport {
  std::optional<int> devices;
  std::map<int, int> ranks_by_group;  // a group is all the communicators of one size and state
  std::map<std::string, RasProcess> processes;
  std::size_t counts = 0;  // a hash of every communicator and count that it lists
};

// "3", or "0 (NVML 3)" where the process sees only some; a list names no single device.
std::optional<int> ras_device(std::string_view text) {
  const std::string_view devices = before(after(text, "GPU "), " managed by");
  return contains(devices, "NVML") ? rank_after(devices, "NVML ") : to_int(devices);
}

class NcclRas final : public Dialect {
 public:
  bool read(LogLine& line, FactSink& /*sink*/) override {
    const std::string_view body = trim(line.body);
    const bool understood = read_heading(body) || read_table_row(body) || read_counts(body) || read_process(line, body);
    lines_since_understood_ = understood ? 0 : lines_since_understood_ + 1;
    return understood;
  }

  [[nodiscard]] bool wants_next_line() const override { return lines_since_understood_ < kLongestGap; }

  // Only the last report counts, as a lag or a silence that has passed did no harm.
  void finish(FactSink& sink) override {
    end_counts();
    // One that is ahead in any communicator waits there, and that is why it is behind in another.
    const auto holds_up = [](const auto& entry) { return entry.second.is_behind && !entry.second.is_ahead; };
    const auto holders = std::ranges::count_if(report_.processes, holds_up);
    const bool anyone_lost =
        std::ranges::any_of(report_.processes, [](const auto& entry) { return entry.second.is_lost; });
    const bool stands_still = report_.counts == earlier_counts_ && holders == 1;
    for (auto& entry : report_.processes) {
      RasProcess& process = entry.second;
      if (anyone_lost ? !process.is_lost : holders > 0 ? !holds_up(entry) : !process.is_behind) continue;
      process.about.charge = anyone_lost ? Charge::kLost : stands_still ? Charge::kStuck : Charge::kBehind;
      sink.add(std::move(process.about));
    }
  }

 private:
  enum class Section { kOther, kSummary, kGroups, kSilent, kCounts };

  bool read_heading(std::string_view body) {
    if (body == "Job summary") {
      enter(Section::kSummary);
      earlier_counts_ = std::exchange(report_, {}).counts;
      group_.reset();
    } else if (body.starts_with("Communicators...")) {
      enter(Section::kGroups);
    } else if (body.starts_with('#') && contains_any(body, {") MISMATCH", ") INCOMPLETE", ") ERROR"})) {
      enter(Section::kOther);
      group_ = rank_after(body, "#");
      add_to_counts(after(body, "("));
    } else if (contains_any(body, {"Missing communicator data from", "considered dead (unreachable"})) {
      enter(Section::kSilent);
    } else if (body.starts_with("Communicator ranks have different")) {
      enter(contains(body, "operation counts") ? Section::kCounts : Section::kOther);
    } else {
      return false;
    }
    return true;
  }

  bool read_table_row(std::string_view body) {
    const std::vector<std::string_view> cells = split_words(body);
    const std::optional<int> first = cells.empty() ? std::nullopt : to_int(cells[0]);
    if (first && section_ == Section::kSummary && cells.size() == 5) {
      report_.devices = to_int(cells[4]);
      return true;
    }
    if (!first || section_ != Section::kGroups || cells.size() < 8) return false;
    if (report_.ranks_by_group.size() < kMostListed) report_.ranks_by_group[*first] = to_int(cells[4]).value_or(0);
    return true;
  }

  // A count that several ranks share has a line of its own, and they follow if they are few.
  bool read_counts(std::string_view body) {
    if (section_ != Section::kCounts || !contains_any(body, {"launched up to operation", "not launched any"}))
      return false;
    count_ = number_after(body, "up to operation").value_or(0);
    lowest_ = std::min(lowest_.value_or(count_), count_);
    highest_ = std::max(highest_, count_);
    add_to_counts(body);
    return !body.starts_with("Rank ");
  }

  bool read_process(const LogLine& line, std::string_view body) {
    const std::optional<int> pid = pid_after(body, body.starts_with("Process ") ? "Process " : "by process ");
    const std::string_view host = before(after(body, " on node "), " ");
    if (!pid || host.empty()) return false;
    const bool is_wanted = section_ == Section::kSilent || section_ == Section::kCounts;
    if (!is_wanted || report_.processes.size() >= kMostListed || listed_.size() >= kMostListed) return true;

    const std::optional<int> device = ras_device(body);
    RasProcess& process = report_.processes[fmt::format("{} {} {}", host, *pid, device.value_or(-1))];
    if (process.about.subjects.empty()) {
      process.about = stated_by<Accusation>(line);
      process.about.phase = Phase::kExecution;
      process.about.subjects = {{.host = std::string(host), .device = device}};
    }
    if (body.starts_with("Rank ") && group_holds_whole_job())
      process.about.subjects[0].global_rank = rank_after(body, "Rank ");
    process.is_lost |= section_ == Section::kSilent;
    if (section_ == Section::kCounts) listed_.push_back({&process, count_, quote_of(line)});
    return true;
  }

  [[nodiscard]] bool group_holds_whole_job() const {
    const auto ranks = report_.ranks_by_group.find(group_.value_or(-1));
    return ranks != report_.ranks_by_group.end() && ranks->second == report_.devices;
  }

  void add_to_counts(std::string_view text) {
    report_.counts = report_.counts * 31 + std::hash<std::string_view>()(text);
  }

  void enter(Section section) {
    end_counts();
    section_ = section;
  }

  void end_counts() {
    for (Listed& one : std::exchange(listed_, {})) {
      const bool is_last = one.count == lowest_ && one.count < highest_;
      if (is_last && !one.process->is_lost) one.process->about.quote = std::move(one.quote);
      one.process->is_behind |= is_last;
      one.process->is_ahead |= one.count > lowest_;
    }
    lowest_.reset();
    highest_ = 0;
  }

  struct Listed {
    RasProcess* process = nullptr;
    std::int64_t count = 0;
    Quote quote;
  };

  static constexpr int kLongestGap = 16;  // lines of headings and rules between two that say something
  static constexpr std::size_t kMostListed = 100'000;

  RasReport report_;
  std::optional<std::size_t> earlier_counts_;
  Section section_ = Section::kOther;
  std::optional<int> group_;
  std::vector<Listed> listed_;
  std::int64_t count_ = 0;
  std::optional<std::int64_t> lowest_;
  std::int64_t highest_ = 0;
  int lines_since_understood_ = kLongestGap;
};

}  // namespace

DialectKind nccl_ras() {
  return {.sources = {Source::kService},
          .keywords = {"Job summary", "Communicators... ", ") MISMATCH", ") INCOMPLETE",
                       "Communicator ranks have different", "Missing communicator data from",
                       "considered dead (unreachable"},
          .make = make_dialect<NcclRas>};
}

}  // namespace faultline
