#include "report/html/html_report.h"

#include <algorithm>

#include "report/html/parts.h"
#include "report/html/style.h"
#include "report/phrases.h"

namespace faultline {
namespace html {
namespace {

constexpr Bound kEvidence = {kMostVerdictEvidence, 150'000};
constexpr std::size_t kUnfoldedQuotes = 1;
constexpr std::size_t kMostSections = 20;
constexpr std::size_t kMostLinesOfASection = 1000;
constexpr std::size_t kLineBytes = 450'000;  // of all sections together
constexpr std::size_t kGridBytes = 700'000;  // likewise
constexpr std::size_t kDeepestIndent = 3;

// The parts that have something to show, and the links to them.
class Contents {
 public:
  explicit Contents(Language first) : links_(first), body_(first) {}

  void add(std::string_view id, const Text& title, const auto& write) {
    Markup part(body_.first());
    write(part);
    if (part.empty()) return;
    // A title's brackets hold a hint on reading the part.
    const Text name{title.en.substr(0, title.en.find(" (")), title.zh.substr(0, title.zh.find("（"))};
    links_.add("<a href='#{}'>{}</a> ", id, Value(name, kNameBytes));
    body_.add("<section id='{}'><h2>{}</h2>\n", id, Value(title, kLabelBytes));
    body_.append(part);
    body_.add("</section>\n");
  }

  [[nodiscard]] Markup& body() { return body_; }

  void write_to(Markup& page) const {
    page.add("<nav>");
    page.append(links_);
    page.add("</nav>\n");
    page.append(body_);
  }

 private:
  Markup links_;
  Markup body_;
};

void write_head(Markup& page, const Verdict& verdict) {
  const Text title = say("{}: {}", "{}：{}", label(verdict.outcome), verdict.summary);
  page.add(
      "<!DOCTYPE html>\n<html lang='{}'><head><meta charset='utf-8'>\n"
      "<meta http-equiv='Content-Security-Policy' "
      "content=\"default-src 'none'; style-src '{}'; base-uri 'none'; form-action 'none'\">\n"
      "<meta name='viewport' content='width=device-width, initial-scale=1'>\n"
      "<meta name='generator' content='faultline'>\n<title>{}</title>\n",
      page.first() == Language::kChinese ? "zh" : "en", kStyleHash, Value(title.in(page.first()), kLabelBytes));
  page.add_style();
  page.add("</head>\n");
}

// Radio buttons that the style reads, so the switches need no script.
void write_switches(Markup& page) {
  const bool chinese = page.first() == Language::kChinese;
  page.add(
      "<input type='radio' name='language' id='in-en' {} hidden><input type='radio' name='language' id='in-zh' {} "
      "hidden>\n"
      "<input type='radio' name='theme' id='auto' checked hidden><input type='radio' name='theme' id='light' hidden>"
      "<input type='radio' name='theme' id='dark' hidden>\n"
      "<div class='page'><header><b>faultline</b>\n"
      "<div class='switch' hidden><label for='in-en'>English</label><label for='in-zh'>中文</label></div>\n"
      "<div class='switch' hidden><label for='auto'>{}</label><label for='light'>{}</label>"
      "<label for='dark'>{}</label></div></header>\n",
      chinese ? "" : "checked", chinese ? "checked" : "", Text{"Auto", "自动"}, Text{"Light", "浅色"},
      Text{"Dark", "深色"});
}

void write_verdict(Markup& page, const Verdict& verdict) {
  page.add("<section id='verdict' class='{}'><p class='tags'><b class='outcome {}'>{}</b>", name_of(verdict.outcome),
           name_of(verdict.outcome), label(verdict.outcome));
  if (verdict.category) page.add(" <b class='tag'>{}</b>", label(*verdict.category));
  if (verdict.phase) page.add(" <b class='tag'>{}</b>", say("during {}", "{}阶段", label(*verdict.phase)));
  page.add("</p>\n<h1>{}</h1>\n<dl><dt>{}</dt><dd>{}</dd>\n", verdict.summary, Text{"Who", "对象"}, who_of(verdict));
  if (!verdict.why.empty()) page.add("<dt>{}</dt><dd>{}</dd>\n", Text{"Why", "原因"}, verdict.why);
  page.add("<dt>{}</dt><dd><i class='meter' aria-hidden='true'>{}</i> {}</dd>\n", Text{"Sure", "把握"},
           std::array{"●○○", "●●○", "●●●"}[static_cast<std::size_t>(verdict.confidence)], how_sure(verdict));
  page.add("<dt>{}</dt><dd><strong>{}</strong></dd>\n", Text{"Do", "处理"}, first_step(verdict));
  if (verdict.advice.size() > 1) {
    page.add("<dt>{}</dt><dd>", Text{"Then", "后续"});
    write_advice(page, std::span(verdict.advice).subspan(1));
    page.add("</dd>");
  }
  page.add("</dl></section>\n");
}

void write_lines(Markup& page, const Section& section, std::size_t most_bytes) {
  const std::size_t replaced = section.grid ? std::min(section.grid->lines_replaced, section.lines.size()) : 0;
  page.note_left_out(
      page.add_some(section.lines.size() - replaced, {kMostLinesOfASection, most_bytes}, [&](std::size_t i) {
        const Text& line = section.lines[i];
        const std::size_t blanks = line.in(Language::kEnglish).find_first_not_of(' ');
        page.add("<p class='line in{}'>{}</p>\n", std::min(blanks / 2, kDeepestIndent), line);
      }));
}

void add_pictures(Contents& contents, const Verdict& verdict) {
  if (!verdict.picture) return;
  const RunPicture& picture = *verdict.picture;
  const Standings standings = standings_of(picture, verdict);
  contents.add("map", {"Nodes and devices", "节点与设备"},
               [&](Markup& part) { write_node_map(part, picture, standings); });
  contents.add("waits", {"Who waited for whom", "等待关系"},
               [&](Markup& part) { write_wait_diagram(part, picture, standings); });
  contents.add("timeline", {"Timeline", "时间线"},
               [&](Markup& part) { write_timeline(part, picture, standings, verdict.chain); });
}

void add_sections(Contents& contents, const Report& report) {
  std::vector<const Section*> sections;
  for (const Section& section : report.sections) {
    if (section.grid || !section.lines.empty()) sections.push_back(&section);
  }
  const std::size_t shown = std::min(sections.size(), kMostSections);
  std::size_t grid_bytes = 0;
  for (std::size_t i = 0; i < shown; ++i) {
    const Section& section = *sections[i];
    contents.add(fmt::format("part-{}", i + 1), section.title, [&](Markup& part) {
      write_lines(part, section, kLineBytes / shown);
      if (!section.grid) return;
      if (grid_bytes >= kGridBytes) return part.note_left_out(section.grid->panels.size());
      const std::size_t start = part.size();
      write_grid(part, *section.grid, kGridBytes - grid_bytes);
      grid_bytes += part.size() - start;
    });
  }
  contents.body().note_left_out(sections.size() - shown);
}

std::vector<Quote> evidence_of(const Verdict& verdict) {
  std::vector<Quote> evidence = verdict.evidence;
  if (!verdict.picture) return evidence;
  for (Quote& quote : evidence) {
    for (const Quote& same : verdict.picture->surrounded) {
      if (same.line != quote.line || same.file != quote.file) continue;
      quote.before = same.before;
      quote.after = same.after;
    }
  }
  return evidence;
}

Contents contents_of(const Report& report, Language first) {
  const Verdict& verdict = report.verdict;
  Contents contents(first);
  contents.add("chain", {"From cause to symptom", "从根因到现象"},
               [&](Markup& part) { write_chain(part, verdict.chain); });
  const auto add_charts = [&] {
    contents.add("charts", {"Charts", "指标曲线"}, [&](Markup& part) { write_charts(part, report.findings); });
  };
  // Series are what a slow job's verdict rests on, and only an aside to a failed one's.
  if (verdict.outcome != Outcome::kFailed) add_charts();
  add_pictures(contents, verdict);
  add_sections(contents, report);
  contents.add("evidence", {"Evidence", "证据"},
               [&](Markup& part) { write_quotes(part, evidence_of(verdict), kEvidence, kUnfoldedQuotes); });
  contents.add("findings", {"Findings", "发现"}, [&](Markup& part) { write_causes(part, report); });
  if (verdict.outcome == Outcome::kFailed) add_charts();
  contents.add("also", {"Also seen", "其他现象"}, [&](Markup& part) { write_other_findings(part, report); });
  contents.add("jobs", {"Jobs and attempts", "作业与各次运行"}, [&](Markup& part) { write_jobs(part, report.jobs); });
  contents.add("input", {"Input", "输入"}, [&](Markup& part) { write_coverage(part, report); });
  return contents;
}

}  // namespace
}  // namespace html

std::string to_html(const Report& report, Language first) {
  html::Markup page(first);
  html::write_head(page, report.verdict);
  page.add("<body>\n");
  html::write_switches(page);
  page.add("<main>\n");
  html::write_verdict(page, report.verdict);
  html::contents_of(report, first).write_to(page);
  page.add("</main></div></body></html>\n");
  return std::move(page).take();
}

}  // namespace faultline
