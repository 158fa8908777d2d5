// The history as a file: JSON, with one line for each link and metric.
#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

#include "base/json.h"
#include "base/output/output.h"
#include "base/strings.h"
#include "base/unicode.h"
#include "live/probe/judge/history.h"

namespace faultline::probe {
namespace {

constexpr std::int64_t kLastSecond = 253402300799;  // of the year 9999

std::string text_of(const Sample& sample) { return fmt::format("[{},{:.5g}]", sample.time / kSecond, sample.value); }

std::optional<Time> time_from_seconds(const Json& json) {
  const std::optional<std::int64_t> seconds = json.integer();
  return seconds && *seconds >= 0 && *seconds <= kLastSecond ? std::optional(*seconds * kSecond) : std::nullopt;
}

std::optional<Sample> sample_from(const Json& json) {
  if (json.items().size() != 2) return std::nullopt;
  const std::optional<Time> time = time_from_seconds(json.items()[0]);
  const std::optional<double> value = json.items()[1].number();
  return time && value && *value >= 0 && *value < 1e18 ? std::optional(Sample{*time, *value}) : std::nullopt;
}

std::optional<History::Record> record_from(const Json& json) {
  History::Record record{.baseline = sample_from(json["baseline"])};
  if (json["recent"].kind() != Json::Kind::kArray || (!record.baseline && !json["baseline"].is_null()))
    return std::nullopt;
  for (const Json& item : json["recent"].items()) {
    const std::optional<Sample> sample = sample_from(item);
    if (!sample) return std::nullopt;
    record.recent.push_back(*sample);
  }
  if (const std::optional<Time> since = time_from_seconds(json["bad_since"])) {
    record.bad = {*since, sample_from(json["last_good"])};
  }
  const bool lost_last_good = record.bad && !record.bad->last_good && !json["last_good"].is_null();
  if (lost_last_good || (!record.bad && !json["bad_since"].is_null())) return std::nullopt;
  return record;
}

}  // namespace

Result<History> History::parse(std::string_view text) {
  History history;
  consume(text, "\xef\xbb\xbf");
  if (trim(text).empty()) return history;
  const Result<Json> json = parse_json(text);
  if (!json) return fail({.what = "this is not a probe history", .why = reason(json.error())});
  const std::string_view schema = (*json)["schema"].string();
  if (schema != kHistorySchema) {
    if (!schema.starts_with(before(kHistorySchema, "/"))) return fail({.what = "this is not a probe history"});
    return fail({.what = fmt::format("a newer faultline wrote this history ({})", shorten(schema, 60))});
  }
  if ((*json)["links"].kind() != Json::Kind::kObject) return fail({.what = "the history has no list of links"});
  for (const auto& [port, software] : (*json)["software"].members()) history.software_[port] = software.string();
  for (const auto& [key, value] : (*json)["links"].members()) {
    std::optional<Record> record = record_from(value);
    if (!record) return fail({.what = fmt::format("the entry for '{}' is damaged", shorten(key, 200))});
    history.records_[key] = std::move(*record);
  }
  return history;
}

std::string History::dump() const {
  std::string out = fmt::format("{{\"schema\": \"{}\",\n\"software\": {{", kHistorySchema);
  const auto begin_member = [&](const std::string& key) {
    out += out.back() == '{' ? "\n" : ",\n";
    append_json_string(out, key);
    out += ": ";
  };
  for (const auto& [port, software] : software_) {
    begin_member(port);
    append_json_string(out, software);
  }
  out += "},\n\"links\": {";
  for (const auto& [key, record] : records_) {
    begin_member(key);
    std::vector<std::string> recent;
    for (const Sample& sample : record.recent) recent.push_back(text_of(sample));
    out += "{\"recent\": [" + join(recent, ",") + "]";
    if (record.baseline) out += ", \"baseline\": " + text_of(*record.baseline);
    if (record.bad) out += fmt::format(", \"bad_since\": {}", record.bad->since / kSecond);
    if (record.bad && record.bad->last_good) out += ", \"last_good\": " + text_of(*record.bad->last_good);
    out += "}";
  }
  return out + "}}\n";
}

Result<History> load_history(const std::string& path) {
  if (access(path.c_str(), F_OK) != 0 && errno == ENOENT) return History();
  const Result<std::string> text = read_file(path, kLargestHistory);
  if (!text) return fail(text.error());
  return History::parse(*text).map_error([&](Error error) {
    error.where = path;
    error.hint = "the file was left as it is; move it away to start a new history";
    return error;
  });
}

Result<Hindsight> update_history(const std::string& path, const Survey& survey, const Sweep& sweep,
                                 const Occasion& occasion) {
  // A file of its own, since the history is replaced whole. Where the file system has no locks, go on without.
  const Result<Descriptor> lock = open_output(path + ".lock", output::kAnyContent);
  constexpr int kLockTries = 600;
  for (int i = 0; lock && flock(lock->get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK; ++i) {
    if (i == kLockTries) return fail({.where = path, .what = "another sweep keeps the history locked"});
    usleep(50 * kMillisecond);
  }
  Result<History> history = load_history(path);
  if (!history) return fail(history.error());
  Hindsight hindsight = history->update(survey, sweep, occasion);
  if (const Result<void> written = write_output(path, output::kProbeHistory, history->dump()); !written)
    return fail(written.error());
  return hindsight;
}

}  // namespace faultline::probe
