// A grid's panels as tables: those with something to see first, each above the list of its notable cells.
#include <algorithm>
#include <map>
#include <set>

#include "report/html/parts.h"

namespace faultline::html {
namespace {

using Tone = Grid::Tone;

constexpr std::size_t kMostPanels = 200;
constexpr std::size_t kUnfoldedPanels = 4;
constexpr std::size_t kMostGridRows = 64;
constexpr std::size_t kMostGridColumns = 128;
constexpr std::size_t kHeaderBytes = 120;
constexpr std::size_t kTipBytes = 300;
constexpr std::size_t kTableBytes = 400'000;
constexpr Bound kNotes = {64, 30'000};
constexpr std::size_t kUnfoldedNotes = 8;

// Classes of report.css.
const char* class_of(Tone tone) {
  return std::array{"blank", "good", "mild", "bad", "worst", "unsure", "absent"}[static_cast<std::size_t>(tone)];
}

const char* sign_of_tone(Tone tone) {
  return std::array{"", "·", "○", "▲", "✕", "?", "–"}[static_cast<std::size_t>(tone)];
}

std::string sign_of_cell(const Grid::Cell& cell) {
  return cell.number != 0 ? std::to_string(cell.number) : sign_of_tone(cell.tone);
}

// The gravest first.
std::vector<const Grid::Cell*> notable_cells(const Grid::Panel& panel) {
  std::vector<const Grid::Cell*> cells;
  for (const Grid::Cell& cell : panel.cells) {
    if (cell.tone >= Tone::kMild) cells.push_back(&cell);
  }
  std::ranges::stable_sort(cells, {}, [](const Grid::Cell* cell) {
    constexpr std::array kOrder = {6, 5, 3, 1, 0, 4, 2};
    return std::tuple(kOrder[static_cast<std::size_t>(cell->tone)], cell->number == 0, cell->number);
  });
  return cells;
}

struct PanelView {
  const Grid::Panel* panel = nullptr;
  std::vector<const Grid::Cell*> notable;

  [[nodiscard]] bool has_fault() const { return !notable.empty() && notable[0]->tone != Tone::kUnsure; }

  // Of too many rows or columns, those with notable cells and then the first.
  [[nodiscard]] std::set<std::uint32_t> choose(std::uint32_t Grid::Cell::* position, std::size_t count,
                                               std::size_t most) const {
    std::set<std::uint32_t> chosen;
    for (const Grid::Cell* cell : notable) {
      if (chosen.size() < most) chosen.insert(cell->*position);
    }
    for (std::uint32_t i = 0; i < count && chosen.size() < most; ++i) chosen.insert(i);
    return chosen;
  }
};

Text tone_in_words(const Grid& grid, Tone tone) {
  const auto key = std::ranges::find(grid.legend, tone, &Grid::Key::tone);
  return key == grid.legend.end() ? Text{} : key->meaning;
}

void write_table(Markup& page, const Grid& grid, const PanelView& view) {
  const Grid::Panel& panel = *view.panel;
  const std::set<std::uint32_t> rows = view.choose(&Grid::Cell::row, panel.rows.size(), kMostGridRows);
  const std::set<std::uint32_t> columns = view.choose(&Grid::Cell::column, panel.columns.size(), kMostGridColumns);
  std::map<std::pair<std::uint32_t, std::uint32_t>, const Grid::Cell*> cells;
  for (const Grid::Cell& cell : panel.cells) cells[{cell.row, cell.column}] = &cell;
  std::set<std::uint32_t> marked_rows;
  std::set<std::uint32_t> marked_columns;
  for (const Grid::Cell* cell : view.notable) {
    if (cell->tone != Tone::kWorst && cell->tone != Tone::kBad) continue;
    marked_rows.insert(cell->row);
    marked_columns.insert(cell->column);
  }

  page.add("<div class='scroll'><table class='grid on-{} {}'><tr><th></th>", class_of(grid.unlisted),
           columns.size() > 36 ? "dense" : "");
  for (const std::uint32_t column : columns) {
    page.add("<th class='{}'><div>{}</div></th>", marked_columns.contains(column) ? "marked" : "",
             Value(panel.columns[column], kHeaderBytes));
  }
  page.add("</tr>\n");
  auto next = rows.begin();
  const std::size_t cut = page.add_some(rows.size(), {kMostGridRows, kTableBytes}, [&](std::size_t /*i*/) {
    const std::uint32_t row = *next++;
    page.add("<tr><th class='{}'>{}</th>", marked_rows.contains(row) ? "marked" : "",
             Value(panel.rows[row], kHeaderBytes));
    for (const std::uint32_t column : columns) {
      const auto found = cells.find({row, column});
      if (found == cells.end()) {
        page.add("<td>{}</td>", sign_of_tone(grid.unlisted));
        continue;
      }
      const Grid::Cell& cell = *found->second;
      page.add("<td class='{}' title='{}'>{}</td>", class_of(cell.tone), Value(cell.note, kTipBytes),
               sign_of_cell(cell));
    }
    page.add("</tr>\n");
  });
  page.add("</table></div>");
  if (rows.size() - cut == panel.rows.size() && columns.size() == panel.columns.size()) return;
  page.add("<p class='more'>{}</p>", say("{} of {} rows and {} of {} columns are drawn; --format json has them all",
                                         "已绘制 {1} 行中的 {0} 行、{3} 列中的 {2} 列，完整内容见 --format json",
                                         rows.size() - cut, panel.rows.size(), columns.size(), panel.columns.size()));
}

void write_notes(Markup& page, const Grid& grid, const PanelView& view) {
  if (view.notable.empty()) return;
  page.add("<details class='notes' {}><summary>{}</summary><ul>", view.notable.size() <= kUnfoldedNotes ? "open" : "",
           say("Marked cells ({})", "标记的格子（{}）", view.notable.size()));
  const std::size_t rest = page.add_some(view.notable.size(), kNotes, [&](std::size_t i) {
    const Grid::Cell& cell = *view.notable[i];
    page.add("<li><i class='sign {}'>{}</i> <div><b><bdi>{}</bdi> → <bdi>{}</bdi></b> {}</div></li>\n",
             class_of(cell.tone), sign_of_cell(cell), view.panel->rows[cell.row], view.panel->columns[cell.column],
             Value(cell.note.empty() ? tone_in_words(grid, cell.tone) : cell.note, 2 * kLabelBytes));
  });
  page.add("</ul>");
  page.note_left_out(rest);
  page.add("</details>");
}

}  // namespace

void write_grid(Markup& page, const Grid& grid, std::size_t most_bytes) {
  std::vector<PanelView> views;
  std::map<Tone, std::string> signs = {{grid.unlisted, sign_of_tone(grid.unlisted)}};  // of the tones in use
  for (const Grid::Panel& panel : grid.panels) {
    views.push_back({&panel, notable_cells(panel)});
    for (const Grid::Cell& cell : panel.cells) signs.try_emplace(cell.tone, sign_of_cell(cell));
  }
  std::ranges::stable_sort(views, {}, [](const PanelView& view) {
    return std::pair(!view.has_fault(), !view.has_fault() || view.notable[0]->number == 0);
  });
  page.add("<p class='caption'>{}</p><ul class='legend'>", grid.caption);
  for (const Grid::Key& key : grid.legend) {
    if (signs.contains(key.tone))
      page.add("<li><i class='sign {}'>{}</i> {}</li>", class_of(key.tone), signs[key.tone], key.meaning);
  }
  page.add("</ul>\n");
  page.note_left_out(page.add_some(views.size(), {kMostPanels, most_bytes}, [&](std::size_t i) {
    const PanelView& view = views[i];
    page.add(
        "<details class='panel' {}><summary><b>{}</b> <small>{}</small></summary>",
        i == 0 || (view.has_fault() && i < kUnfoldedPanels) ? "open" : "", Value(view.panel->title, kLabelBytes),
        view.notable.empty() ? Text{"nothing marked", "无标记"} : say("{} marked", "{} 处标记", view.notable.size()));
    write_table(page, grid, view);
    write_notes(page, grid, view);
    page.add("</details>\n");
  }));
}

}  // namespace faultline::html
