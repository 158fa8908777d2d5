// Step timers that a job wrote to a file of their own.
#include <algorithm>
#include <cmath>
#include <map>

#include "base/json.h"
#include "base/strings.h"
#include "model/metrics.h"
#include "read/bytes/kept_json.h"
#include "read/bytes/name_numbers.h"
#include "read/metrics/formats.h"
#include "read/metrics/reading.h"
#include "read/metrics/timer_names.h"

namespace faultline {
namespace {

enum class Use { kNone, kStep, kRank, kLocalRank, kPid, kHost, kStage, kTime, kBatch, kLoss, kTimer };

struct Field {
  Use use = Use::kNone;
  TimerName timer;
};

Field field_named(const std::string& name, std::string_view unit = {}) {
  static const std::map<std::string_view, Use> kUses = {
      {"rank", Use::kRank},
      {"global_rank", Use::kRank},
      {"rank_id", Use::kRank},
      {"local_rank", Use::kLocalRank},
      {"pid", Use::kPid},
      {"host", Use::kHost},
      {"hostname", Use::kHost},
      {"node", Use::kHost},
      {"stage", Use::kStage},
      {"pp_rank", Use::kStage},
      {"pp_stage", Use::kStage},
      {"ts", Use::kTime},
      {"timestamp", Use::kTime},
      {"wall_time", Use::kTime},
      {"global_batch_size", Use::kBatch},
  };
  if (const auto found = kUses.find(name); found != kUses.end()) return {found->second};
  if (unit.empty() && names_step_number(name)) return {Use::kStep};
  if (names_loss(name)) return {Use::kLoss};
  auto timer = timer_named(seconds_in(unit) ? name + "_" + std::string(unit) : name);
  return timer ? Field{Use::kTimer, std::move(*timer)} : Field{};
}

// One line of either kind of file.
struct StepRecord {
  SeriesKey key;
  std::optional<double> step;
  std::vector<Reading> readings;
  bool timed = false;

  // `field` must outlive the record.
  void take(const Field& field, std::optional<Quantity> number, std::string_view text) {
    const auto value = number ? std::optional(number->value) : std::nullopt;
    const auto id = to_id(value);
    switch (field.use) {
      case Use::kStep:
        step = value;
        break;
      case Use::kRank:
        key.who.rank = id < kMaxRanks ? id : std::nullopt;
        break;
      case Use::kLocalRank:
        key.who.local_rank = id;
        break;
      case Use::kPid:
        key.who.pid = id;
        break;
      case Use::kHost:
        key.who.host = text;
        break;
      case Use::kStage:
        key.name = id ? std::to_string(*id) : "";
        break;
      case Use::kLoss:
        if (value || is_not_finite(text)) readings.push_back({metric::kBadLoss, value ? 0.0 : 1.0});
        break;
      case Use::kBatch:
        if (value) readings.push_back({metric::kBatch, *value});
        break;
      case Use::kTime:
        take_time(value, text);
        break;
      case Use::kTimer:
        // A field called "time" may hold the clock or the step's length.
        if (!value || (*value > 1e8 && !field.timer.seconds)) return take_time(value, text);
        readings.push_back(
            {field.timer.column, *value * seconds_in(number->unit).value_or(field.timer.seconds.value_or(1))});
        timed = true;
        break;
      case Use::kNone:
        break;
    }
  }

  void take_time(std::optional<double> value, std::string_view text) {
    if (value) {
      if (const auto time = from_unix_time(*value)) readings.push_back({metric::kTime, to_seconds(*time)});
    } else if (const auto date = read_date(text, {})) {
      readings.push_back({metric::kTime, to_seconds(date->time)});
    }
  }
};

using Fields = std::map<std::string, Field, std::less<>>;

// Python writes NaN and Infinity bare, which is no JSON.
Result<Json> parse_record(std::string_view line) {
  auto json = parse_json(line);
  if (json) return json;
  std::string mended;
  while (!line.empty()) {
    const bool is_value = mended.ends_with(": ") || mended.ends_with(':');
    if (is_value && (consume(line, "NaN") || consume(line, "Infinity") || consume(line, "-Infinity"))) {
      mended += "\"nan\"";
    } else {
      mended += line[0];
      line.remove_prefix(1);
    }
  }
  return parse_json(mended);
}

StepRecord record_of(const Json& json, Fields& fields) {
  StepRecord record;
  for (const auto& [key, value] : json.members()) {
    auto known = fields.find(key);
    if (known == fields.end()) known = fields.emplace(key, field_named(column_name(key))).first;
    if (known->second.use == Use::kNone) continue;
    record.take(known->second, value.number() ? Quantity{*value.number()} : read_quantity(value.string(), {}),
                value.string());
  }
  return record;
}

std::optional<int> rank_in_path(std::string_view path) {
  const std::optional<int> named = number_named(base_name(path), "rank");
  return named ? named : rank_of_folder(path);
}

// Knows a row of totals in any language: its step is the sum of those above, and so is its rank or its first timer; or
// it alone has no time, and its step is far beyond theirs.
class Sums {
 public:
  bool are_in(const StepRecord& record) {
    const auto timer = std::ranges::find_if(record.readings,
                                            [](const Reading& one) { return one.metric.starts_with(metric::kTimer); });
    const double seconds = timer == record.readings.end() ? 0 : timer->value;
    const bool adds_up = (ranks_ > 0 && record.key.who.rank == ranks_ && steps_ > last_step_ + 1) ||
                         std::abs(seconds - seconds_) < 0.001 * seconds_;
    if (rows_ > 2 && record.step == steps_ && adds_up) return true;
    if (alone_lacks_time(record) && record.step > 2 * last_step_ + 1) return true;
    ++rows_;
    rows_with_time_ += has_time(record) ? 1 : 0;
    last_step_ = std::max(last_step_, record.step.value_or(0));
    steps_ += record.step.value_or(0);
    ranks_ += record.key.who.rank.value_or(0);
    seconds_ += seconds;
    return false;
  }

