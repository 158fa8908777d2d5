#include "read/jobs/log_reader.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "base/strings.h"
#include "base/time.h"
#include "base/unicode.h"
#include "knowledge/secrets/mask.h"
#include "model/attribute_keys.h"
#include "read/bytes/encoding.h"
#include "read/jobs/cann_blocks.h"
#include "read/jobs/exits.h"
#include "read/jobs/fields.h"
#include "read/jobs/line_events.h"
#include "read/jobs/path_hints.h"
#include "read/jobs/searched_block.h"
#include "read/lines/in_order.h"
#include "read/lines/line_scanner.h"
#include "read/lines/prefix_hosts.h"
#include "read/lines/source_kind.h"

namespace faultline {
namespace {

constexpr std::size_t kNeighbours = 2;
constexpr std::size_t kNeighbourBytes = 240;
// How much of a file's start and end is searched for its first and last time.
constexpr std::size_t kEdgeBytes = 4096;
// How a job ended is in the last lines of its console log, so those are read whether or not they hold a keyword.
constexpr std::size_t kLastLines = 40;
constexpr std::size_t kLastLinesShare = 8;  // they are at most an eighth of a block
constexpr std::size_t kLinesOfTail = 5;
constexpr std::int64_t kRememberedLines = 256;

// The lines are masked as one text, since what shows a secret to be one may stand on another line.
void add_neighbours(Quote& quote, const Candidate& candidate, std::size_t above, std::size_t below) {
  constexpr std::size_t kLongestCommand = 8;
  std::string text;
  const std::vector<std::string_view> earlier = candidate.lines_before(above + kLongestCommand);
  for (const std::string_view line : earlier) text.append(to_utf8(line)).append(1, '\n');
  const std::string own = to_utf8(candidate.text);
  text += own;
  for (const std::string_view line : candidate.lines_after(below + 1)) text.append(1, '\n').append(to_utf8(line));
  const std::optional<std::string> safe = masked(text);
  const std::vector<std::string_view> lines = split(safe ? *safe : text, '\n');
  const std::size_t at = earlier.size();
  for (std::size_t i = at - std::min(at, above); i < std::min(lines.size(), at + below + 1); ++i) {
    if (i != at) (i < at ? quote.before : quote.after).emplace_back(shorten(lines[i], kNeighbourBytes));
  }
  if (safe && lines[at] != without_secrets(own)) quote.text = shorten(trim(lines[at]), kNeighbourBytes);
}

std::string surroundings(const Candidate& candidate, std::size_t lines) {
  std::string text;
  for (const std::string_view line : candidate.lines_before(lines)) text.append(line).append(1, '\n');
  text += candidate.text;
  for (const std::string_view line : candidate.lines_after(lines)) text.append(1, '\n').append(line);
  return text;
}

// Of a line that stands above `below` in its block.
std::int64_t number_of(std::string_view line, const Candidate& below) {
  return below.number - std::count(line.begin(), below.text.begin(), '\n');
}

// Where the last lines of `block` start.
std::size_t start_of_last_lines(std::string_view block, std::size_t most_bytes) {
  const Candidate end{.text = block.substr(block.size()), .block = block};
  std::size_t start = block.size();
  for (const std::string_view line : end.lines_before(kLastLines)) {
    start = line.data() - block.data();
    if (block.size() - start <= most_bytes) break;
  }
  return start;
}

class LogReader {
 public:
  LogReader(const Document& document, const KeywordIndex& index)
      : index_(index),
        path_(document.path),
        hints_(hints_from(document.path)),
        extra_(index.knowledge().extra_log(document.path)),
        source_(extra_ != nullptr ? extra_->source : source_of(document.path, document.head)),
        sink_(document.path),
        dialects_(index.dialects().size()) {}

  [[nodiscard]] Source source() const { return source_; }

