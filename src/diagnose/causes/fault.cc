#include "diagnose/causes/fault.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>
#include <tuple>

#include "base/large_vector.h"
#include "base/strings.h"

namespace faultline {
namespace {

// An excerpt of a log may start only just before the failure, so the job is taken to be at least this old.
constexpr Duration kShortestJob = 2 * kMinute;
constexpr Duration kLongestUnseenWait = 70 * kMinute;
constexpr Duration kAftermath = 2 * kMinute;
// A device's state says little about a job that ran more than this long before or after it was read.
constexpr Duration kStateHolds = kDay;
constexpr int kMostDevices = 256;

std::string_view capture(const Event& event, const char* name) {
  const auto found = event.captures.find(name);
  return found == event.captures.end() ? std::string_view() : found->second;
}

// A node's log names the device, process or rank that a line is about.
std::optional<int> named_or(const Occurrence& occurrence, const char* name, std::optional<int> writer) {
  const std::optional<int> named = occurrence.in_job ? std::nullopt : to_int(capture(*occurrence.event, name));
  return named ? named : writer;
}

std::optional<Time> last_time(const Occurrence& occurrence) {
  const Event& event = *occurrence.event;
  if (!occurrence.time || !event.last || !event.last->time) return occurrence.time;
  return in_year_near(*event.last->time, *occurrence.time);
}

const Quote& last_quote(const Event& event) { return event.last ? *event.last : event.quote; }

Age age_of(Time time, const NodeSpan& span, Duration margin) {
  const std::optional<Time> stop = stop_of(span);
  if (!stop) return span.job_began && time < *span.job_began - kShortestJob - margin ? Age::kBefore : Age::kUnknown;
  const Time earliest = span.job_began ? std::min(*span.job_began, *stop - kShortestJob) : *stop - kLongestUnseenWait;
  if (time < earliest - margin) return Age::kBefore;
  return time > std::max(*stop, span.logs_end.value_or(*stop)) + kAftermath + margin ? Age::kAfter : Age::kDuring;
}

void place_in_time(Fault& fault, const Occurrence& occurrence) {
  fault.first = fault.time = occurrence.time;
  fault.last = last_time(occurrence);
  fault.quote = &fault.event->quote;
  fault.standing = fault.event->source == Source::kState && capture(*fault.event, "when").empty();
  const Duration margin = fault.standing ? kStateHolds : 0;
  const std::optional<Time> stop = stop_of(*fault.span);
  if (!fault.in_job && fault.time && stop) {
    const auto remoteness = [&](Time time) {
      return std::pair(age_of(time, *fault.span, margin) != Age::kDuring, std::abs(time - *stop));
    };
    if (remoteness(*fault.last) < remoteness(*fault.first)) {
      fault.time = fault.last;
      fault.quote = &last_quote(*fault.event);
    }
  }
  if (!fault.time && !fault.in_job) {
    fault.quote = &last_quote(*fault.event);
    fault.uptime = uptime_of(fault.quote->text);
  }
  if (fault.in_job) {
    fault.age = Age::kDuring;
  } else if (fault.time) {
    fault.age = age_of(*fault.time, *fault.span, margin);
  }
}

// Loose files name no machine. They are taken for the job's if there is only one that they could be from.
class Machines {
 public:
  Machines(std::span<const Occurrence> occurrences, const Focus& focus) : focus_(focus) {
    for (const Place& culprit : focus.culprits) {
      if (culprit.pid) by_pid_.try_emplace(*culprit.pid, culprit.node);
    }
    std::set<std::string_view> named;
    for (const Occurrence& occurrence : occurrences) {
      if (!occurrence.place.node.empty()) named.insert(occurrence.place.node);
    }
    one_named_ = named.size() == 1;
  }

  [[nodiscard]] std::string of(const Occurrence& occurrence) const {
    const Place& place = occurrence.place;
    if (occurrence.in_job || focus_.nodes.contains(place.node)) return place.node;
    const auto culprit = by_pid_.find(named_or(occurrence, "pid", place.pid).value_or(-1));
    if (culprit != by_pid_.end() && (place.node.empty() || culprit->second.empty())) return culprit->second;
    if (focus_.nodes.size() != 1) return place.node;
    const std::string& only = focus_.nodes.begin()->first;
    return place.node.empty() || (only.empty() && one_named_) ? only : place.node;
  }

 private:
  const Focus& focus_;
  std::map<int, std::string> by_pid_;
  bool one_named_ = false;
};

// The lines that end faults. One that gives no code, key or device ends the fault whatever that is.
class Clearings {
 public:
  void add(const Occurrence& clearing) {
    const Occurrence*& latest = latest_[key_of(clearing, kEveryPart)];
    if (latest == nullptr || follows(clearing, *latest)) latest = &clearing;
  }

  [[nodiscard]] const Occurrence* after(const Occurrence& raised) const {
    for (int parts = kEveryPart; parts >= 0 && !latest_.empty(); --parts) {
      const auto found = latest_.find(key_of(raised, parts));
      if (found != latest_.end() && follows(*found->second, raised)) return found->second;
    }
    return nullptr;
  }

