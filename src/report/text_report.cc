#include "report/text_report.h"

#include <algorithm>
#include <map>

#include "base/sequences.h"
#include "base/strings.h"
#include "base/unicode.h"
#include "report/phrases.h"
#include "report/sparkline.h"

namespace faultline {
namespace {

// The JSON report has everything; past these numbers the text gives a count.
constexpr std::size_t kMostQuotes = 8;
constexpr std::size_t kMostFindings = 10;
constexpr std::size_t kMostJobs = 12;
constexpr std::size_t kMostSkipReasons = 10;
constexpr std::size_t kMostFilesPerReason = 3;
constexpr std::size_t kQuoteBytes = 400;
constexpr std::size_t kBriefBytes = 240;

constexpr const char* kPlain = "";
constexpr const char* kBold = "1";
constexpr const char* kFaint = "2";

const char* colour_of(Outcome outcome) {
  if (outcome == Outcome::kFailed) return "1;31";
  return outcome == Outcome::kHealthy ? "1;32" : "1;33";
}

class Page {
 public:
  explicit Page(const TextStyle& style) : style_(style) {}

  std::string render(const Report& report) && {
    answer(report.verdict);
    if (!report.verdict.chain.empty()) heading({"From cause to symptom", "从根因到现象"});
    chain(report.verdict.chain, 2);
    evidence(report.verdict);
    further_steps(report.verdict);
    for (const Section& section : report.sections) {
      if (!section.lines.empty()) heading(section.title);
      for (const Text& text : section.lines) line(2, text);
    }
    findings(report);
    jobs(report.jobs);
    coverage(report);
    return std::move(out_);
  }

 private:
  [[nodiscard]] std::string paint(const std::string& text, const char* colour) const {
    return style_.colour && *colour != 0 ? fmt::format("\x1b[{}m{}\x1b[0m", colour, text) : text;
  }

  void line(std::size_t indent, const Text& text, const char* colour = kPlain) {
    out_.append(indent, ' ').append(paint(printable(text.in(style_.language)), colour)).append(1, '\n');
  }

  void heading(const Text& title) {
    out_ += '\n';
    line(0, title, kBold);
  }

  void and_more(std::size_t indent, std::size_t all, std::size_t shown) {
    if (all <= shown) return;
    line(indent, say("and {} more; --format json has them all", "另有 {} 项，完整内容见 --format json", all - shown),
         kFaint);
  }

  void answer(const Verdict& verdict) {
    const std::size_t width = std::max<std::size_t>(display_width(label(verdict.outcome).in(style_.language)), 6) + 2;
    const auto row = [&](const Text& name, const Text& text, const char* colour) {
      out_ += paint(pad(name.in(style_.language), width), colour);
      line(0, text.empty() ? verbatim("-") : text);
    };
    Text why = verdict.why;
    if (verdict.category)
      why = why.empty() ? label(*verdict.category) : say("[{}] {}", "[{}] {}", label(*verdict.category), why);
    row(label(verdict.outcome), verdict.summary, colour_of(verdict.outcome));
    row({"Who", "对象"}, who_of(verdict), kBold);
    row({"Why", "原因"}, why, kBold);
    row({"Sure", "把握"}, how_sure(verdict), kBold);
    row({"Do", "处理"}, first_step(verdict), kBold);
  }

  void chain(const std::vector<ChainStep>& steps, std::size_t indent) {
    for (const ChainStep& step : steps) {
      const std::string when = step.time ? format_time(*step.time) + "  " : "";
      line(indent, say("{}{}{}", "{}{}{}", &step == steps.data() ? "   " : "-> ", when, step.summary));
    }
  }

  void quote(const Quote& quoted, std::size_t indent) {
    line(indent, verbatim(quoted.line > 0 ? fmt::format("{}:{}", quoted.file, quoted.line) : quoted.file.str()),
         kFaint);
    line(indent + 2, verbatim(shorten(quoted.text, kQuoteBytes)));
  }

  void evidence(const Verdict& verdict) {
    if (verdict.evidence.empty()) return;
    heading({"Evidence", "证据"});
    for (std::size_t i = 0; i < std::min(verdict.evidence.size(), kMostQuotes); ++i) quote(verdict.evidence[i], 2);
    and_more(2, std::min(verdict.evidence.size(), kMostVerdictEvidence), kMostQuotes);
  }

  void further_steps(const Verdict& verdict) {
    if (verdict.advice.size() < 2) return;
    heading({"Then", "后续步骤"});
    for (std::size_t i = 1; i < verdict.advice.size(); ++i) line(2, verbatim("- ") + verdict.advice[i]);
  }