  // `last_bytes` is 0 for any block but the last.
  void read_block(const SearchedBlock& searched, std::size_t last_bytes) {
    const std::string_view block = searched.text();
    if (scanner_.line_number() == 1) note_first_time(block.substr(0, kEdgeBytes));
    keywords_ = searched.keywords();
    const std::size_t last_lines =
        last_bytes > 0 && source_ == Source::kService ? start_of_last_lines(block, last_bytes) : block.size();
    const auto visit_line = [&](const Candidate& candidate) {
      return visit(candidate, candidate.text.data() >= block.data() + last_lines);
    };
    scanner_.scan(block, searched.hits(), searched.newlines(), visit_line, last_lines);
    if (last_line_ && last_candidate_) add_neighbours(last_line_->quote, *last_candidate_, kLinesOfTail, 0);
    last_candidate_.reset();
    tail_ = block.substr(block.size() - std::min(block.size(), kEdgeBytes));
  }

  Digest finish() && {
    for (const std::unique_ptr<Dialect>& dialect : dialects_) {
      if (dialect) dialect->finish(sink_);
    }
    note_last_time();
    if (last_line_) sink_.unbounded().tails.push_back(*std::move(last_line_));
    Digest digest = std::move(sink_).finish();
    apply_hints(digest);
    if (ranks_refused_ > 0) {
      digest.coverage.skipped.push_back(
          {path_, say("{} lines give a rank of {} or more, which is past the limit; they were read as lines of no rank",
                      "有 {} 行的 rank 不小于 {}，超出上限；已按无 rank 的行读取", ranks_refused_, kMaxRanks)});
    }
    return digest;
  }

 private:
  struct Spot {
    std::int64_t line = 0;
    std::int64_t steps = 0;
  };

  [[nodiscard]] bool is_job_log() const { return source_ == Source::kCann || source_ == Source::kService; }

  LogLine take_line(std::string_view& text, std::int64_t number) {
    LogLine line = take_record(text);
    line.number = number;
    if (extra_ != nullptr && !extra_->time_format.empty()) line.time = find_time(line.text, extra_->time_format);
    if (source_ == Source::kManagement) line.who.host.clear();  // the switch's or BMC's own name
    if (!line.who.host.empty()) prefix_hosts_.note(line);
    if (line.header != Header::kCann) return line;
    if (!first_cann_pid_) first_cann_pid_ = line.who.pid;
    if (!is_job_log()) {
      line.who.pid.reset();  // of a program on the device
    } else if (hints_.cann_pid && (hints_.written_on_device || line.who.pid == first_cann_pid_)) {
      line.who.pid = hints_.cann_pid;
    }
    return line;
  }

  void note_first_time(std::string_view start) {
    if (!is_job_log()) return;
    std::int64_t number = 0;
    for (std::string_view text : split(source_ == Source::kService ? start.substr(0, 1024) : "", '\n'))
      sink_.note_opening(take_record(text));
    for (std::string_view text : split(start, '\n')) {
      const LogLine line = take_line(text, ++number);
      if (number == 1) sink_.add_attribute(line, attribute::kJobId, hints_.job_id);
      if (line.time && line.header != Header::kKernel) return sink_.add(life_of(line, line.who, Change::kActive));
    }
  }

  void note_last_time() {
    if (!is_job_log()) return;
    std::vector<std::string_view> lines = split(tail_, '\n');
    // The first may be the end of a line whose start is not in the tail.
    const std::size_t first = tail_.size() == kEdgeBytes ? 1 : 0;
    for (std::size_t i = lines.size(); i-- > first;) {
      const LogLine line =
          take_line(lines[i], scanner_.line_number() - static_cast<std::int64_t>(lines.size() - 1 - i));
      if (line.time && line.header != Header::kKernel) return sink_.add(life_of(line, line.who, Change::kActive));
    }
  }

