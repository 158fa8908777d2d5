#include "read/metrics/recording.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "base/json.h"
#include "base/strings.h"
#include "base/unicode.h"
#include "read/bytes/kept_json.h"
#include "read/metrics/formats.h"
#include "read/metrics/reading.h"

namespace faultline {
namespace {

Json rounded(double value, double scale) {
  if (value == std::floor(value) && std::abs(value) < 9e18) return static_cast<std::int64_t>(value);
  return std::round(value * scale) / scale;
}

Json line_at(double time, std::string_view kind) { return Json::Object{{"time", rounded(time, 1000)}, {"kind", kind}}; }

}  // namespace

std::string recording_header(std::string_view host) {
  return Json(Json::Object{{"schema", kRecordingSchema}, {"host", host}}).dump() + "\n";
}

std::string recording_sample(double time, const SeriesKey& key, std::span<const Reading> readings) {
  Json line = line_at(time, name_of(key.subject));
  if (key.who.pid) line.add("pid", key.who.pid);
  if (key.who.rank) line.add("rank", key.who.rank);
  if (key.who.device) line.add("device", key.who.device);
  if (!key.name.empty()) line.add("name", key.name);
  Json values = Json::Object();
  for (const Reading& reading : readings) values.add(std::string(reading.metric), rounded(reading.value, 10));
  line.add("values", std::move(values));
  return line.dump() + "\n";
}

std::string recording_problem(double time, std::string_view tool, std::string_view problem, std::string_view detail) {
  Json line = line_at(time, problem);
  line.add("tool", tool);
  line.add("detail", shorten(detail, 200));
  return line.dump() + "\n";
}

std::string recording_gap(double time) { return line_at(time, "gap").dump() + "\n"; }

namespace {

// It comes first unless the lines were sorted.
std::string_view header_line(std::string_view head) {
  for (const NumberedLine& line : numbered_lines(head)) {
    if (line.text.starts_with('{') && contains(line.text, "\"faultline.recording/")) return line.text;
  }
  return {};
}

}  // namespace

bool is_recording(const Document& document) {
  return trim(document.head).starts_with('{') && !header_line(document.head).empty();
}

Result<void> read_recording(Document& document, Digest& digest) {
  const auto header = parse_json(header_line(document.head));
  if (!header || (*header)["schema"].string() != kRecordingSchema) {
    return fail({.where = document.path,
                 .what = "this recording has a format that is not known",
                 .why = fmt::format("this version reads {}", kRecordingSchema),
                 .hint = "read it with the version of faultline that made it, or a later one"});
  }
  std::string host((*header)["host"].string());
  SeriesSet set(document.path);
  BadLines bad;
  std::optional<std::int64_t> broken;  // forgiven if it is the last line, which a kill may have cut
  std::map<std::pair<std::string, bool>, std::pair<int, std::string>> problems;
  bool has_gap = false;
  auto read = for_each_line(document, [&](std::int64_t line, std::string_view text) {
    if (is_remark(text)) return;
    if (broken) bad.note(*std::exchange(broken, std::nullopt));
    const auto parsed = parse_json(text);
    if (!parsed) {
      if (text.ends_with('}') && std::ranges::count(text, '{') == std::ranges::count(text, '}')) return bad.note(line);
      broken = line;
      return;
    }
    const Json& json = *parsed;
    if (!json["schema"].is_null()) host = json["host"].string();  // of the next, where several were joined
    const std::string_view kind = json["kind"].string();
    has_gap = has_gap || kind == "gap";
    if ((kind == "timeout" || kind == "failed") && problems.size() < 100) {
      auto& [count, detail] = problems[{std::string(json["tool"].string()), kind == "timeout"}];
      if (count++ == 0) detail = json["detail"].string();
    }
    const auto subject = from_name<Subject>(kind);
    if (!subject) return;
    const auto time = moment_in(json["time"]);
    std::vector<Reading> readings;
    bool is_whole = time.has_value();
    const auto read_number = [&](const Json& value) {
      const auto number = number_in(value);
      is_whole &= number || value.is_null();
      return number;
    };
    for (const auto& [name, value] : json["values"].members()) {
      if (const auto number = read_number(value)) readings.push_back({name, *number});
    }
    const Who who{.host = host,
                  .pid = to_id(read_number(json["pid"])),
                  .rank = to_id(read_number(json["rank"])),
                  .device = to_id(read_number(json["device"]))};
    if (!is_whole) return bad.note(line);
    set.add({*subject, who, std::string(json["name"].string())}, {to_seconds(*time), readings, line, text});
  });
  for (const auto& [tool, problem] : problems) {
    digest.coverage.notes.push_back(
        tool.second
            ? say("{0} hung on {1} and was timed out; {2} of its samples are missing.",
                  "{1} 上的 {0} 无响应，已超时终止；缺少 {2} 次采样。", tool.first, host, problem.first)
            : say("{0} failed on {1}; {2} of its samples are missing: {3}",
                  "{1} 上的 {0} 执行失败，缺少 {2} 次采样：{3}", tool.first, host, problem.first, problem.second));
  }
  if (has_gap) {
    digest.coverage.notes.push_back(say("The recording of {} reached its size limit, and its middle was dropped.",
                                        "{} 的记录达到大小上限，中间部分已被丢弃。", host));
  }
  auto moved = set.move_to(digest);
  if (!read) return read;
  return moved ? bad.result(document.path, "JSON, a time or a number") : moved;
}

}  // namespace faultline
