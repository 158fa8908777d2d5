#include "read/nodes/serving.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "base/json.h"
#include "base/strings.h"
#include "model/attribute_keys.h"
#include "model/state_keys.h"
#include "read/jobs/fields.h"

namespace faultline {
namespace {

constexpr const char* kFailedLink = "serving.failed-link";

bool is_ipv4(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, '.');
  return parts.size() == 4 &&
         std::ranges::all_of(parts, [](std::string_view part) { return to_int(part).value_or(256) < 256; });
}

bool is_ipv6(std::string_view text) {
  return contains(text, "::") ? text.size() > 4 : std::ranges::count(text, ':') == 7;
}

// The first `most` IP addresses in `text`.
std::vector<std::string> addresses_in(std::string_view text, std::size_t most) {
  std::vector<std::string> found;
  while (!text.empty() && found.size() < most) {
    const auto in_token = [](char c) { return is_word(c) || c == '.' || c == ':'; };
    const auto length = static_cast<std::size_t>(std::ranges::find_if_not(text, in_token) - text.begin());
    std::string_view token = text.substr(0, length);
    text.remove_prefix(std::min(length + 1, text.size()));
    while (token.ends_with('.')) token.remove_suffix(1);
    if (token.find_first_not_of("0123456789abcdefABCDEF:") == std::string_view::npos && is_ipv6(token)) {
      found.emplace_back(token);
      continue;
    }
    for (const std::string_view part : split(token, ':')) {
      if (is_ipv4(part) && found.size() < most) found.emplace_back(part);
    }
  }
  return found;
}

std::string address_after(std::string_view text, std::string_view marker) {
  const std::vector<std::string> found = addresses_in(before(after(text, marker), ","), 1);
  return found.empty() ? "" : found.front();
}

class Serving final : public Dialect {
 public:
  bool read(LogLine& line, FactSink& sink) override {
    const std::string_view text = line.text;
    if (contains(text, "local link info")) read_identity(line, sink);
    if (contains(text, "\"server_list\"")) read_rank_table(line, sink);
    if (contains_any(text, {"MIE05E01001A", "MIE05E01001B"})) read_failed_link(line, sink);
    for (const char* marker : {"localIp is ", "pod_ip: "})
      sink.add_attribute(line, kServingContainer, address_after(text, marker));
    if (contains(text, "device_ip_info:")) {
      LogLine about_device = line;
      about_device.who = {.device = rank_after(text, "device_id:")};
      sink.add_attribute(about_device, state::kAddress, address_after(text, "ipaddr:"));
    }
    return false;
  }

 private:
  static void read_identity(LogLine& line, FactSink& sink) {
    line.who.device = rank_after(line.text, "local_logic_device_id =");
    sink.add_attribute(line, attribute::kDeviceAddress, address_after(line.text, "local_device_ip ="));
    sink.add_attribute(line, attribute::kHostAddress, address_after(line.text, "local_host_ip ="));
    if (const auto physical = rank_after(line.text, "local_physical_device_id =")) {
      sink.add_attribute(line, attribute::kPhysicalDevice, std::to_string(*physical));
    }
  }

  // An instance is named after its first container, as the table has no name for it.
  static void read_rank_table(LogLine line, FactSink& sink) {
    const std::size_t open = line.text.find('{');
    if (open == std::string_view::npos) return;
    const Result<Json> table = parse_json(line.text.substr(open, line.text.rfind('}') + 1 - open));
    if (!table || (*table)["status"].string() != "completed" || (*table)["server_list"].items().empty()) return;
    const std::string_view name = (*table)["server_list"].items().front()["container_ip"].string();
    if (name.empty()) return;
    line.who = {};
    line.text = line.text.substr(0, 200);  // each member quotes it
    for (const Json& server : (*table)["server_list"].items()) {
      sink.add_attribute(line, kServingMember, fmt::format("{} instance-{}", server["container_ip"].string(), name));
      for (const Json& device : server["device"].items()) {
        const Json& rank = device["rank_id"];
        sink.add_attribute(line, kServingMember,
                           fmt::format("{} instance-{} {}", device["device_ip"].string(), name,
                                       rank.integer() ? std::to_string(*rank.integer()) : std::string(rank.string())));
      }
    }
  }

