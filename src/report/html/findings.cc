// Findings, and what they share with the verdict: chains, quoted lines and advice.
#include <algorithm>
#include <set>

#include "report/html/parts.h"
#include "report/phrases.h"

namespace faultline::html {
namespace {

constexpr Bound kSteps = {40, 40'000};
constexpr Bound kAdvice = {20, 20'000};
constexpr Bound kNeighbours = {10, 4'000};
constexpr Bound kFigures = {20, 2'000};
constexpr Bound kQuotesOfAFinding = {4, 12'000};
constexpr Bound kCauses = {60, 450'000};
constexpr Bound kOthers = {200, 300'000};
constexpr std::size_t kPathBytes = 1000;
constexpr std::size_t kUnfoldedCauses = 10;

std::string source_of(const Quote& quote) {
  return quote.line > 0 ? fmt::format("{}:{}", quote.file, quote.line) : quote.file.str();
}

void write_neighbours(Markup& page, const std::vector<SharedString>& lines) {
  page.add_some(lines.size(), kNeighbours,
                [&](std::size_t i) { page.add("<pre class='near'>{}</pre>", Value(lines[i], kPathBytes)); });
}

void write_quote(Markup& page, const Quote& quote, bool unfolded) {
  const std::string source = source_of(quote);
  page.add("<div class='quote'>");
  if (quote.before.empty() && quote.after.empty()) {
    page.add("<div class='source'><code>{}</code></div>", Value(source, kPathBytes));
  } else {
    page.add("<details {}><summary class='source'><code>{}</code><small>{}</small></summary></details>",
             unfolded ? "open" : "", Value(source, kPathBytes), Text{"surrounding lines", "上下文"});
  }
  write_neighbours(page, quote.before);
  page.add("<pre class='hit'><mark>{}</mark></pre>", Value(quote.text, kSentenceBytes));
  write_neighbours(page, quote.after);
  page.add("</div>\n");
}

void write_facts(Markup& page, const Finding& finding) {
  page.add("<ul class='facts'><li><code>{}</code></li><li>{}</li>", finding.id,
           say("confidence: {}", "把握：{}", label(finding.confidence)));
  if (finding.began) page.add("<li>{}</li>", say("from {}", "始于 {}", format_time(*finding.began)));
  if (finding.ended) page.add("<li>{}</li>", say("until {}", "止于 {}", format_time(*finding.ended)));
  page.add_some(finding.figures.size(), kFigures, [&](std::size_t i) {
    page.add("<li><code>{} = {}</code></li>", finding.figures[i].key, fmt::format("{:.6g}", finding.figures[i].value));
  });
  page.add("</ul>");
}

void write_finding(Markup& page, const Finding& finding, const Verdict& verdict, bool unfolded) {
  page.add("<details class='finding' {}><summary><b class='tag'>{}</b> {}", unfolded ? "open" : "", kind_of(finding),
           finding.summary);
  if (finding.count > 1) page.add("{}", say(" ({} times)", "（{} 次）", finding.count));
  if (!finding.where.empty()) page.add("<small>{}</small>", describe(finding.where));
  page.add("</summary>");
  if (!finding.explanation.empty()) page.add("<p>{}</p>", finding.explanation);
  if (finding.chain.size() > 1) write_chain(page, finding.chain);
  std::vector<Quote> evidence = finding.evidence;
  const auto told = std::span(verdict.evidence).first(std::min(verdict.evidence.size(), kMostVerdictEvidence));
  if (std::erase_if(evidence, [&](const Quote& one) { return std::ranges::count(told, one) > 0; }) > 0)
    page.add("<p><a href='#evidence'>{}</a></p>", Text{"See its lines under Evidence", "相关日志行见“证据”"});
  write_quotes(page, evidence, kQuotesOfAFinding, 0);
  std::vector<Text> advice = finding.advice;
  std::erase_if(advice, [&](const Text& one) { return std::ranges::count(verdict.advice, one) > 0; });
  write_advice(page, advice);
  write_facts(page, finding);
  page.add("</details>\n");
}

bool is_live_cause(const Finding& finding) { return finding.role == Role::kCause && !finding.cleared; }

}  // namespace

void write_chain(Markup& page, std::span<const ChainStep> chain) {
  if (chain.empty()) return;
  const bool is_timed = std::ranges::any_of(chain, [](const ChainStep& step) { return step.time.has_value(); });
  page.add("<ol class='chain {}'>", is_timed ? "timed" : "");
  const std::size_t rest = page.add_some(chain.size(), kSteps, [&](std::size_t i) {
    const ChainStep& step = chain[i];
    page.add("<li><time>{}</time> <div>{}", step.time ? format_time(*step.time) : "", step.summary);
    if (step.evidence) page.add(" <code>{}</code>", Value(source_of(*step.evidence), kPathBytes));
    page.add("</div></li>\n");
  });
  page.add("</ol>");
  page.note_left_out(rest);
}

void write_quotes(Markup& page, std::span<const Quote> quotes, Bound bound, std::size_t unfolded) {
  page.note_left_out(
      page.add_some(quotes.size(), bound, [&](std::size_t i) { write_quote(page, quotes[i], i < unfolded); }));
}

void write_advice(Markup& page, std::span<const Text> advice) {
  if (advice.empty()) return;
  page.add("<ul class='advice'>");
  const std::size_t rest =
      page.add_some(advice.size(), kAdvice, [&](std::size_t i) { page.add("<li>{}</li>", advice[i]); });
  page.add("</ul>");
  page.note_left_out(rest);
}

// What the verdict has told comes last and folded, so that it crowds out nothing new.
void write_causes(Markup& page, const Report& report) {
  std::vector<const Finding*> causes;
  std::vector<const Finding*> told;
  for (const Finding& finding : report.findings) {
    if (is_live_cause(finding)) (is_told_by(report.verdict, finding) ? told : causes).push_back(&finding);
  }
  const std::size_t unfolded = std::min(causes.size(), kUnfoldedCauses);
  causes.insert(causes.end(), told.begin(), told.end());
  page.note_left_out(page.add_some(
      causes.size(), kCauses, [&](std::size_t i) { write_finding(page, *causes[i], report.verdict, i < unfolded); }));
}

// Repeats of a summary come last, for the same reason.
void write_other_findings(Markup& page, const Report& report) {
  std::vector<const Finding*> others;
  std::vector<const Finding*> repeats;
  std::set<std::pair<std::string_view, std::string_view>> summaries;
  for (const Finding& finding : report.findings) {
    if (is_live_cause(finding)) continue;
    (summaries.emplace(finding.summary.en, finding.summary.zh).second ? others : repeats).push_back(&finding);
  }
  others.insert(others.end(), repeats.begin(), repeats.end());
  page.note_left_out(page.add_some(others.size(), kOthers,
                                   [&](std::size_t i) { write_finding(page, *others[i], report.verdict, false); }));
}

}  // namespace faultline::html
