// The events that ascend-fd's catalogue found. Our own rules judge their lines again.
#include <algorithm>
#include <map>
#include <set>

#include "base/strings.h"
#include "base/unicode.h"
#include "knowledge/secrets/mask.h"
#include "read/ascend_fd/catalogue_codes.h"
#include "read/ascend_fd/cleaned.h"
#include "read/ascend_fd/contents.h"
#include "read/lines/source_kind.h"

namespace faultline::ascend_fd {
namespace {

using CleanedEvents = std::vector<const Json*>;

constexpr std::size_t kLongestEventText = 500;

// A path by which the readers take the lines for that kind of log.
std::string log_name_of(const Json& event) {
  const std::string_view kind = event["type"].string();
  std::string name(base_name(event["source_file"].string()));
  if (name.empty()) name = "log";
  if (kind == "CANN_Plog") return std::string(kPlogFolder) + name;
  if (kind == "OS" || kind.starts_with("OS-"))
    return source_of(name, event["key_info"].string()) == Source::kHost ? name : "dmesg-" + name;
  const std::optional<int> device = id_in(event["source_device"]);
  std::string of_device = device ? fmt::format("device-{}/{}", *device, name) : name;
  if (kind == "CANN_Device") return of_device;
  if (kind.starts_with("NPU_")) return (kind == "NPU_History" ? "hisi_logs/" : "slog/") + of_device;
  for (const auto& [start, folder] : {std::pair{"DL_Volcano_S", "volcano-scheduler/"},
                                      {"DL_Volcano_C", "volcano-controller/"},
                                      {"DL_Docker", "ascend-docker-runtime/"},
                                      {"DL_Npu", "npu-exporter/"},
                                      {"DL_", "devicePlugin/"},
                                      {"NodeD", "noded/"},
                                      {"BMC", "bmc_log/"},
                                      {"LCNE", "lcne_log/"}}) {
    if (kind.starts_with(start)) return folder + name;
  }
  return name;
}

// In the order of their times, each once.
std::string lines_of(const CleanedEvents& events) {
  std::vector<std::pair<std::string_view, std::string_view>> timed;
  std::vector<std::string_view> blocks;
  for (const Json* event : events) {
    const std::string_view text = (*event)["key_info"].string();
    if (contains(text, "\n")) blocks.push_back(text);
    timed.emplace_back((*event)["occur_time"].string(), text);
    for (const Json& again : (*event)["occurrence"].items()) {
      if (again.items().size() == 2) timed.emplace_back(again.items()[0].string(), again.items()[1].string());
    }
  }
  std::ranges::stable_sort(timed, {}, [](const auto& one) { return one.first; });
  constexpr std::size_t kMostBlocksSearched = 100;
  blocks.resize(std::min(blocks.size(), kMostBlocksSearched));
  std::set<std::string_view> seen;
  std::string lines;
  for (const auto& one : timed) {
    const std::string_view text = one.second;
    // A traceback's lines may be events of their own as well.
    const auto holds = [&](std::string_view block) { return block.size() > text.size() && contains(block, text); };
    if (seen.insert(text).second && std::ranges::none_of(blocks, holds)) lines.append(text).append("\n");
  }
  return lines;
}

Event event_of(const Json& cleaned, std::string_view file, Source source) {
  std::string text(trim(cleaned["key_info"].string()));
  std::ranges::replace(text, '\n', ' ');
  return {.who = {.device = id_in(cleaned["source_device"])},
          .quote = {.file = file, .text = shorten(text, kLongestEventText)},
          .source = source,
          .rule = std::string(kForeignEventRule),
          .captures = {{"code", std::string(cleaned["event_code"].string())}}};
}

// Of a check of device state only the result is kept, so that is taken on trust.
Event state_event_of(const Json& cleaned, const CleanedFile& file) {
  Event event = event_of(cleaned, file.path, Source::kState);
  const std::string_view code = cleaned["event_code"].string();
  const auto known = std::ranges::find_if(catalogue_codes(), [&](const CatalogueCode& one) {
    return one.code == code && one.rule.starts_with("npu-state.");
  });
  if (known != catalogue_codes().end()) {
    constexpr std::size_t kLongestDetail = 60;
    const std::string_view last_line = trim(split(trim(cleaned["key_info"].string()), '\n').back());
    event.rule = known->rule;
    event.captures = {{"detail", shorten(last_line, kLongestDetail)}};
    if (event.rule == "npu-state.link-down") event.quote.time = time_in(cleaned["occur_time"]);
  } else if (code.starts_with("0x")) {
    event.rule = "npu-state.health-code";
    event.captures["code"] = code.substr(2);
  }
  return event;
}

void read_log_events(const CleanedFile& file, const std::string& name, const CleanedEvents& events, Digest& digest) {
  const std::string lines = lines_of(events);
  const Source source = source_of(name, lines);
  Digest facts = file.read_lines(name, lines);
  const std::size_t found = facts.events.size();
  for (const Json* cleaned : events) {
    const std::string_view text = (*cleaned)["key_info"].string();
    bool is_known = false;
    for (Event& event : std::span(facts.events).first(found)) {
      constexpr std::size_t kCompared = 200;  // a long line is quoted only in part
      const std::string_view start = trim(before(event.quote.text, kMasked).substr(0, kCompared));
      if (!contains(text, start)) continue;
      is_known |= !event.rule.empty();
      if (source <= Source::kService) continue;
      if (!event.who.device) event.who.device = id_in((*cleaned)["source_device"]);
      if (!event.quote.time) event.quote.time = time_in((*cleaned)["occur_time"]);
    }
    // With kState it counts as the node's, and so cannot make up a process of the job.
    if (!is_known) facts.events.push_back(event_of(*cleaned, file.path + "/" + name, Source::kState));
  }
  append(digest, std::move(facts));
}

void read_event_list(const CleanedFile& file, const CleanedEvents& events, Digest& digest) {
  std::map<std::string, CleanedEvents> by_log;
  for (const Json* event : events) {
    if (trim((*event)["key_info"].string()).empty()) {
      digest.events.push_back(event_of(*event, file.path, Source::kState));
      digest.events.back().quote = file.quote("event_code", (*event)["event_code"]);
    } else if ((*event)["source_file"].string().starts_with("npu_info")) {
      digest.events.push_back(state_event_of(*event, file));
    } else {
      by_log[log_name_of(*event)].push_back(event);
    }
  }
  for (const auto& [name, of_log] : by_log) read_log_events(file, name, of_log, digest);

  for (const auto& [key, component] : kVersionKeys) {
    const Json& version = file.json[key];
    if (version.string().empty()) continue;
    digest.attributes.push_back({.quote = file.quote(key, version),
                                 .key = fmt::format("version.{}", component),
                                 .value = std::string(version.string())});
  }
}

}  // namespace

void read_events(const CleanedFile& file, Digest& digest) {
  CleanedEvents events;
  for (const auto& [code, list] : file.json.members()) {
    for (const Json& event : list.items()) events.push_back(&event);
  }
  read_event_list(file, events, digest);
}

void read_root_causes(const CleanedFile& file, Digest& digest) {
  CleanedEvents events;
  for (const auto& [device, response] : file.json["response"].members()) {
    for (const auto& [code, cause] : response["root_causes"].members()) {
      for (const Json& event : cause["events_attribute"].items()) events.push_back(&event);
    }
  }
  read_event_list(file, events, digest);
}

}  // namespace faultline::ascend_fd
