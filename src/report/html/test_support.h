// A report in which every string is the same, for tests of what the page makes of strings.
#pragma once

#include <string>

#include "model/grid.h"
#include "model/report.h"
#include "model/run_picture.h"

namespace faultline::html {

// Markup for every context of a page, direction and control characters, and bytes that are no UTF-8.
inline const std::string kPlanted = std::string(
                                        "planted'\"></pre></title></style></svg><script>document.title='run'</script>"
                                        "<img src=planted.png onerror=alert(1)>' planted='\" planted=\"<!--&lt;{}") +
                                    "\xE2\x80\xAE|\xE2\x81\xA6|\x1b[31m\a\r\n" + '\0' +
                                    "\xC2\x85\xFF\xC0\xAF\xED\xA0\x80 end";  // NOLINT

inline std::shared_ptr<const RunPicture> picture_saying(const std::string& name, const Text& text, int count) {
  RunPicture picture;
  for (int rank = 0; rank < 16 * count; ++rank) {
    if (rank % 4 == 0) picture.machines.push_back({name + std::to_string(rank), name});
    picture.members.push_back({rank / 4, rank, rank % 4, rank, static_cast<RunPicture::Fate>(rank * rank / 7 % 5)});
  }
  for (std::uint32_t id = 0; std::cmp_less(id, std::min(3 * count, 90)); ++id) {
    RunPicture::Party& party = picture.parties.emplace_back(text, text, std::vector{id, id + 1}, id / 15);
    for (std::uint32_t other = 0; other <= id; ++other) party.awaited.push_back(other);
    for (int what = 0; what <= static_cast<int>(RunPicture::Happening::kLastLine); ++what)
      party.moments.push_back({static_cast<RunPicture::Happening>(what), what * kMinute, what * kHour});
  }
  return std::make_shared<const RunPicture>(std::move(picture));
}

inline std::shared_ptr<const Grid> grid_saying(const std::string& name, const Text& text, std::uint32_t count) {
  Grid::Panel panel{text, std::vector(count, name), std::vector(count, name)};
  for (std::uint32_t i = 0; i < count * count; ++i)
    panel.cells.push_back({i / count, i % count, Grid::Tone::kWorst, 0, text});
  return std::make_shared<const Grid>(
      Grid{text, Grid::Tone::kGood, std::vector(3, panel), {{Grid::Tone::kWorst, text}}});
}

// Long lists have `count` items; lists within their items have `inner`.
inline Report report_saying(const std::string& name, int count, int inner) {
  const Text text{"en " + name, "中 " + name};
  const Quote quote{
      name, name, 1, 0, name, std::vector<SharedString>(inner, name), std::vector<SharedString>(inner, name)};
  const std::vector<Place> places = {{.kind = PlaceKind::kRank, .node = name + "0", .host = name, .rank = 1},
                                     {.kind = PlaceKind::kNode, .node = name + "4"},
                                     {.kind = PlaceKind::kSwitch, .switch_name = name},
                                     {.kind = PlaceKind::kLink, .ends = {{name + "8", "", name}, {"", name, name}}}};
  const ChainStep step{name, text, {}, Quote{.file = name}, kHour};
  Chart chart{.title = text, .unit = name};
  for (int i = 0; i < 10 * count; ++i) {
    for (std::vector<double>* column : {&chart.x, &chart.values, &chart.peers}) column->push_back(i * 7 % 1009);
  }
  Finding finding{.id = name,
                  .summary = text,
                  .explanation = text,
                  .where = places,
                  .evidence = std::vector(std::min(inner, 2), quote),
                  .advice = std::vector(inner, text + text),
                  .figures = std::vector(inner, Figure{name, 1}),
                  .charts = {chart},
                  .chain = std::vector(inner, step)};
  Report report{.verdict = {.outcome = Outcome::kFailed,
                            .summary = text,
                            .why = text,
                            .certainty = text,
                            .culprits = places,
                            .chain = std::vector(count, step),
                            .evidence = std::vector(count, quote),
                            .advice = std::vector(count, text),
                            .picture = picture_saying(name, text, count)},
                .codes = std::vector(count, name),
                .findings = std::vector(count, finding),
                .jobs = std::vector(count, JobVerdict{name, 0, {.summary = text}})};
  finding.role = Role::kSymptom;
  report.findings.insert(report.findings.end(), count, finding);
  report.sections.assign(inner,
                         {name, {}, text, std::vector(count, text), grid_saying(name, text, std::min(count, 70))});
  report.coverage = {1, 1, {}, std::vector(count, Missing{text}), std::vector(count, text)};
  for (int i = 0; i < count * inner; ++i)
    report.coverage.skipped.push_back({name, verbatim(std::to_string(i / inner)) + text});
  return report;
}

}  // namespace faultline::html
