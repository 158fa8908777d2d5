#include "fabric/ibdiagnet/rail_validation.h"

#include <re2/re2.h>

#include <algorithm>
#include <map>
#include <memory>
#include <tuple>

#include "base/output/output.h"
#include "base/strings.h"
#include "base/unicode.h"

namespace faultline::fabric {
namespace {

constexpr std::string_view kStage = "Rail Optimized Topology Validation";
constexpr std::string_view kRule = "---------------------------------------------\n";
constexpr std::string_view kAdvice =
    "-I- Rail Optimized Topology validation is usually applicable to the compute nodes.\n"
    "-I- If detected mis-cabled nodes are not compute ones, please apply Rail Optimized Topology check for specific "
    "set of nodes by invoking: --rail_validation_opt regex='reg expression'\n";

// ibdiagnet sorts by bus, function and device, and drops the domain.
using Bucket = std::tuple<int, int, int>;
using Buckets = std::map<Bucket, std::vector<HostLink>>;

std::string node_name(const Node& node) {
  std::string_view description = node.description;
  if (consume(description, "MF0;")) return fmt::format("{}/{}", before(description, ":"), after(description, "/"));
  if (node.guid == 0 && node.kind == NodeKind::kSwitch) return node.description;
  if (node.host.empty() || node.device.empty()) {
    return fmt::format("S{:016x}/N{:016x}", node.system_guid != 0 ? node.system_guid : node.guid, node.guid);
  }
  std::string_view device = node.device;
  const bool is_numbered = consume(device, "HCA-");
  return fmt::format("{}/{}{}", node.host, is_numbered ? "U" : "", device);
}

std::string port_name(const Topology& topology, PortId id) {
  const Port& port = topology.port(id);
  const Node& node = topology.owner(id);
  if (port.label.empty()) return printable(fmt::format("{}/P{}", node_name(node), port.number));
  return printable(fmt::format("{}/{}{}", node_name(node), node.kind == NodeKind::kSwitch ? "P" : "", port.label));
}

std::string link_name(const Topology& topology, const HostLink& link) {
  return port_name(topology, link.adapter_port) + " <--> " + port_name(topology, link.switch_port);
}

// A to Z, then AA.
std::string letters_of(std::size_t index) {
  const std::string last(1, static_cast<char>('A' + index % 26));
  return index < 26 ? last : letters_of(index / 26 - 1) + last;
}

void warn_of_switch(const Topology& topology, const Node& leaf, Buckets& buckets, RailValidation& out) {
  const std::string description = printable(leaf.description);
  out.console += fmt::format("-W-     Node rail connectivity mismatch on the switch: \"{}\" GUID={}\n", description,
                             format_guid(leaf.guid));
  out.rails_file +=
      fmt::format("Node rail connectivity mismatch on the switch: {} GUID={}\n", description, format_guid(leaf.guid));
  for (std::size_t index = 0; auto& [bucket, links] : buckets) {
    const auto [bus, function, device] = bucket;
    const std::string letters = letters_of(index++);
    std::ranges::sort(links, {}, [&](const HostLink& link) { return topology.port(link.switch_port).number; });
    out.console += fmt::format("-W-              rail {} (PCIe 0000:{:02x}:{:02x}.{:x}): {} ports ==> {}{}\n", letters,
                               bus, device, function, links.size(), link_name(topology, links.front()),
                               links.size() > 1 ? ", ..." : "");
    out.rails_file += fmt::format("    rail {}(0000:{:02x}.{:02x}.{:02x}): {} ports:\n", letters, bus, device, function,
                                  links.size());
    for (const HostLink& link : links) out.rails_file += fmt::format("{:28}{}\n", "", link_name(topology, link));
  }
}

std::vector<std::string_view> switches_warned_of(std::string_view text) {
  std::vector<std::string_view> guids;
  while (!(text = after(text, " GUID=")).empty()) guids.push_back(before(text, "\n"));
  return guids;
}

// Removes one option's value. It ends at its closing quote, or else at a comma that no bracket encloses.
std::string_view consume_value(std::string_view& text) {
  if (text.starts_with('\'') || text.starts_with('"')) {
    if (const std::size_t close = text.find(text.front(), 1); close != std::string_view::npos) {
      const std::string_view value = text.substr(1, close - 1);
      text.remove_prefix(close + 1);
      return value;
    }
  }
  std::size_t end = 0;
  for (int depth = 0; end < text.size() && (text[end] != ',' || depth > 0); ++end) {
    if (text[end] == '\\') {
      ++end;
    } else {
      depth += static_cast<int>(contains("([{", text.substr(end, 1))) -
               static_cast<int>(contains(")]}", text.substr(end, 1)));
    }
  }
  const std::string_view value = text.substr(0, end);
  text.remove_prefix(value.size());
  return value;
}

}  // namespace

Result<HostFilter> filter_matching(const std::string& pattern, const std::string& option) {
  const auto regex = std::make_shared<const RE2>(pattern, RE2::Quiet);
  if (!regex->ok()) {
    return fail({.where = option,
                 .what = fmt::format("'{}' is not a valid regular expression", pattern),
                 .why = regex->error(),
                 .hint = "it is searched for, so 'gpu' finds every name that holds it, and needs no '*'"});
  }
  return [regex](std::string_view text) { return RE2::PartialMatch({text.data(), text.size()}, *regex); };
}

Result<HostFilter> parse_validation_options(std::span<const std::string> values) {
  const std::string option = "--rail_validation_opt";
  Result<HostFilter> filter = HostFilter{};
  for (std::string_view text : values) {
    do {
      text = trim(text);
      if (!consume(text, "regex=")) {
        return fail({.where = option,
                     .what = fmt::format("unknown option '{}'", text.substr(0, text.find_first_of("=,"))),
                     .hint = "the only option is regex='REGULAR EXPRESSION'"});
      }
      filter = filter_matching(std::string(consume_value(text)), option);
      if (!filter) return filter;
      consume(text, ",");
    } while (!text.empty());
  }
  return filter;
}

Result<RailValidation> validate_rails(const Survey& survey, const HostFilter& filter) {
  const Topology& topology = survey.topology;
  if (survey.partial) {
    return fail({.where = survey.partial->file,
                 .what = "the rails cannot be validated, since cables may be missing",
                 .why = survey.partial->reason.en,
                 .hint = "take the dump again, or leave out --rail_validation to judge the part that is there"});
  }
  std::map<std::pair<Guid, NodeId>, Buckets> switches;
  bool any_address = false;
  std::size_t matched = 0;
  std::size_t socket_direct = 0;
  std::vector<HostLink> without_address;
  const std::vector<HostLink> links = host_links(topology);
  for (const HostLink& link : links) {
    const std::optional<PciAddress>& pci = topology.port(link.adapter_port).pci;
    const Node& adapter = topology.owner(link.adapter_port);
    any_address = any_address || pci;
    if (filter && !filter(adapter.description)) continue;
    ++matched;
    if (adapter.socket_direct) {
      ++socket_direct;
    } else if (!pci) {
      without_address.push_back(link);
    } else {
      switches[{topology.node(link.leaf).guid, link.leaf}][{pci->bus, pci->function, pci->device}].push_back(link);
    }
  }
  if (!any_address) {
    const std::vector<Skipped>& skipped = survey.coverage.skipped;
    return fail(
        {.where = links.empty() ? "" : topology.quote(topology.port(links.front().adapter_port).origin).file.str(),
         .what = "the dump has no PCIe addresses, which --rail_validation compares",
         .why = skipped.empty() ? "" : skipped.back().file + " was not used: " + skipped.back().reason.en,
         .hint = "give ibdiagnet2.db_csv, or add the hosts' sysfs listings or a CSV of GUID and PCIe address; "
                 "without --rail_validation the rails are inferred from device names"});
  }

  RailValidation out{.console = fmt::format("{}\n", kStage)};
  std::size_t warnings = 0;
  for (auto& [key, buckets] : switches) {
    if (buckets.size() < 2) continue;
    ++warnings;
    warn_of_switch(topology, topology.node(key.second), buckets, out);
  }
  out.console += warnings == 0 ? fmt::format("-I- {} finished successfully\n\n", kStage)
                               : fmt::format("-W- {} ended with {} warnings\n{}", kStage, warnings, kAdvice);
  if (matched == 0) out.caveats.emplace_back("the regex matches no adapter's description, so nothing was checked");
  if (socket_direct > 0) out.caveats.push_back(fmt::format("{} Socket-Direct ports were left out", socket_direct));
  if (!without_address.empty()) {
    out.caveats.push_back(fmt::format("{} ports have no PCIe address and were left out, such as {}",
                                      without_address.size(), port_name(topology, without_address[0].adapter_port)));
  }
  return out;
}

Result<void> write_validation(const RailValidation& validation, const std::string& folder) {
  const std::string log_path = folder + "/ibdiagnet2.log";
  const std::string rails_path = folder + "/ibdiagnet2.rails";
  std::string log = std::string(kRule) + validation.console;
  for (const std::string& caveat : validation.caveats) log += fmt::format("-I- {}\n", caveat);

  // A real ibdiagnet's log has other stages too. Its rails file can look just like ours, but goes with no log of ours.
  const std::string only_this_stage = fmt::format(R"({}{}\n(?:(?:-[IW]- .*)?\n)+)", kRule, kStage);
  std::string own_log;
  const OutputKind log_kind{"log", only_this_stage, [&](std::string_view old) { return !(own_log = old).empty(); }};
  const OutputKind rails_kind{
      "rails file", R"((?:(?:Node rail connectivity mismatch|    ).*\n)+)",
      [&](std::string_view old) { return switches_warned_of(old) == switches_warned_of(own_log); }};
  return make_folder(folder)
      .and_then([&] { return set_aside(log_path, log_kind); })
      .and_then([&] { return set_aside(rails_path, rails_kind); })
      .and_then([&] { return write_output(rails_path, rails_kind, validation.rails_file); })
      .and_then([&] { return write_output(log_path, log_kind, log); });
}

}  // namespace faultline::fabric
