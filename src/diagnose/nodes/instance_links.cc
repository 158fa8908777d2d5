#include "diagnose/nodes/instance_links.h"

#include "base/strings.h"
#include "model/attribute_keys.h"
#include "model/state_keys.h"
#include "read/nodes/serving.h"

namespace faultline {

InstanceLinks find_instance_links(const Digest& digest) {
  InstanceLinks links;
  if (!shows_serving(digest)) return links;
  using FileKey = std::pair<std::string_view, std::string_view>;
  using ProcessKey = std::pair<std::string_view, std::optional<int>>;
  std::map<FileKey, std::string_view> instance_of;
  std::map<ProcessKey, std::optional<int>> device_of;
  for (const Attribute& one : digest.attributes) {
    if (one.key == attribute::kJobId) instance_of[{one.quote.node, one.quote.file}] = one.value;
    if (one.key == attribute::kPhysicalDevice) device_of[{one.quote.node, one.who.pid}] = to_int(one.value);
  }
  std::map<ProcessKey, const LinkEndpoint*> end_of;
  for (const Attribute& one : digest.attributes) {
    const bool of_process = one.key == attribute::kDeviceAddress;
    if (!of_process && (one.key != state::kAddress || links.ends.contains(one.value))) continue;
    const ProcessKey process(one.quote.node, one.who.pid);
    LinkEndpoint& end = links.ends[one.value] = {{.kind = PlaceKind::kDevice,
                                                  .node = one.quote.node.str(),
                                                  .device = of_process ? device_of[process] : one.who.device},
                                                 std::string(instance_of[{one.quote.node, one.quote.file}])};
    if (of_process) end_of[process] = &end;
  }
  for (const Accusation& one : digest.accusations) {
    if (one.charge != Charge::kUnreachable || one.subjects.size() != 1) continue;
    const LinkEndpoint* near = end_of[{one.quote.node, one.who.pid}];
    const auto far = links.ends.find(one.subjects[0].address);
    if (near == nullptr || far == links.ends.end()) continue;
    links.failures.push_back({one.quote, near, &far->second});
  }
  return links;
}

}  // namespace faultline