  void chart(const Chart& drawn) {
    std::vector<double> all = drawn.values;
    all.insert(all.end(), drawn.peers.begin(), drawn.peers.end());
    if (drawn.values.empty()) return;
    const auto [low, high] = std::minmax_element(all.begin(), all.end());
    const auto draw = [&, low = *low, high = *high](const std::vector<double>& values, const Text& name) {
      const auto [least, most] = std::minmax_element(values.begin(), values.end());
      line(4, say("{}  {}: {:.4g} to {:.4g} {}", "{}  {}：{:.4g} 至 {:.4g} {}", sparkline(values, low, high), name,
                  *least, *most, drawn.unit));
    };
    draw(drawn.values, drawn.title);
    if (!drawn.peers.empty()) draw(drawn.peers, {"median of peers", "同类中位数"});
  }

  void finding(const Finding& found, const Verdict& verdict) {
    Text title = say("[{}] {}", "[{}] {}", kind_of(found), found.summary);
    if (found.count > 1) title += say(" ({} times)", "（{} 次）", found.count);
    line(2, title);
    line(4, found.where.empty() ? verbatim(found.id) : say("{}; {}", "{}；{}", describe(found.where), found.id),
         kFaint);
    for (const Chart& drawn : found.charts) chart(drawn);

    if (found.chain.size() > 1) chain(found.chain, 4);
    if (!found.evidence.empty() && !is_among(found.evidence.front(), verdict.evidence))
      quote(found.evidence.front(), 4);
    if (!found.advice.empty() && !is_among(found.advice.front(), verdict.advice)) {
      line(4, say("do: {}", "处理：{}", found.advice.front()));
    }
  }

  // What the verdict has already told, what followed from it and what is harmless take one line each.
  void findings(const Report& report) {
    const Verdict& verdict = report.verdict;
    std::vector<const Finding*> in_full;
    std::vector<const Finding*> in_brief;
    for (const Finding& found : report.findings) {
      const bool repeats = std::any_of(in_brief.begin(), in_brief.end(),
                                       [&](const Finding* other) { return other->summary == found.summary; });
      if (found.role == Role::kCause && !found.cleared) {
        if (!is_told_by(verdict, found)) in_full.push_back(&found);
      } else if (!repeats && in_brief.size() < kMostFindings) {
        in_brief.push_back(&found);
      }
    }
    if (!in_full.empty()) heading({"Findings", "发现"});
    for (std::size_t i = 0; i < std::min(in_full.size(), kMostFindings); ++i) finding(*in_full[i], verdict);
    and_more(2, in_full.size(), kMostFindings);
    if (!in_brief.empty()) heading({"Also seen", "其他现象"});
    for (const Finding* found : in_brief) {
      const Text where = found->where.empty() ? Text{} : say(": {}", "：{}", describe(found->where));
      const Text summary{shorten(found->summary.en, kBriefBytes), shorten(found->summary.zh, kBriefBytes)};
      line(2, say("[{}] {}{}", "[{}] {}{}", kind_of(*found), summary, where), kFaint);
    }
    if (in_brief.size() == kMostFindings) line(2, {"--format json has them all", "完整内容见 --format json"}, kFaint);
  }

  void jobs(const std::vector<JobVerdict>& all) {
    if (all.size() < 2) return;
    heading({"Jobs and attempts (--job NAME and --attempt N show one)",
             "作业与各次运行（用 --job NAME 和 --attempt N 查看其中一个）"});
    for (std::size_t i = all.size() - std::min(all.size(), kMostJobs); i < all.size(); ++i) {
      const JobVerdict& job = all[i];
      line(2, say("{}, attempt {}: {}  {}", "{}，第 {} 次：{}  {}", job.name, job.attempt, label(job.verdict.outcome),
                  job.verdict.summary));
    }
    and_more(2, all.size(), kMostJobs);
  }

  void skipped(const std::vector<Skipped>& all) {
    std::map<std::string, std::vector<std::string>> files_by_reason;
    for (const Skipped& one : all) files_by_reason[one.reason.in(style_.language)].push_back(one.file);
    std::size_t shown = 0;
    for (auto& [reason, files] : files_by_reason) {
      if (shown++ == kMostSkipReasons) break;
      const std::size_t count = files.size();
      files.resize(std::min(count, kMostFilesPerReason));
      Text names = verbatim(join(files, ", "));
      if (count > files.size()) names += say(" and {0} more", " 等 {1} 个", count - files.size(), count);
      line(2, say("Not read: {}: {}", "未读取：{}：{}", names, reason));
    }
    and_more(2, files_by_reason.size(), kMostSkipReasons);
  }

  void coverage(const Report& report) {
    const Coverage& covered = report.coverage;
    if (covered.files_read == 0 && covered.skipped.empty() && covered.missing.empty() && covered.notes.empty()) return;
    heading({"Input", "输入"});
    if (covered.files_read > 0) line(2, what_was_read(covered));
    if (!report.codes.empty()) line(2, codes_seen(report));
    for (const Missing& missing : covered.missing) line(2, say("Missing: {}", "缺少：{}", missing.what));
    skipped(covered.skipped);
    for (const Text& note : covered.notes) line(2, note);
  }

  TextStyle style_;
  std::string out_;
};

}  // namespace

std::string to_text(const Report& report, const TextStyle& style) { return Page(style).render(report); }

}  // namespace faultline
