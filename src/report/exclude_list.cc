#include "report/exclude_list.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/hosts.h"
#include "base/strings.h"

namespace faultline {
namespace {

bool is_machine_fault(std::optional<Category> category) {
  return category == Category::kDeviceHardware || category == Category::kNetwork ||
         category == Category::kLinkDegraded || category == Category::kCabling || category == Category::kThrottling;
}

class Collector {
 public:
  void add(const Verdict& verdict) {
    if (!is_machine_fault(verdict.category) || verdict.confidence == Confidence::kLow) return;
    for (const Place& culprit : verdict.culprits) {
      if (culprit.kind != PlaceKind::kLink || !culprit.host.empty()) add(culprit.host, culprit.node);
      for (const LinkEnd& end : culprit.ends) {
        if (culprit.host.empty() || end.node != culprit.node) add("", end.node);
      }
    }
  }

  ExcludeList finish() {
    ExcludeList list;
    std::set<std::string> names;
    for (const auto& [node, host] : host_by_node_) {
      // Slurm knows a machine by its short name.
      const std::string name = host.empty() ? node : std::string(short_host(host));
      // The list ends up on a command line, so a name from a log must be nothing but a name.
      if (!is_host_name(name)) {
        list.warnings.push_back(
            say("'{}' is at fault, but is left out as it is no host name", "“{}”有故障，但它不是主机名，未列入", name));
        continue;
      }
      if (host.empty()) {
        list.warnings.push_back(say("{} is the name of a folder: the logs do not give that machine's host name",
                                    "{} 是目录名：日志中没有该机器的主机名", node));
      }
      names.insert(name);
    }
    list.hosts = slurm_host_list({names.begin(), names.end()});
    return list;
  }

 private:
  void add(const std::string& host, const std::string& node) {
    if (host.empty() && node.empty()) return;
    std::string& known = host_by_node_[node.empty() ? host : node];
    if (known.empty()) known = host;
  }

  std::map<std::string, std::string> host_by_node_;
};

}  // namespace

std::string slurm_host_list(const std::vector<std::string>& names) {
  constexpr std::size_t kMostDigits = 9;
  // By stem and number of digits, since "n01" and "n1" are different hosts.
  std::map<std::pair<std::string, std::size_t>, std::set<int>> numbered;
  std::vector<std::string> parts;
  for (const std::string& name : names) {
    const std::size_t stem = name.find_last_not_of("0123456789") + 1;
    if (stem == name.size() || name.size() - stem > kMostDigits) {
      parts.push_back(name);
    } else {
      numbered[{name.substr(0, stem), name.size() - stem}].insert(*to_int(name.substr(stem)));
    }
  }
  for (const auto& [shape, numbers] : numbered) {
    const auto& [stem, digits] = shape;
    std::vector<std::string> ranges;
    for (auto first = numbers.begin(); first != numbers.end();) {
      int last = *first;
      while (numbers.contains(last + 1)) ++last;
      ranges.push_back(fmt::format("{:0{}}", *first, digits) +
                       (last > *first ? fmt::format("-{:0{}}", last, digits) : ""));
      first = numbers.upper_bound(last);
    }
    parts.push_back(numbers.size() == 1 ? stem + ranges[0] : fmt::format("{}[{}]", stem, join(ranges, ",")));
  }
  std::sort(parts.begin(), parts.end());
  return join(parts, ",");
}

ExcludeList exclude_list(const Report& report) {
  Collector collector;
  collector.add(report.verdict);
  return collector.finish();
}

}  // namespace faultline
