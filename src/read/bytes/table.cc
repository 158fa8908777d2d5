#include "read/bytes/table.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "base/strings.h"
#include "base/unicode.h"
#include "read/bytes/encoding.h"
#include "read/bytes/text_lines.h"

namespace faultline {
namespace {

constexpr std::size_t kReadAhead = 256 * 1024;
constexpr std::string_view kSeparators = ",;\t|";

// Cuts the row that starts `text` into `cells`, and gives its length without the line's end.
std::size_t cut_row(std::string_view text, char separator, std::vector<std::string>& cells) {
  cells.assign(1, {});
  bool quoted = false;
  std::size_t at = 0;
  for (; at < text.size(); ++at) {
    const char c = text[at];
    if (quoted) {
      if (c != '"') {
        cells.back() += c;
      } else if (at + 1 < text.size() && text[at + 1] == '"') {
        cells.back() += text[++at];
      } else {
        quoted = false;
      }
    } else if (c == '\n' || c == '\r') {
      break;
    } else if (c == separator) {
      cells.emplace_back();
    } else if (c == '"' && (cells.back().empty() || cells.back() == " " || cells.back() == "=")) {
      cells.back().clear();
      quoted = true;
    } else {
      cells.back() += c;
    }
  }
  return at;
}

std::size_t line_end_length(std::string_view rest) {
  return rest.starts_with("\r\n") ? 2 : std::min<std::size_t>(rest.size(), 1);
}

std::string_view trim_cell(std::string_view cell) {
  for (std::size_t size = 0; size != cell.size();) {
    size = cell.size();
    cell = trim(cell);
    for (const std::string_view blank : {"\u00a0", "\u3000", "\u200b", "\ufeff"}) {
      consume(cell, blank);
      if (cell.ends_with(blank)) cell.remove_suffix(blank.size());
    }
  }
  return cell;
}

// Where the brackets that end `cell` open; its size if there are none.
std::size_t unit_position(std::string_view cell) {
  if (!cell.ends_with(')') && !cell.ends_with(']')) return cell.size();
  const std::size_t open = cell.find_last_of("([");
  return open == std::string_view::npos || open == 0 ? cell.size() : open;
}

// In UTF-8, and with the brackets and signs that other keyboards and code pages give in their plain forms.
std::string plain_heading(std::string_view cell) {
  std::string text(cell);
  const auto replace = [&](std::string_view from, std::string_view to) {
    if (const std::size_t at = text.find(from); at != std::string::npos) text.replace(at, from.size(), to);
  };
  replace("(\xB5s)", "(us)");
  replace("[\xB5s]", "[us]");
  text = to_utf8(text);
  replace("（", "(");
  replace("）", ")");
  return std::string(trim_cell(text));
}

std::string squeezed(std::string name) {
  std::erase(name, '_');
  return name;
}

// What a column's name or brackets say that it is counted in.
std::string_view unit_of(const TableHeader& header, std::size_t column) {
  const std::string_view name = header.names[column];
  return header.units[column].empty() ? name.substr(name.rfind('_') + 1) : header.units[column];
}

// Settles the columns whose own cells do not. A spreadsheet respells only what it took for numbers, so the other
// columns count last, and only if they agree.
void share_spellings(const TableHeader& header, std::vector<Spelling>& spellings) {
  std::set<char> marks;
  std::set<std::string_view> whole_units;
  std::optional<bool> day_first;
  for (std::size_t column = 0; column < spellings.size(); ++column) {
    const Spelling& one = spellings[column];
    if (one.decimal_mark && !one.has_stamps) marks.insert(*one.decimal_mark);
    if (!one.decimal_mark && one.has_hundreds) whole_units.insert(unit_of(header, column));
    if (!day_first) day_first = one.day_first;
  }
  for (std::size_t column = 0; column < spellings.size(); ++column) {
    Spelling& one = spellings[column];
    if (!one.day_first) one.day_first = day_first;
    if (one.decimal_mark) continue;
    if (header.separator == ',') {
      one.decimal_mark = marks == std::set{','} ? ',' : '.';
    } else if (one.has_hundreds && one.open_mark) {
      one.decimal_mark = one.open_mark == '.' ? ',' : '.';  // 4.825 among 980 and 990
    } else if (marks.size() == 1 && (*marks.begin() != one.open_mark.value_or(*marks.begin()) ||
                                     !whole_units.contains(unit_of(header, column)))) {
      one.decimal_mark = *marks.begin();
    }
  }
}

struct FoundHeader {
  TableHeader header;
  std::size_t end = 0;
  std::int64_t lines = 0;
};

std::optional<FoundHeader> find_header(std::string_view text, const IsHeader& is_header) {
  FoundHeader found;
  std::vector<std::string> cells;
  for (int titles = 0; titles <= kMostTitleRows && found.end < text.size();) {
    std::string_view rest = text.substr(found.end);
    const std::string_view line = consume_line(rest);
    found.end = text.size() - rest.size();
    ++found.lines;
    if (trim(line).empty()) continue;
    ++titles;
    found.header = {.separator =
                        std::ranges::max(kSeparators, {}, [&](char c) { return std::ranges::count(line, c); })};
    cut_row(line, found.header.separator, cells);
    for (const std::string& cell : cells) {
      const std::string name = plain_heading(cell);
      const std::string_view unit = std::string_view(name).substr(unit_position(name));
      found.header.names.push_back(column_name(name));
      found.header.units.push_back(unit.empty() ? "" : lower(trim(unit.substr(1, unit.size() - 2))));
    }
    if (is_header(found.header)) return found;
  }
  return std::nullopt;
}

}  // namespace

std::string column_name(std::string_view cell) {
  cell = trim_cell(cell);
  std::string name;
  std::string spaced = lower(cell.substr(0, unit_position(cell)));
  for (std::size_t at = 0; (at = spaced.find("\u00a0", at)) != std::string::npos;) spaced.replace(at, 2, "  ");
  for (const char c : spaced) {
    if (is_digit(c) || is_letter(c) || static_cast<unsigned char>(c) >= 0x80) {
      name += c;
    } else if (!name.empty() && name.back() != '_') {
      name += '_';
    }
  }
  if (name.ends_with('_')) name.pop_back();
  return name;
}

std::optional<std::size_t> TableHeader::find(std::initializer_list<std::string_view> wanted) const {
  for (const std::string_view spelt : wanted) {
    const std::string name = squeezed(column_name(spelt));
    for (std::size_t column = 0; column < names.size(); ++column) {
      if (names[column].size() >= name.size() && names[column].starts_with(name.substr(0, 1)) &&
          squeezed(names[column]) == name) {
        return column;
      }
    }
  }
  return std::nullopt;
}

bool has_table_header(std::string_view head, const IsHeader& is_header) {
  return find_header(head, is_header).has_value();
}

Result<Table> Table::open(ByteSource& source, std::string path, const IsHeader& is_header) {
  Table table(source, std::move(path));
  if (auto filled = table.fill(); !filled && table.buffer_.empty()) return fail(filled.error());
  auto found = find_header(table.buffer_, is_header);
  if (!found) {
    return fail({.where = table.path_,
                 .what = "no header row with the columns needed",
                 .why = fmt::format("none of the first {} rows names them", kMostTitleRows + 1)});
  }
  table.header_ = std::move(found->header);
  table.position_ = found->end;
  table.next_line_ = found->lines + 1;
  table.learn_spellings();
  return table;
}

Result<void> Table::fill() {
  buffer_.erase(0, position_);
  position_ = 0;
  std::size_t size = buffer_.size();
  buffer_.resize(size + kReadAhead);
  Result<std::size_t> count = 0;
  while (!ended_ && size < buffer_.size() && (count = source_->read(std::span(buffer_).subspan(size)))) {
    ended_ = *count == 0;
    size += *count;
  }
  buffer_.resize(size);
  if (!count) return fail(count.error());
  return {};
}

void Table::learn_spellings() {
  std::string_view rest = std::string_view(buffer_).substr(position_);
  std::vector<std::string> cells;
  spellings_.resize(header_.names.size());
  while (!rest.empty()) {
    const std::size_t length = cut_row(rest, header_.separator, cells);
    if (length == rest.size() && !ended_) break;
    for (std::size_t column = 0; column < std::min(cells.size(), spellings_.size()); ++column)
      spellings_[column].learn(cells[column]);
    rest.remove_prefix(std::min(length + 1, rest.size()));
  }
  share_spellings(header_, spellings_);
}

Result<bool> Table::read_row() {
  while (true) {
    const std::string_view rest = std::string_view(buffer_).substr(position_);
    const std::size_t length = cut_row(rest, header_.separator, cells_);
    line_ = next_line_;
    if (length > kLongestTableRow) {
      return fail(error_here("a row is too long", fmt::format("it has more than {} bytes", kLongestTableRow),
                             "look for a quote that is never closed"));
    }
    if (ended_ || length + 1 < rest.size()) {
      if (rest.empty()) return false;
      text_ = to_utf8(rest.substr(0, length));
      if (text_ != rest.substr(0, length)) cut_row(text_, header_.separator, cells_);
      next_line_ += 1 + std::ranges::count(text_, '\n');
      position_ += length + line_end_length(rest.substr(length));
      return true;
    }
    const std::size_t unread = rest.size();
    if (auto filled = fill(); !filled && buffer_.size() == unread) return fail(filled.error());
  }
}

bool Table::repeats_header() const {
  for (std::size_t column = 0; column < std::min<std::size_t>(header_.names.size(), 3); ++column) {
    if (column_name(plain_heading(cell(column))) != header_.names[column]) return false;
  }
  return true;
}

// "Total" may stand in any column; "Sum" or "Max" could be a value, unless it comes first.
bool Table::is_summary() const {
  constexpr std::array kTotals = {"total", "totals", "subtotal", "gesamt", "summe", "合计", "总计", "小计", "汇总"};
  constexpr std::array kOthers = {"sum", "average", "avg",  "mean", "median", "min",
                                  "max", "count",   "求和", "平均", "平均值"};
  bool is_first = true;
  for (std::size_t column = 0; column < cells_.size(); ++column) {
    const std::string_view text = cell(column);
    if (text.empty()) continue;
    if (!is_digit(text.back())) {
      const std::string last_word = column_name(text.substr(text.rfind(' ') + 1));  // "Grand Total", "gpu01 Total:"
      if (std::ranges::count(kTotals, last_word) > 0 || (is_first && std::ranges::count(kOthers, last_word) > 0))
        return true;
    }
    is_first = false;
  }
  return false;
}

Result<bool> Table::next() {
  if (unreadable_) return fail(*unreadable_);
  while (true) {
    auto row = read_row();
    if (!row || !*row) return row;
    while (!cells_.empty() && cell(cells_.size() - 1).empty()) cells_.pop_back();
    if (cells_.empty() || repeats_header() || is_summary()) continue;
    if (cells_.size() <= header_.names.size()) return true;
    return fail(error_here("a row does not fit the header",
                           fmt::format("it has {} cells, and the header {}", cells_.size(), header_.names.size()),
                           fmt::format("put quotes around cells that hold '{}'", header_.separator)));
  }
}

std::string_view Table::cell(std::size_t column) const {
  return column < cells_.size() ? trim_cell(cells_[column]) : std::string_view();
}

std::optional<Quantity> Table::quantity(std::size_t column) {
  const auto read = read_quantity(cell(column), spellings_[column]);
  if (!read || !read->ambiguous) return read;
  unreadable_ = error_here(fmt::format("the number \"{}\" is ambiguous", shorten(cell(column), 40)),
                           "its mark may be a decimal mark or a thousands separator, and no other cell shows which",
                           "save the table without thousands separators");
  return std::nullopt;
}

std::optional<double> Table::number(std::size_t column) {
  const auto read = quantity(column);
  return read ? std::optional(read->value) : std::nullopt;
}

std::optional<Time> Table::time(std::size_t column) {
  const std::string_view text = cell(column);
  if (const auto read = quantity(column)) {
    if (const std::size_t exponent = text.find("E+"); exponent < 10) {
      unreadable_ = error_here(fmt::format("the time \"{}\" has lost its last digits", shorten(text, 40)),
                               "a spreadsheet rounded it", "use the file as it was recorded");
      return std::nullopt;
    }
    // A spreadsheet counts days since 1900. The first cell decides, since seconds from a start pass the same numbers.
    constexpr double kDaysTo1970 = 25569;
    const double days = read->value - kDaysTo1970;
    const bool recent = days > 40 * 365 && days < 100 * 365;
    if (!counts_days_) counts_days_ = recent && days != std::floor(days);
    return from_unix_time(*counts_days_ && recent ? std::round(days * 86400) : read->value);
  }
  const auto date = read_date(text, spellings_[column]);
  if (!date) return std::nullopt;
  if (date->ambiguous && !date_doubt_) {
    date_doubt_ = error_here(fmt::format("the date \"{}\" is ambiguous", shorten(text, 40)),
                             "no row shows whether the day or the month comes first, so the month was taken",
                             "save dates as 2025-03-10");
  }
  return date->time;
}

Error Table::error_here(std::string what, std::string why, std::string hint) const {
  return {fmt::format("{}:{}", path_, line_), std::move(what), std::move(why), std::move(hint)};
}

}  // namespace faultline
