#include "read/own/events_format.h"

#include <algorithm>
#include <csignal>
#include <map>
#include <utility>

#include "base/strings.h"
#include "base/unicode.h"
#include "live/detector/event.h"
#include "read/bytes/kept_json.h"

namespace faultline {
namespace {

using detector::State;

constexpr std::size_t kLargestFile = std::size_t{64} << 20U;
constexpr std::size_t kLongestQuote = 1200;
constexpr std::size_t kMostRemarks = 100;
constexpr std::string_view kAnySchema = "faultline.event/";

struct Line {
  Quote quote;
  State state = State::kStarted;
  std::string node;
  std::vector<int> ranks;
  bool is_own = false;  // about the node that wrote it
  Json json;
  bool stands = true;
};

std::optional<int> bounded(const Json& json, std::int64_t low, std::int64_t high) {
  const std::optional<std::int64_t> value = integer_in(json);
  return value && *value >= low && *value <= high ? std::optional(static_cast<int>(*value)) : std::nullopt;
}

std::vector<int> ranks_of(const Json& list) {
  std::vector<int> ranks;
  for (const Json& item : list.items()) {
    if (const auto rank = bounded(item, 0, kMaxRanks - 1)) ranks.push_back(*rank);
  }
  return ranks;
}

// On the writer's wall clock, as its logs have it.
std::optional<Time> local_time(const Json& json) {
  const std::optional<Time> time = moment_in(json["time"]);
  if (!time) return std::nullopt;
  return *time + bounded(json["utc_offset"], -kDay / kSecond, kDay / kSecond).value_or(0) * kSecond;
}

std::optional<Line> parse_line(std::string_view text, Quote quote) {
  Result<Json> json = parse_json(text);
  if (!json || (*json)["schema"].string() != detector::kEventSchema) return std::nullopt;
  const std::optional<State> state = from_name<State>((*json)["state"].string());
  if (!state) return std::nullopt;
  quote.time = local_time(*json);
  quote.text = shorten(text, kLongestQuote);
  Line line{std::move(quote), *state, std::string((*json)["node"].string()), ranks_of((*json)["ranks"])};
  line.is_own = line.node == (*json)["observer"].string();
  line.json = std::move(*json);
  return line;
}

bool is_about_a_node(State state) { return state == State::kLost || state == State::kConfirmed; }
bool is_cut_off(State state) { return state == State::kIsolated || state == State::kPartitioned; }

// One run of a job, as one node saw it.
class NodeRun {
 public:
  [[nodiscard]] std::size_t size() const { return lines_.size(); }
  [[nodiscard]] bool is_ended_by(const Line& line) const {
    if (lines_.empty()) return false;
    const Json& first = lines_.front().json;
    return line.state == State::kStarted || line.json["job"].string() != first["job"].string() ||
           integer_in(line.json["attempt"]) != integer_in(first["attempt"]);
  }

  void add(Line line) {
    if (line.state == State::kStarted) return;
    std::vector<std::size_t>& open = open_by_node_[line.node];
    std::erase_if(open,
                  [&](std::size_t earlier) { return !(lines_[earlier].stands = !withdraws(line, lines_[earlier])); });
    const bool is_withdrawal = line.state == State::kResumed || line.state == State::kReturned;
    if (!is_withdrawal && open.size() < kMostRemarks) open.push_back(lines_.size());
    lines_.push_back(std::move(line));
  }

  void add_facts(Digest& digest) const {
    // A node that is itself cut off takes all the others for lost.
    const bool cut_off =
        std::ranges::any_of(lines_, [](const Line& line) { return line.stands && is_cut_off(line.state); });
    std::vector<const Line*> verdicts;
    std::size_t remarks = 0;
    for (const Line& line : lines_) {
      if (line.stands && (is_fatal(line.state) || line.state == State::kLost || line.state == State::kAbsent)) {
        if (!cut_off || line.state != State::kLost) verdicts.push_back(&line);
      } else if (line.stands && is_cut_off(line.state) && line.json["peer"].is_null()) {
        add_cut_off(line, digest);
      } else if (is_worth_a_remark(line) && remarks++ < kMostRemarks) {
        digest.events.push_back(remark(line));
      }
    }
    if (!verdicts.empty()) add_verdicts(verdicts, digest);
  }

 private:
  static bool withdraws(const Line& later, const Line& earlier) {
    if (later.state == State::kResumed) {
      return later.ranks == earlier.ranks && earlier.state < State::kResumed && earlier.state != State::kCrashed;
    }
    if (later.state == State::kReturned) return is_about_a_node(earlier.state) || is_cut_off(earlier.state);
    return (later.state == State::kUnmonitored || later.state == State::kConfirmed) && is_about_a_node(earlier.state);
  }

  // Each is kept from one file alone, or a large job would have it thousands of times.
  static bool is_worth_a_remark(const Line& line) {
    if (line.state == State::kResumed || line.state == State::kReturned || line.state == State::kLost) return false;
    const bool subject_cannot_tell = line.node.empty() || is_about_a_node(line.state) ||
                                     line.state == State::kUnmonitored || line.state == State::kFlapping;
    return subject_cannot_tell ? std::ranges::count(ranks_of(line.json["observer_ranks"]), 0) > 0 : line.is_own;
  }

  static Event remark(const Line& line) {
    Event event{.quote = line.quote, .rule = "live.passing", .captures = {{"state", std::string(name_of(line.state))}}};
    if (line.is_own && !line.ranks.empty()) event.who.rank = line.ranks.front();
    if (line.stands && line.state == State::kSlow) event.rule = "live.slow";
    return event;
  }

