#include "read/metrics/reading.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/strings.h"
#include "base/unicode.h"
#include "knowledge/secrets/mask.h"
#include "read/bytes/line_blocks.h"

namespace faultline {
namespace {

// "#REF!", "#NAME?", "#N/A" or "####", in any language.
bool is_spreadsheet_error(std::string_view cell) {
  return cell.starts_with('#') && cell.size() > 2 && !contains(cell, " ") &&
         (contains("!?#", cell.substr(cell.size() - 1)) || cell.starts_with("#N/"));
}

}  // namespace

bool is_no_value(std::string_view cell) {
  constexpr std::array kWords = {"", "n_a", "na", "nan", "inf", "infinity", "none", "null", "not_supported"};
  return !cell.starts_with('#') && std::ranges::count(kWords, column_name(cell)) > 0;
}

Result<void> for_each_line(Document& document, const std::function<void(std::int64_t, std::string_view)>& visit) {
  LineBlocks blocks(*document.bytes);
  for (std::int64_t line = 1;;) {
    const auto block = blocks.next();
    if (!block) return fail(block.error());
    if (block->empty()) return {};
    for (std::string_view rest = *block; !rest.empty();) {
      const std::size_t size = rest.size();
      const std::string_view text = consume_line(rest);
      if (!trim(text).empty()) visit(line, trim(text));
      if (text.size() + rest.size() < size) ++line;
    }
  }
}

std::optional<int> to_id(std::optional<double> number) {
  if (!number || *number < 0 || *number > 1e9 || *number != std::floor(*number)) return std::nullopt;
  return static_cast<int>(*number);
}

std::optional<double> stamp_of(std::string_view line) {
  consume(line, "#");
  const auto unix_time = to_double(line);
  if (unix_time && *unix_time > 1e8) return to_seconds(from_unix_time(*unix_time).value_or(0));
  const auto date = contains(line, ":") ? read_date(line, {}) : std::nullopt;
  return date ? std::optional(to_seconds(date->time)) : std::nullopt;
}

Result<void> BadLines::result(const std::string& path, std::string_view lacking) const {
  if (count_ == 0) return {};
  return fail({.where = fmt::format("{}:{}", path, first_),
               .what = count_ == 1 ? fmt::format("line {} was left out", first_)
                                   : fmt::format("{} lines were left out, the first being line {}", count_, first_),
               .why = fmt::format("{} could not be read", lacking)});
}

std::optional<std::size_t> MetricTable::time_column(const TableHeader& header) {
  return header.find({"timestamp", "ts", "datetime", "wall_time", "unix_time", "time", "report_time", "date", "时间"});
}

MetricTable::MetricTable(Table table)
    : table_(std::move(table)),
      time_(time_column(table_.header())),
      date_(table_.header().find({"date"})),
      host_(table_.header().find({"host", "hostname", "node"})) {}

Result<void> MetricTable::read(Document& document, Digest& digest, const IsHeader& is_header,
                               const std::function<AddRow(const TableHeader&)>& prepare) {
  auto opened = Table::open(*document.bytes, document.path, is_header);
  if (!opened) return fail(opened.error());
  MetricTable table(std::move(*opened));
  const AddRow add_row = prepare(table.table_.header());
  SeriesSet set(document.path);
  BadLines bad;
  Result<bool> more;
  while ((more = table.table_.next()) && *more) {
    const bool is_row = !is_remark(table.table_.text()) ||
                        (is_spreadsheet_error(table.table_.cell(0)) && !table.table_.cell(1).empty());
    if (is_row && !add_row(table, set)) bad.note(table.table_.line());
  }
  table.list_unread_cells(document.path, digest);
  const bool empty = set.empty();
  auto moved = set.move_to(digest);
  if (!more) return fail(more.error());
  if (empty)
    return fail({.where = document.path, .what = "no measurements", .why = "no row has a time or step, and a value"});
  if (!moved) return moved;
  if (table.table_.date_doubt()) return fail(*table.table_.date_doubt());
  return bad.result(document.path, "the time, step or owner");
}

void MetricTable::list_unread_cells(const std::string& path, Digest& digest) const {
  for (const auto& [index, column] : columns_) {
    if (!column.is_numeric || column.unread == 0) continue;
    digest.coverage.skipped.push_back(
        {path,
         say("column {0} has cells that are no numbers and count as unknown: {1}, the first being \"{2}\" in line {3}",
             "{0} 列有 {1} 个单元格不是数字，按未知处理；第一个是第 {3} 行的“{2}”", table_.header().names[index],
             column.unread, column.first_cell, column.first_line)});
  }
}

std::optional<Quantity> MetricTable::quantity(std::size_t column) {
  const std::optional<Quantity> read = table_.quantity(column);
  const std::string_view cell = table_.cell(column);
  Column& seen = columns_[column];
  seen.is_numeric |= read || is_spreadsheet_error(cell);
  if (!read && !is_no_value(cell) && seen.unread++ == 0) {
    seen.first_line = table_.line();
    seen.first_cell = shorten(without_secrets(std::string(cell)), 40);
  }
  return read;
}

std::optional<double> MetricTable::number(std::optional<std::size_t> column) {
  const auto read = column ? quantity(*column) : std::nullopt;
  return read ? std::optional(read->value) : std::nullopt;
}

std::string MetricTable::text(std::optional<std::size_t> column) const {
  return std::string(column ? table_.cell(*column) : "");
}

std::optional<double> MetricTable::seconds() {
  auto time = time_ ? table_.time(*time_) : std::nullopt;
  if (!time) return std::nullopt;
  if (*time < kDay && date_ && date_ != time_) {
    *time += table_.time(*date_).value_or(0);
  } else if (*time < kDay && contains(table_.cell(*time_), ":")) {
    *time += (last_time_ - *time + kDay / 2) / kDay * kDay;
    last_time_ = *time;
  }
  return to_seconds(*time);
}

Row MetricTable::row(double x, std::span<const Reading> readings) const {
  return {x, readings, table_.line(), table_.text()};
}

}  // namespace faultline
