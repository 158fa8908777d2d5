#include "diagnose/nodes/device_state.h"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "base/strings.h"
#include "diagnose/causes/fault.h"
#include "model/state_keys.h"

namespace faultline {
namespace {

// HCCL's default retries outlast a link that is down for less than this.
constexpr Duration kLongestFlap = 30 * kSecond;

using Readings = std::vector<const Attribute*>;
using ReadingKey = std::pair<std::string_view, std::optional<int>>;  // and the device
using Snapshot = std::map<ReadingKey, Readings>;                     // one transcript

const Readings& readings_in(const Snapshot& snapshot, const ReadingKey& key) {
  static const Readings kNone;
  const auto found = snapshot.find(key);
  return found == snapshot.end() ? kNone : found->second;
}

const Attribute* first_fault(const Readings& readings) {
  const auto found = std::ranges::find_if(readings, [](const Attribute* one) { return one->value != state::kSound; });
  return found == readings.end() ? nullptr : *found;
}

Event event_of(const Attribute& reading, std::string_view rule, std::string detail = {}) {
  Event event{
      .who = reading.who, .quote = reading.quote, .source = Source::kState, .rule = fmt::format("npu-state.{}", rule)};
  if (reading.who.device) event.captures["device"] = std::to_string(*reading.who.device);
  if (!detail.empty()) event.captures["detail"] = std::move(detail);
  return event;
}

// The transcripts of one node, oldest first.
class NodeJudge {
 public:
  NodeJudge(const Knowledge& knowledge, std::vector<Event>& events) : knowledge_(knowledge), events_(events) {}

  void read(const Snapshot& now) {
    for (const auto& [key, readings] : now) {
      const Readings& earlier = readings_in(known_, key);
      if (key.first.starts_with(state::kCheck)) compare_checks(key, earlier, readings);
      if (key.first.starts_with(state::kCounter)) compare_counters(earlier, *readings.back());
      if (key.first == state::kHealthCodes) compare_health(earlier, *readings.back());
      if (key.first == state::kPciList) compare_pci(now, *readings.back());
    }
    for (const auto& [key, readings] : now) known_[key] = readings;
  }

  void finish() {
    for (const auto& [key, readings] : known_) {
      if (key.first == state::kLinkChange) add_link_changes(readings);
    }
    for (const auto& [key, fault] : standing_) {
      const std::string_view rule = key.first.substr(std::string_view(state::kCheck).size());
      if (rule != "link-down" || !down_since_known_.contains(key.second))
        events_.push_back(event_of(*fault, rule, fault->value));
    }
    for (const auto& [key, event] : provisional_) events_.push_back(event);
  }

  void ignore_link_changes_of(const Snapshot& first) {
    for (const auto& [key, readings] : first) {
      for (const Attribute* change : key.first == state::kLinkChange ? readings : Readings()) {
        old_changes_.insert({key.second, change->quote.text});
      }
    }
  }

 private:
  void compare_checks(const ReadingKey& key, const Readings& earlier, const Readings& readings) {
    const std::string_view rule = key.first.substr(std::string_view(state::kCheck).size());
    const Attribute* fault = first_fault(readings);
    // A script that asks about eight cards on a host with four is refused both times.
    if (rule == "card-rejected" && !standing_.contains(key) && (earlier.empty() || first_fault(earlier) != nullptr))
      return;
    if (fault != nullptr) {
      standing_[key] = fault;
    } else if (const auto was = standing_.extract(key);
               was && was.mapped()->quote.time && readings.back()->quote.time) {
      events_.push_back(event_of(*was.mapped(), rule, was.mapped()->value));
      events_.push_back(event_of(*readings.back(), rule));
      events_.back().cleared = true;
    }
  }

  void compare_counters(const Readings& earlier, const Attribute& now) {
    const std::string_view name = std::string_view(now.key).substr(std::string_view(state::kCounter).size());
    const std::int64_t value = to_int64(now.value).value_or(0);
    const std::int64_t was = earlier.empty() ? value : to_int64(earlier.back()->value).value_or(0);
    const bool double_bit = contains(name, "Double Bit");
    const ReadingKey key(now.key, now.who.device);
    if (value > was) {
      const char* rule =
          double_bit ? "ecc-uncorrected" : (contains(name, "Single Bit") ? "ecc-corrected" : "packet-errors");
      events_.push_back(event_of(now, rule, fmt::format("{} {} -> {}", name, was, value)));
      provisional_.erase(key);
    } else if (value > 0 && double_bit && earlier.empty()) {
      provisional_[key] = event_of(now, "ecc-history", fmt::format("{} {}", name, value));
    }
  }

  void compare_health(const Readings& earlier, const Attribute& now) {
    for (const std::string_view code : split_words(now.value)) {
      if (!to_hex(code) || code.size() < 6) continue;
      const bool is_old = !earlier.empty() && contains(earlier.back()->value, code);
      Event event = event_of(now, is_old ? "old-health-code" : "health-code");
      if (const Rule* rule = is_old ? nullptr : rule_with_row(code)) event.rule = rule->id;
      event.captures["code"] = code;
      if (earlier.empty() || is_old) {
        provisional_[{code, now.who.device}] = std::move(event);
      } else {
        events_.push_back(std::move(event));
      }
    }
    if (earlier.empty()) return;
    for (const std::string_view code : split_words(earlier.back()->value)) {
      if (!contains(now.value, code)) provisional_.erase({code, now.who.device});
    }
  }