  static void add_cut_off(const Line& line, Digest& digest) {
    for (const int rank : ranks_of(line.json["observer_ranks"])) {
      Event& event = digest.events.emplace_back(remark(line));
      event.who.rank = rank;
      event.rule = "live.cut-off";
    }
  }

  static std::vector<Peer> subjects_of(const Line& line) {
    std::vector<Peer> peers;
    for (const int rank : line.ranks) peers.push_back({.global_rank = rank, .host = line.node});
    return peers;
  }

  static void add_own_crash(const Line& line, Digest& digest) {
    for (const int rank : line.ranks) {
      Life life{.who = {.rank = rank},
                .quote = line.quote,
                .change = Change::kExited,
                .signal = bounded(line.json["signal"], 1, 255)};
      if (!life.signal) life.status = bounded(line.json["status"], 1, 255).value_or(1);
      digest.lives.push_back(std::move(life));
    }
  }

  // What the ranks that are left, `others`, have to say of a verdict.
  static void add_testimony(const Line& line, int witness, const std::vector<int>& others, Digest& digest) {
    const bool stands_still = line.state == State::kHung || line.state == State::kStopped;
    digest.accusations.push_back({.who = {.rank = witness},
                                  .quote = line.quote,
                                  .charge = stands_still ? Charge::kStuck : Charge::kLost,
                                  .subjects = subjects_of(line)});
    for (const int rank : others) {
      digest.waits.push_back(
          {.who = {.rank = rank},
           .quote = line.quote,
           .phase = Phase::kExecution,
           .end = stands_still || line.state == State::kExited ? WaitEnd::kStillWaiting : WaitEnd::kPeerGone,
           .operation = std::string(line.json["operation"].string()),
           .peers = subjects_of(line)});
    }
  }

  static void add_verdicts(const std::vector<const Line*>& verdicts, Digest& digest) {
    const Line& first = *verdicts.front();
    std::vector<int> others = ranks_of(verdicts.back()->json["observer_ranks"]);
    if (others.empty()) return;
    const int witness = others.front();
    for (const int rank : others) {
      digest.members.push_back({.who = {.rank = rank},
                                .quote = first.quote,
                                .group = std::string(kWholeJob),
                                .rank = rank,
                                .size = bounded(first.json["size"], rank + 1, kMaxRanks)});
    }
    for (const Line* line : verdicts)
      std::erase_if(others, [&](int rank) { return std::ranges::count(line->ranks, rank) > 0; });

    Accusation mismatch{.who = {.rank = witness},
                        .charge = Charge::kDifferent,
                        .phase = Phase::kExecution,
                        .field = "collective",
                        .category = Category::kCollectiveMismatch};
    for (const Line* line : verdicts) {
      const int signal = bounded(line->json["signal"], 1, 255).value_or(0);
      if (line->state == State::kCrashed && line->is_own) add_own_crash(*line, digest);
      if (line->ranks.empty() || line->state == State::kAbsent) {
        Event event = remark(*line);
        if (line->state != State::kAbsent) event.rule = "live.standstill";
        if (witness == 0 || line->state != State::kAbsent) digest.events.push_back(std::move(event));
      } else if (line->state == State::kMismatch) {
        mismatch.quote = line->quote;
        const std::string_view usual = line->json["operation"].string();
        mismatch.theirs = usual.empty() ? "out-of-order" : "≠ " + std::string(usual);
        for (Peer& peer : subjects_of(*line)) mismatch.subjects.push_back(std::move(peer));
      } else if (line->state != State::kCrashed || (signal != 0 && signal != SIGABRT)) {
        // Without progress reports, the first victim to time out is also told as a crash. The logs know better.
        add_testimony(*line, witness, others, digest);
      }
    }
    if (!mismatch.subjects.empty()) digest.accusations.push_back(std::move(mismatch));
  }

  std::vector<Line> lines_;
  std::map<std::string, std::vector<std::size_t>> open_by_node_;
};

bool recognises(const Document& document) {
  return trim(document.head).starts_with('{') && contains(document.head, "\"observer\"") &&
         contains(document.head, kAnySchema);
}

Result<void> read(Document& document, Digest& digest) {
  const Result<std::string> text = read_json_text(document, kLargestFile);
  if (!text) return fail(text.error());
  NodeRun run;
  std::size_t earlier = 0;
  std::vector<int> unread;
  int number = 0;
  for (const std::string_view raw : split(*text, '\n')) {
    ++number;
    if (trim(raw).empty()) continue;
    std::optional<Line> line = parse_line(trim(raw), {.file = document.path, .line = number});
    if (!line) {
      unread.push_back(number);
      continue;
    }
    if (run.is_ended_by(*line)) earlier += std::exchange(run, {}).size();
    run.add(std::move(*line));
  }
  run.add_facts(digest);
  if (earlier > 0) {
    digest.coverage.skipped.push_back(
        {document.path, say("its events of earlier runs ({}); only the last run's are judged",
                            "其中属于更早运行的事件（{} 条）；只分析最后一次运行", earlier)});
  }
  if (!unread.empty()) {
    digest.coverage.skipped.push_back(
        {document.path, say("lines {}, which are damaged or from a later version of faultline",
                            "第 {} 行：已损坏，或来自更新版本的 faultline", shorten(format_ranges(unread), 80))});
  }
  return {};
}

}  // namespace

FileFormat live_events_format() { return {"live detector's events", recognises, read}; }

}  // namespace faultline