  // The first address is the writer's own.
  static void read_failed_link(const LogLine& line, FactSink& sink) {
    const std::vector<std::string> ends = addresses_in(line.body, 2);
    if (ends.size() < 2) return;
    if (line.who.pid) sink.add_attribute(line, attribute::kDeviceAddress, ends[0]);
    sink.add_attribute(line, kFailedLink, ends[1]);
    auto accusation = stated_by<Accusation>(line);
    accusation.charge = Charge::kUnreachable;
    accusation.subjects = {{.address = ends[1]}};
    sink.add(std::move(accusation));
  }
};

// Pods are named ROLE-INSTANCE-..., and so are their logs: "vllm-p0-cbf7496f5-qc255_node-7.log" is of "vllm-p0".
std::string_view instance_in_name(std::string_view path) {
  const std::string_view name = base_name(path);
  std::string_view rest = name;
  const bool shaped =
      (consume(rest, "vllm-p") || consume(rest, "vllm-d")) && consume_number(rest) && rest.starts_with('-');
  return shaped ? name.substr(0, name.size() - rest.size()) : std::string_view();
}

class Instances {
 public:
  explicit Instances(const std::vector<Attribute>& attributes) {
    for (const Attribute& attribute : attributes) {
      const std::vector<std::string_view> words =
          attribute.key == kServingMember ? split_words(attribute.value) : std::vector<std::string_view>();
      if (words.size() >= 2)
        members_[std::string(words[0])] = {std::string(words[1]),
                                           words.size() > 2 ? rank_after(words[2], "") : std::nullopt};
    }
    for (const Attribute& attribute : attributes) learn(attribute);
  }

  // By the file's own lines, else by its process, else by its node if that has only one. Empty if none tells.
  [[nodiscard]] std::string_view of(const Who& who, const Quote& quote) const {
    if (const auto own = by_file_.find({quote.node, quote.file}); own != by_file_.end()) return own->second;
    if (const std::string_view named = instance_in_name(quote.file); !named.empty()) return named;
    if (const auto own = by_pid_.find({quote.node, who.pid.value_or(-1)}); own != by_pid_.end()) return own->second;
    const auto on_node = by_node_.find(quote.node);
    return on_node != by_node_.end() && on_node->second.size() == 1 ? *on_node->second.begin() : std::string_view();
  }

  [[nodiscard]] std::optional<int> rank_at(const std::string& address) const {
    const auto member = members_.find(address);
    return member == members_.end() ? std::nullopt : member->second.rank;
  }

 private:
  struct Seat {
    std::string instance;
    std::optional<int> rank;
  };

  void learn(const Attribute& attribute) {
    const Quote& quote = attribute.quote;
    std::string_view instance;
    if (attribute.key == kServingContainer || attribute.key == attribute::kDeviceAddress) {
      const auto member = members_.find(attribute.value);
      instance = member == members_.end() ? instance_in_name(quote.file) : member->second.instance;
    }
    if (attribute.key == kServingMember) instance = before(after(attribute.value, " "), " ");
    if (instance.empty()) return;
    by_file_[{quote.node, quote.file}] = instance;
    if (attribute.key != kServingMember) by_node_[quote.node].insert(instance);
    if (attribute.who.pid) by_pid_[{quote.node, *attribute.who.pid}] = instance;
  }

  std::map<std::string, Seat> members_;  // by address
  std::map<std::pair<std::string_view, std::string_view>, std::string_view> by_file_;
  std::map<std::pair<std::string_view, int>, std::string_view> by_pid_;
  std::map<std::string_view, std::set<std::string_view>> by_node_;
};

}  // namespace

DialectKind serving() {
  return {
      .sources = {Source::kService},
      .keywords = {"local link info", "\"server_list\"", "MIE05E01001", "localIp is ", "pod_ip: ", "device_ip_info:"},
      .make = make_dialect<Serving>};
}

bool shows_serving(const Digest& digest) {
  return std::ranges::any_of(digest.attributes, [](const Attribute& one) { return one.key.starts_with("serving."); });
}

void name_instances(Digest& digest) {
  if (!shows_serving(digest)) return;
  const Instances instances(digest.attributes);
  std::vector<Attribute> names;
  std::set<std::pair<std::string_view, std::string_view>> named;
  const auto name_files = [&](auto&& facts) {
    for (const auto& fact : facts) {
      const std::string_view instance = instances.of(fact.who, fact.quote);
      if (instance.empty() || !named.insert({fact.quote.node, fact.quote.file}).second) continue;
      names.push_back({.who = fact.who, .quote = fact.quote, .key = attribute::kJobId, .value = std::string(instance)});
    }
  };
  name_files(digest.lives);
  name_files(digest.accusations);
  name_files(digest.members);
  name_files(digest.waits);
  name_files(digest.events | std::views::filter([](const Event& event) { return event.source <= Source::kService; }));
  for (Attribute& attribute : digest.attributes) {
    if (attribute.key == attribute::kDeviceAddress && !attribute.who.rank)
      attribute.who.rank = instances.rank_at(attribute.value);
  }
  // An instance that logged no error is still listed.
  std::set<std::string_view> listed;
  for (const Attribute& name : names) {
    if (listed.insert(name.value).second)
      digest.members.push_back({.who = name.who, .quote = name.quote, .group = name.value});
  }
  digest.attributes.insert(digest.attributes.end(), names.begin(), names.end());
}

}  // namespace faultline
