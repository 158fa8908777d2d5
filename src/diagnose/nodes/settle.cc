#include "diagnose/nodes/settle.h"

#include "diagnose/nodes/device_state.h"
#include "diagnose/nodes/dump_folders.h"
#include "diagnose/nodes/super_pod.h"
#include "read/nodes/serving.h"

namespace faultline {

std::vector<Section> settle_node_facts(Digest& digest, const Knowledge& knowledge) {
  std::vector<Section> sections;
  if (std::optional<Section> joined = join_super_pod(digest)) sections.push_back(std::move(*joined));
  apply_dump_folders(digest);
  name_instances(digest);
  for (Event& event : judge_device_state(digest.attributes, knowledge)) digest.events.push_back(std::move(event));
  return sections;
}

}  // namespace faultline
