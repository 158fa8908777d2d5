#include "diagnose/nodes/dump_folders.h"

#include <algorithm>
#include <map>

#include "base/strings.h"
#include "base/time.h"
#include "diagnose/causes/fault.h"
#include "model/state_keys.h"

namespace faultline {
namespace {

std::optional<Time> time_of_dump(std::string_view path) {
  if (contains(path, "hisi_logs/")) return find_time(after(after(path, "hisi_logs/"), "/"), "%Y%m%d%H%M%S-");
  if (!base_name(path).starts_with("vmcore")) return std::nullopt;
  const std::string_view folder = base_name(path.substr(0, path.rfind('/')));
  // Windows allows no colon in a name, so archivers and people replace it.
  for (const char* format : {"%Y-%m-%d-%H:%M:%S", "%Y-%m-%d-%H_%M_%S", "%Y-%m-%d-%H-%M-%S", "%Y.%m.%d-%H:%M:%S"}) {
    if (const std::optional<Time> time = find_time(folder, format)) return time;
  }
  return std::nullopt;
}

// A dump holds the kernel's whole ring buffer. Its last event is the crash, and uptimes say how old the others are.
void date_by_folder(const std::vector<Quote*>& quotes, Time dumped) {
  Duration latest = 0;
  for (const Quote* quote : quotes) latest = std::max(latest, uptime_of(quote->text).value_or(0));
  for (Quote* quote : quotes) quote->time = dumped - (latest - uptime_of(quote->text).value_or(latest));
}

}  // namespace

void apply_dump_folders(Digest& digest) {
  std::map<std::pair<std::string_view, std::string_view>, std::optional<int>> device_of_folder;
  for (const Attribute& attribute : digest.attributes) {
    if (attribute.key == state::kFolder)
      device_of_folder[{attribute.quote.node, attribute.value}] = attribute.who.device;
  }
  std::map<std::pair<std::string_view, std::string_view>, std::vector<Quote*>> undated;
  for (Event& event : digest.events) {
    if (event.source != Source::kDevice && event.source != Source::kHost) continue;
    const Quote& quote = event.quote;
    const auto device = device_of_folder.find({quote.node, before(after(quote.file, "hisi_logs/"), "/")});
    if (device != device_of_folder.end()) {
      event.who.device = device->second;
      event.captures["device"] = std::to_string(device->second.value_or(0));
    }
    if (quote.time) continue;
    std::vector<Quote*>& of_file = undated[{quote.node, quote.file}];
    of_file.push_back(&event.quote);
    if (event.last) of_file.push_back(&*event.last);
  }
  for (const auto& [file, quotes] : undated) {
    if (const std::optional<Time> dumped = time_of_dump(file.second)) date_by_folder(quotes, *dumped);
  }
}

}  // namespace faultline