  // The driver logs the same health events that npu-smi lists.
  [[nodiscard]] const Rule* rule_with_row(std::string_view code) const {
    for (const Rule& rule : knowledge_.rules()) {
      if (std::ranges::count(rule.sources, Source::kDevice) > 0 && find_row(rule, code) != nullptr) return &rule;
    }
    return nullptr;
  }

  void compare_pci(const Snapshot& now, const Attribute& listing) {
    const ReadingKey key(state::kPciDevice, std::nullopt);
    std::set<std::string> present;
    for (const Attribute* card : readings_in(now, key)) present.insert(plain_bus_id(card->value));
    std::map<std::string, std::optional<int>> device_at;
    for (const auto& [known, readings] : known_) {
      if (known.first == state::kBusId) device_at[plain_bus_id(readings.back()->value)] = known.second;
    }
    for (const Attribute* card : readings_in(known_, key)) {
      if (present.contains(plain_bus_id(card->value))) continue;
      Attribute gone = *card;
      gone.who.device = device_at[plain_bus_id(card->value)];
      Event& event = events_.emplace_back(event_of(gone, "card-lost", card->value));
      event.captures["bus_id"] = card->value;
      event.quote.time = listing.quote.time;
    }
    known_.erase(key);
  }

  void add_link_changes(Readings changes) {
    std::ranges::reverse(changes);  // they are listed newest first
    for (std::size_t i = 0; i < changes.size(); ++i) {
      const Attribute& down = *changes[i];
      const Attribute* up = i + 1 < changes.size() ? changes[i + 1] : nullptr;
      if (down.value != "down" || !down.quote.time || old_changes_.contains({down.who.device, down.quote.text}))
        continue;
      if (up != nullptr && (up->value != "up" || !up->quote.time)) continue;
      const bool brief = up != nullptr && *up->quote.time - *down.quote.time <= kLongestFlap;
      events_.push_back(event_of(down, brief ? "link-flap" : "link-down"));
      events_.back().captures["when"] = "exact";
      if (up == nullptr) {
        down_since_known_.insert(down.who.device);
      } else if (!brief) {
        events_.back().captures["key"] = std::to_string(down.quote.line);
        Event cleared = events_.back();
        cleared.quote = up->quote;
        cleared.cleared = true;
        events_.push_back(std::move(cleared));
      }
    }
  }

  const Knowledge& knowledge_;
  std::vector<Event>& events_;
  Snapshot known_;  // the latest reading of each kind so far
  std::map<ReadingKey, const Attribute*> standing_;
  std::map<ReadingKey, Event> provisional_;  // until a later transcript says otherwise
  std::set<std::pair<std::optional<int>, std::string_view>> old_changes_;
  std::set<std::optional<int>> down_since_known_;
};

// The names say which came first; failing that, the times at their heads.
std::vector<Snapshot> in_order(std::map<std::string_view, Snapshot>&& by_file) {
  std::multimap<std::pair<int, std::optional<Time>>, Snapshot> ordered;
  for (auto& [file, snapshot] : by_file) {
    const std::string_view name = base_name(file);
    const int phase = contains(name, "before") ? 0 : (contains(name, "after") ? 2 : 1);
    const std::optional<Time> taken = snapshot.begin()->second.front()->quote.time;
    ordered.emplace(std::pair(phase, taken), std::move(snapshot));
  }
  std::vector<Snapshot> snapshots;
  for (auto& [key, snapshot] : ordered) snapshots.push_back(std::move(snapshot));
  return snapshots;
}

// Devices cannot connect unless all have TLS on or all have it off.
void compare_tls(const Readings& settings, std::vector<Event>& events) {
  const auto on = std::ranges::count_if(settings, [](const Attribute* one) { return one->value == "on"; });
  const std::string_view rarer = on * 2 <= std::ssize(settings) ? "on" : "off";
  for (const Attribute* setting : settings) {
    if (setting->value == rarer) events.push_back(event_of(*setting, "tls-differs", setting->value));
  }
}

}  // namespace

std::vector<Event> judge_device_state(std::span<const Attribute> attributes, const Knowledge& knowledge) {
  std::map<std::string_view, std::map<std::string_view, Snapshot>> nodes;
  for (const Attribute& reading : attributes) {
    if (!reading.key.starts_with(state::kPrefix) || reading.key == state::kFolder) continue;
    nodes[reading.quote.node][reading.quote.file][{reading.key, reading.who.device}].push_back(&reading);
  }
  std::vector<Event> events;
  Readings tls;
  for (auto& [node, by_file] : nodes) {
    const std::vector<Snapshot> snapshots = in_order(std::move(by_file));
    NodeJudge judge(knowledge, events);
    if (snapshots.size() > 1) judge.ignore_link_changes_of(snapshots.front());
    std::map<std::optional<int>, const Attribute*> latest_tls;
    for (const Snapshot& snapshot : snapshots) {
      judge.read(snapshot);
      for (const auto& [key, readings] : snapshot) {
        if (key.first == state::kTls) latest_tls[key.second] = readings.back();
      }
    }
    judge.finish();
    for (const auto& [device, setting] : latest_tls) tls.push_back(setting);
  }
  compare_tls(tls, events);
  return events;
}

}  // namespace faultline