  // How long a job had been silent when it was stopped shows whether it hung.
  void note_time_before_stop(const Candidate& stop) {
    constexpr std::size_t kLinesSearched = 30;
    const bool repeats = last_stop_ > 0 && stop.number - last_stop_ <= std::int64_t{kLinesSearched};
    last_stop_ = stop.number;
    if (repeats) return;
    std::vector<std::string_view> lines = stop.lines_before(kLinesSearched);
    for (std::size_t i = lines.size(); i-- > 0;) {
      if (contains_any(lines[i], {"slurmstepd", "srun:", "] error: ", "/elastic/"})) continue;
      const LogLine line = take_line(lines[i], number_of(lines[i], stop));
      if (line.time && line.header != Header::kKernel) return sink_.add(life_of(line, line.who, Change::kActive));
      if (contains(line.body, "%|")) return;  // it worked on, and no stamp says for how long
    }
  }

  [[nodiscard]] bool is_recent(const std::optional<Spot>& spot, const LogLine& line) const {
    constexpr std::int64_t kLongestAftermath = 500;
    return spot && spot->steps == sink_.steps() && line.number - spot->line <= kLongestAftermath;
  }

  // Dialects add the life that a line tells of last.
  void note_lives(const LogLine& line, const Candidate& candidate) {
    const std::vector<Life>& lives = sink_.unbounded().lives;
    if (std::exchange(lives_seen_, lives.size()) == lives.size() || lives.empty()) return;
    const Life& life = lives.back();
    has_launcher_ |=
        !line.is_own_end && (life.launcher || life.change == Change::kExited || life.change == Change::kToldToStop);
    const Spot here{line.number, sink_.steps()};
    const bool is_stop = life.change == Change::kToldToStop && life.launcher;
    if (life.change == Change::kExited && !line.follows_exit) look_above(candidate);
    if (life.change == Change::kExited || is_stop) failure_ = exit_ = here;
    if (life.change == Change::kStarted) failure_ = exit_ = std::nullopt;
    if (life.change == Change::kFinished) finish_ = here;
    if (is_stop) note_time_before_stop(candidate);
  }

  // A program says why in words of its own and exits, and its launcher may then print thousands of lines. So the lines
  // above the first exit are last lines too.
  void look_above(const Candidate& exit) {
    constexpr int kMostLooks = 30;
    if (looks_above_++ >= kMostLooks) return;
    for (std::string_view text : exit.lines_before(kLastLines)) {
      const std::int64_t number = number_of(text, exit);
      if (number <= last_step_line_ || visited_[number % kRememberedLines] == number) continue;
      LogLine line = take_line(text, number);
      line.is_near_end = true;
      if (index_.knowledge().is_muted(line.text)) continue;
      for (Event& event : events_of(line, source_, {}, false, {}, index_.knowledge())) sink_.add(std::move(event));
    }
  }

  void note_event(const Event& event, const Candidate& candidate) {
    const Meaning* meaning = index_.knowledge().unfilled_meaning(event.rule, event.captures);
    const bool ends_process = meaning == nullptr
                                  ? event.captures.contains(mark::kFatal)
                                  : meaning->role == Role::kCause && meaning->severity == Severity::kFatal;
    if (ends_process && !event.captures.contains(mark::kHandled)) failure_ = Spot{candidate.number, sink_.steps()};
    if (meaning != nullptr && meaning->category == Category::kScheduler) note_time_before_stop(candidate);
  }

  void note_last_line(const LogLine& line, const Candidate& candidate) {
    if (trim(line.body).empty() && (last_line_ || trim(line.text).empty())) return;
    last_line_ = stated_by<Tail>(line);
    last_line_->quote.time = latest_time_;
    last_candidate_ = candidate;
  }

  void mark_unhandled(const std::vector<std::int64_t>& lines) {
    constexpr std::ptrdiff_t kMostSearched = 1024;
    std::vector<Event>& events = sink_.unbounded().events;
    for (auto event = events.end() - std::min(std::ssize(events), kMostSearched); event != events.end(); ++event) {
      if (std::ranges::binary_search(lines, event->last ? event->last->line : event->quote.line))
        event->captures.erase(mark::kHandled);
    }
  }

