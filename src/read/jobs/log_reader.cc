#include "read/jobs/log_reader.h"

#include <algorithm>
#include <set>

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
#include "read/lines/source_kind.h"

namespace faultline {
namespace {

constexpr std::size_t kNeighbours = 2;
constexpr std::size_t kNeighbourBytes = 240;
// How much of a file's start and end is searched for its first and last time.
constexpr std::size_t kEdgeBytes = 4096;

std::vector<SharedString> kept(const std::vector<std::string_view>& lines) {
  std::vector<SharedString> copies;
  for (const std::string_view line : lines)
    copies.emplace_back(shorten(without_secrets(to_utf8(line)), kNeighbourBytes));
  return copies;
}

std::string surroundings(const Candidate& candidate, std::size_t lines) {
  std::string text;
  for (const std::string_view line : candidate.lines_before(lines)) text.append(line).append(1, '\n');
  text += candidate.text;
  for (const std::string_view line : candidate.lines_after(lines)) text.append(1, '\n').append(line);
  return text;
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

  void read_block(const SearchedBlock& searched) {
    const std::string_view block = searched.text();
    if (scanner_.line_number() == 1) note_first_time(block.substr(0, kEdgeBytes));
    keywords_ = searched.keywords();
    scanner_.scan(block, searched.hits(), searched.newlines(),
                  [this](const Candidate& candidate) { return visit(candidate); });
    tail_ = block.substr(block.size() - std::min(block.size(), kEdgeBytes));
  }

  Digest finish() && {
    for (const std::unique_ptr<Dialect>& dialect : dialects_) {
      if (dialect) dialect->finish(sink_);
    }
    note_last_time();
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
  [[nodiscard]] bool is_job_log() const { return source_ == Source::kCann || source_ == Source::kService; }

  LogLine take_line(std::string_view& text, std::int64_t number) {
    LogLine line = take_record(text);
    line.number = number;
    if (extra_ != nullptr && !extra_->time_format.empty()) line.time = find_time(line.text, extra_->time_format);
    if (source_ == Source::kManagement) line.who.host.clear();  // the switch's or BMC's own name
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

  bool visit(const Candidate& candidate) {
    for (std::string_view rest = candidate.text; !rest.empty();) {
      LogLine line = take_line(rest, candidate.number);
      if (line.text.empty()) break;
      if (!index_.knowledge().is_muted(line.text)) read_line(line, candidate);
    }
    return tracebacks_.wants_next_line() || std::any_of(dialects_.begin(), dialects_.end(),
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
      const bool is_woken = woken != woken_.dialects.end() && *woken == i;
      if (is_woken && !dialects_[i]) dialects_[i] = index_.dialects()[i].make();
      if (is_woken) ++woken;
      if (is_woken || (dialects_[i] && dialects_[i]->wants_next_line())) understood |= dialects_[i]->read(line, sink_);
    }
    return understood;
  }

  void read_line(LogLine& line, const Candidate& candidate) {
    const Source source = !is_job_log() ? source_ : line.header == Header::kCann ? Source::kCann : Source::kService;
    TracebackPart part;
    if (source == Source::kService) {
      part = tracebacks_.read(line);
      if (part.kind == TracebackPart::Kind::kFrame) return;
      cann_blocks_.attribute(line, candidate);
    }
    if (line.body.starts_with("[rank") && number_after(line.body, "[rank") >= kMaxRanks) ++ranks_refused_;
    if (line.who.rank && ranks_seen_.size() < 2) ranks_seen_.insert(*line.who.rank);
    wake_listeners(line, source, candidate);
    if (is_job_log() && (!woken_.rules.empty() || !woken_.dialects.empty() || !line.level.empty())) {
      const std::size_t advice = line.body.size() - without_fixed_advice(line.body).size();
      line.body.remove_suffix(advice);
      line.text.remove_suffix(advice);
    }
    const bool understood = run_dialects(line);
    const auto around = [&candidate](std::size_t lines) { return surroundings(candidate, lines); };
    for (Event& event : events_of(line, source, part, understood, woken_.rules, index_.knowledge(), around)) {
      // People paste the kernel's lines among the job's.
      if (line.header == Header::kKernel && is_job_log()) event.source = Source::kHost;
      Event* first = sink_.add(std::move(event));
      if (first == nullptr) continue;
      for (auto& [name, value] : first->captures) mask_part_of(line.text, value);  // its quote may be only a part
      if (events_with_neighbours_++ >= kMostWithNeighbours) continue;
      first->quote.before = kept(candidate.lines_before(kNeighbours));
      first->quote.after = kept(candidate.lines_after(kNeighbours));
    }
  }

  // A file that is named after a rank but holds several, or their launcher, is named after its node's rank.
  void apply_hints(Digest& digest) const {
    const bool has_launcher = std::any_of(digest.lives.begin(), digest.lives.end(), [](const Life& life) {
      return life.launcher || life.change == Change::kExited || life.change == Change::kToldToStop;
    });
    const bool names_writer = !has_launcher && ranks_seen_.size() < 2;
    const std::optional<int> rank =
        ranks_seen_.size() == 1 && (hints_.who.rank || hints_.who.local_rank) ? *ranks_seen_.begin() : hints_.who.rank;
    for_each_fact_list([&](const char* /*name*/, auto list) {
      for (auto& fact : digest.*list) {
        Who& who = fact.who;
        who.attempt = hints_.who.attempt;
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
  std::vector<std::unique_ptr<Dialect>> dialects_;
  const Keywords* keywords_ = nullptr;
  std::vector<Hit> hits_;
  Listeners woken_;
  std::optional<int> first_cann_pid_;
  std::set<int> ranks_seen_;
  std::string tail_;
  int events_with_neighbours_ = 0;
  std::int64_t ranks_refused_ = 0;
};

}  // namespace

Digest read_log(Document& document, const KeywordIndex& index, LogOptions options) {
  LogReader reader(document, index);
  const std::size_t slots = options.threads > 1 ? 2 * options.threads : 1;
  LineBlocks blocks(*document.bytes, options.block_bytes, slots);
  std::vector<std::string_view> raw(slots);
  std::vector<SearchedBlock> searched(slots, SearchedBlock(index, reader.source(), BlockCleaner(document.head)));
  run_in_order({.slots = slots,
                .take = [&](std::size_t slot) { return !(raw[slot] = blocks.next().value_or("")).empty(); },
                .work = [&](std::size_t slot) { searched[slot].search(raw[slot]); },
                .finish = [&](std::size_t slot) { reader.read_block(searched[slot]); }},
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