  [[nodiscard]] bool alone_lacks_time(const StepRecord& record) const {
    return 2 * rows_with_time_ > rows_ && !has_time(record);
  }

 private:
  static bool has_time(const StepRecord& record) {
    return std::ranges::any_of(record.readings, [](const Reading& one) { return one.metric == metric::kTime; });
  }

  std::int64_t rows_ = 0;
  std::int64_t rows_with_time_ = 0;
  std::int64_t ranks_ = 0;
  double last_step_ = 0;
  double steps_ = 0;
  double seconds_ = 0;
};

std::vector<Field> fields_of(const TableHeader& header) {
  std::vector<Field> fields;
  for (std::size_t i = 0; i < header.names.size(); ++i) fields.push_back(field_named(header.names[i], header.units[i]));
  return fields;
}

bool is_step_header(const TableHeader& header) {
  if (std::ranges::none_of(header.names, names_step_number)) return false;
  const std::vector<Field> fields = fields_of(header);
  return std::ranges::count(fields, Use::kStep, &Field::use) > 0 &&
         std::ranges::count(fields, Use::kTimer, &Field::use) > 0;
}

}  // namespace

bool is_step_jsonl(const Document& document) {
  if (!contains(document.head, "{\"")) return false;
  // A job's output may start with such records and end in a traceback. Its steps are read as it is scanned.
  const std::string_view name = base_name(document.path);
  if (contains(name, ".log") || contains(name, ".out") || contains(name, ".err")) return false;
  // The first records may describe the run. A file with messages in it is a log, which must be scanned.
  Fields fields;
  const auto lines = numbered_lines(document.head);
  for (std::size_t i = 0; i < std::min<std::size_t>(lines.size(), 5); ++i) {
    if (is_remark(lines[i].text)) continue;
    const auto json = parse_record(lines[i].text);
    if (!json || !(*json)["message"].is_null() || !(*json)["msg"].is_null()) return false;
    if (const StepRecord record = record_of(*json, fields); record.step && record.timed) return true;
  }
  return false;
}

Result<void> read_step_jsonl(Document& document, Digest& digest) {
  SeriesSet set(document.path);
  Fields fields;
  BadLines bad;
  const auto named_rank = rank_in_path(document.path);
  auto read = for_each_line(document, [&](std::int64_t line, std::string_view text) {
    if (is_remark(text)) return;
    const auto json = parse_record(text);
    if (!json) return bad.note(line);
    if (fields.size() > 1000) fields.clear();
    StepRecord record = record_of(*json, fields);
    if (!record.key.who.rank) record.key.who.rank = named_rank;
    if (record.step) set.add(record.key, {*record.step, record.readings, line, text});
  });
  auto moved = set.move_to(digest);
  if (!read) return read;
  return moved ? bad.result(document.path, "JSON") : moved;
}

bool is_step_array(const Document& document) {
  std::string_view head = trim(document.head);
  if (!consume(head, "[") || !trim(head).starts_with('{')) return false;
  Fields fields;
  const StepRecord first = record_of(parse_record(std::string(before(head, "}")) + "}").value_or(Json()), fields);
  return first.step && first.timed;
}

Result<void> read_step_array(Document& document, Digest& digest) {
  const auto text = read_json_text(document, kLargestJson);
  if (!text) return fail(text.error());
  const auto json = parse_record(*text);
  if (!json) return fail({.where = document.path, .what = json.error().what, .why = json.error().why});
  SeriesSet set(document.path);
  Fields fields;
  const auto named_rank = rank_in_path(document.path);
  for (const Json& item : json->items()) {
    StepRecord record = record_of(item, fields);
    if (!record.key.who.rank) record.key.who.rank = named_rank;
    if (record.step) set.add(record.key, {*record.step, record.readings, 0, item.dump()});
  }
  return set.move_to(digest);
}

bool is_step_table(const Document& document) { return has_table_header(document.head, is_step_header); }

Result<void> read_step_table(Document& document, Digest& digest) {
  return MetricTable::read(document, digest, is_step_header, [&](const TableHeader& header) -> MetricTable::AddRow {
    const std::vector<Field> fields = fields_of(header);
    return [fields, named_rank = rank_in_path(document.path), sums = Sums(),
            has_rank = std::ranges::count(fields, Use::kRank, &Field::use) > 0](MetricTable& table,
                                                                                SeriesSet& set) mutable {
      StepRecord record;
      if (!has_rank) record.key.who.rank = named_rank;
      bool has_label = false;  // such as "Maximum", in the place of its time
      for (std::size_t column = 0; column < fields.size(); ++column) {
        const Use use = fields[column].use;
        if (use == Use::kNone) continue;
        const std::string_view cell = table.cells().cell(column);
        const bool may_be_label = use == Use::kTime && !cell.starts_with('#');
        has_label |= may_be_label && std::ranges::none_of(cell, is_digit) && !is_no_value(cell);
        const auto number = may_be_label        ? table.cells().quantity(column)
                            : use == Use::kHost ? std::nullopt
                                                : table.quantity(column);
        record.take(fields[column], number, cell);
      }
      if (sums.are_in(record)) return true;
      if (!record.step || (has_rank && !record.key.who.rank) || (has_label && sums.alone_lacks_time(record)))
        return false;
      set.add(record.key, table.row(*record.step, record.readings));
      return true;
    };
  });
}

}  // namespace faultline