  bool visit(const Candidate& candidate, bool is_near_end) {
    visited_[candidate.number % kRememberedLines] = candidate.number;
    const std::int64_t steps = sink_.steps();
    for (std::string_view rest = candidate.text; !rest.empty();) {
      LogLine line = take_line(rest, candidate.number);
      if (line.text.empty()) break;
      line.is_near_end = is_near_end;
      sink_.note_line(line);
      if (!index_.knowledge().is_muted(line.text)) read_line(line, candidate);
      if (line.time && line.header != Header::kKernel) latest_time_ = line.time;
      if (is_near_end) note_last_line(line, candidate);
    }
    if (sink_.steps() != steps) last_step_line_ = candidate.number;
    return sink_.wants_line(candidate.number + 1) || tracebacks_.wants_next_line() ||
           std::any_of(dialects_.begin(), dialects_.end(),
                       [](const auto& one) { return one && one->wants_next_line(); });
  }

  void wake_listeners(const LogLine& line, Source source, const Candidate& candidate) {
    const Keywords& keywords = index_.of(source);
    if (&keywords == keywords_ && line.text.size() == candidate.text.size())
      return keywords.wake(candidate.hits, woken_);
    keywords.literals().find(line.text, hits_);
    keywords.wake(hits_, woken_);
  }

  bool run_dialects(LogLine& line) {
    bool understood = false;
    auto woken = woken_.dialects.begin();
    for (std::size_t i = 0; i < dialects_.size(); ++i) {
      const bool has_keyword = woken != woken_.dialects.end() && *woken == i;
      const bool is_woken = has_keyword || (line.is_near_end && index_.dialects()[i].reads_last_lines);
      if (is_woken && !dialects_[i]) dialects_[i] = index_.dialects()[i].make();
      if (has_keyword) ++woken;
      if (is_woken || (dialects_[i] && dialects_[i]->wants_next_line())) understood |= dialects_[i]->read(line, sink_);
      line.is_known |= understood;
    }
    return understood;
  }

  void read_line(LogLine& line, const Candidate& candidate) {
    const Source source = !is_job_log() ? source_ : line.header == Header::kCann ? Source::kCann : Source::kService;
    TracebackPart part;
    if (source == Source::kService) {
      part = tracebacks_.read(line);
      if (part.kind == TracebackPart::Kind::kFrame) return;
      if (!part.led_here.empty()) mark_unhandled(part.led_here);
      cann_blocks_.attribute(line, candidate);
    }
    if (line.body.starts_with("[rank") && number_after(line.body, "[rank") >= kMaxRanks) ++ranks_refused_;
    wake_listeners(line, source, candidate);
    if (is_job_log() && (!woken_.rules.empty() || !woken_.dialects.empty() || !line.level.empty())) {
      const std::size_t advice = line.body.size() - without_fixed_advice(line.body).size();
      line.body.remove_suffix(advice);
      line.text.remove_suffix(advice);
    }
    line.is_known = part.kind == TracebackPart::Kind::kException;
    line.follows_failure = is_recent(failure_, line);
    line.follows_exit = is_recent(exit_, line);
    line.follows_finish = is_recent(finish_, line);
    const bool understood = run_dialects(line);
    if (line.who.rank && ranks_seen_.size() < 2) ranks_seen_.insert(*line.who.rank);
    note_lives(line, candidate);
    const auto around = [&candidate](std::size_t lines) { return surroundings(candidate, lines); };
    for (Event& event : events_of(line, source, part, understood, woken_.rules, index_.knowledge(), around)) {
      // People paste the kernel's lines among the job's.
      if (line.header == Header::kKernel && is_job_log()) event.source = Source::kHost;
      if (event.captures.contains(mark::kFatal)) tracebacks_.note_end(line);
      if (source == Source::kService) note_event(event, candidate);
      Event* first = sink_.add(std::move(event));
      if (first == nullptr) continue;
      for (auto& [name, value] : first->captures) mask_part_of(line.text, value);  // its quote may be only a part
      if (events_with_neighbours_++ < kMostWithNeighbours)
        add_neighbours(first->quote, candidate, kNeighbours, kNeighbours);
    }
  }