 private:
  static constexpr int kEveryPart = 15;
  using Key = std::tuple<std::string_view, std::string_view, std::string, std::string_view, int, std::string>;

  static Key key_of(const Occurrence& occurrence, int parts) {
    const Event& event = *occurrence.event;
    std::string code = (parts & 1) != 0 ? lower(capture(event, "code")) : "";
    if (code.starts_with("0x")) code.erase(0, 2);
    return {occurrence.place.node,
            event.rule,
            std::move(code),
            (parts & 2) != 0 ? capture(event, "key") : "",
            (parts & 4) != 0 ? named_or(occurrence, "device", occurrence.place.device).value_or(-1) : -1,
            (parts & 8) != 0 ? plain_bus_id(capture(event, "bus_id")) : ""};
  }

  // If neither time nor line tells, the fault is left standing.
  static bool follows(const Occurrence& later, const Occurrence& earlier) {
    const std::optional<Time> then = last_time(earlier);
    const std::optional<Time> now = last_time(later);
    if (then && now && *then != *now) return *now > *then;
    const Quote& first = last_quote(*earlier.event);
    const Quote& second = last_quote(*later.event);
    return first.file == second.file && second.line > first.line;
  }

  std::map<Key, const Occurrence*> latest_;
};

}  // namespace

std::optional<Duration> uptime_of(std::string_view line) {
  if (!consume(line, "[")) return std::nullopt;
  const std::optional<double> seconds = to_double(before(line, "]"));
  if (!seconds || *seconds < 0 || *seconds > 1e10) return std::nullopt;
  return static_cast<Duration>(*seconds * kSecond);
}

std::string plain_bus_id(std::string_view bus_id) {
  const std::vector<std::string_view> parts = split(before(bus_id, "."), ':');
  if (parts.size() >= 2) return lower(fmt::format("{:0>2}:{:0>2}", parts[parts.size() - 2], parts.back()));
  const std::optional<std::uint64_t> packed = to_hex(bus_id);
  return packed ? fmt::format("{:02x}:{:02x}", (*packed >> 12) & 0xFF, (*packed >> 4) & 0xFF) : std::string(bus_id);
}

std::vector<Fault> gather_faults(std::span<const Occurrence> occurrences, const Focus& focus) {
  static const NodeSpan kNoSpan;
  static const Meaning kUnknown{.role = Role::kSymptom, .severity = Severity::kError, .vague = true};
  const Machines machines(occurrences, focus);
  std::map<std::pair<std::string, std::string>, int> device_at;
  std::map<std::pair<std::string, int>, std::string> bus_of;
  for (const BusAddress& address : focus.buses) {
    device_at[{address.node, plain_bus_id(address.bus_id)}] = address.device;
    bus_of[{address.node, address.device}] = plain_bus_id(address.bus_id);
  }
  Clearings clearings;
  for (const Occurrence& occurrence : occurrences) {
    if (occurrence.event->cleared) clearings.add(occurrence);
  }

  std::vector<Fault> faults;
  reserve_large(faults, occurrences.size());
  for (std::size_t i = 0; i < occurrences.size(); ++i) {
    const Occurrence& occurrence = occurrences[i];
    if (occurrence.event->cleared) continue;
    Fault& fault = faults.emplace_back(Fault{.index = i,
                                             .event = occurrence.event,
                                             .meaning = occurrence.meaning != nullptr ? occurrence.meaning : &kUnknown,
                                             .in_job = occurrence.in_job,
                                             .place = occurrence.place,
                                             .machine = machines.of(occurrence),
                                             .bus = plain_bus_id(capture(*occurrence.event, "bus_id")),
                                             .code = capture(*occurrence.event, "code")});
    fault.place.pid = named_or(occurrence, "pid", fault.place.pid);
    fault.place.rank = named_or(occurrence, "rank", fault.place.rank);
    std::optional<int>& device = fault.place.device = named_or(occurrence, "device", fault.place.device);
    if (device && (*device < 0 || *device >= kMostDevices)) device.reset();
    if (const auto at = device_at.find({fault.machine, fault.bus}); at != device_at.end()) device = at->second;
    if (const auto at = bus_of.find({fault.machine, device.value_or(-1)}); at != bus_of.end()) fault.bus = at->second;
    const bool of_a_host = fault.place.kind != PlaceKind::kSwitch && fault.place.kind != PlaceKind::kLink;
    if (!fault.in_job && !fault.place.rank && of_a_host)
      fault.place.kind = device ? PlaceKind::kDevice : PlaceKind::kNode;

    const auto span = focus.nodes.find(fault.machine);
    fault.span = span == focus.nodes.end() ? &kNoSpan : &span->second;
    place_in_time(fault, occurrence);
    if (const Occurrence* clearing = clearings.after(occurrence)) {
      fault.cleared = true;
      fault.ended = last_time(*clearing);
      fault.clearing = &last_quote(*clearing->event);
    }
  }
  return faults;
}

}  // namespace faultline