  // A file that is named after a rank but holds several, or their launcher, is named after its node's rank.
  void apply_hints(Digest& digest) const {
    const bool names_writer = !has_launcher_ && ranks_seen_.size() < 2;
    const bool lines_tell =
        ranks_seen_.size() == 1 && (hints_.who.rank || hints_.who.local_rank || hints_.number == *ranks_seen_.begin());
    const std::optional<int> rank = lines_tell ? *ranks_seen_.begin() : hints_.who.rank;
    for_each_fact_list([&](const char* /*name*/, auto list) {
      for (auto& fact : digest.*list) {
        Who& who = fact.who;
        who.attempt = hints_.who.attempt;
        if (!who.host.empty() && prefix_hosts_.is_doubtful(who.host, fact.quote.text)) who.host.clear();
        if (!names_writer) continue;
        if (!who.rank) who.rank = rank;
        if (!who.local_rank) who.local_rank = hints_.who.local_rank;
        if (!who.device) who.device = hints_.who.device;
        if (!who.pid && source_ == Source::kCann) who.pid = hints_.cann_pid;
      }
    });
  }

  static constexpr int kMostWithNeighbours = 200;

  const KeywordIndex& index_;
  std::string path_;
  PathHints hints_;
  const ExtraLog* extra_;
  Source source_;
  LineScanner scanner_;
  FactSink sink_;
  Tracebacks tracebacks_;
  CannBlocks cann_blocks_;
  PrefixHosts prefix_hosts_;
  std::vector<std::unique_ptr<Dialect>> dialects_;
  const Keywords* keywords_ = nullptr;
  std::vector<Hit> hits_;
  Listeners woken_;
  std::optional<int> first_cann_pid_;
  std::set<int> ranks_seen_;
  std::string tail_;
  std::optional<Tail> last_line_;
  std::optional<Candidate> last_candidate_;  // of last_line_, while its block is being read
  std::optional<Time> latest_time_;
  std::int64_t last_stop_ = 0;
  std::optional<Spot> failure_;
  std::optional<Spot> exit_;
  std::optional<Spot> finish_;
  std::size_t lives_seen_ = 0;
  std::array<std::int64_t, kRememberedLines> visited_{};
  std::int64_t last_step_line_ = 0;
  int looks_above_ = 0;
  bool has_launcher_ = false;
  int events_with_neighbours_ = 0;
  std::int64_t ranks_refused_ = 0;
};

}  // namespace

Digest read_log(Document& document, const KeywordIndex& index, LogOptions options) {
  LogReader reader(document, index);
  const std::size_t slots = options.threads > 1 ? 2 * options.threads : 1;
  const std::size_t last_bytes = reader.source() == Source::kService ? options.block_bytes / kLastLinesShare : 0;
  LineBlocks blocks(*document.bytes, options.block_bytes, slots, last_bytes);
  std::vector<std::size_t> last_bytes_of(slots);
  std::vector<std::string_view> raw(slots);
  std::vector<SearchedBlock> searched(slots, SearchedBlock(index, reader.source(), BlockCleaner(document.head)));
  run_in_order({.slots = slots,
                .take =
                    [&](std::size_t slot) {
                      raw[slot] = blocks.next().value_or("");
                      last_bytes_of[slot] = blocks.has_ended() ? last_bytes : 0;
                      return !raw[slot].empty();
                    },
                .work = [&](std::size_t slot) { searched[slot].search(raw[slot]); },
                .finish = [&](std::size_t slot) { reader.read_block(searched[slot], last_bytes_of[slot]); }},
               options.threads);
  Digest digest = std::move(reader).finish();
  if (blocks.cut_lines() > 0) {
    digest.coverage.skipped.push_back(
        {document.path,
         say("{} lines of over {} KiB were read in pieces, so a message across a cut may have been missed",
             "有 {} 行超过 {} KiB，只能分段读取，跨越分段处的消息可能被漏掉", blocks.cut_lines(),
             options.block_bytes / 1024)});
  }
  return digest;
}

}  // namespace faultline
