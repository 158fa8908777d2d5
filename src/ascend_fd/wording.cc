// How ascend-fd spells devices, times and keys.
#include <algorithm>

#include "ascend_fd/sections.h"

namespace faultline::ascend_fd {
namespace {

// The first communicator that holds every rank, and in which this one has the same number.
std::string_view name_of_world(const analysis::Job& job, int rank) {
  const analysis::Group& world = job.world();
  const auto found = std::ranges::find_if(job.groups, [&](const analysis::Group& group) {
    const auto member = group.by_rank.find(rank);
    const bool is_another = member != group.by_rank.end() && job.processes[member->second].rank != rank;
    return &group != &world && group.size && group.size == world.size && !is_another;
  });
  return found == job.groups.end() ? "hccl_world_group" : found->name;
}

}  // namespace

std::string device_name(const Place& place, const Judged& judged) {
  const std::string& node = place.node.empty() ? place.host : place.node;
  if (!node.empty() && place.device) return fmt::format("{} device-{}", node, *place.device);
  if (place.rank && judged.run != nullptr) {
    const analysis::Job& job = judged.run->job;
    const auto process = job.world().by_rank.find(*place.rank);
    if (node.empty() || process == job.world().by_rank.end() || !job.processes[process->second].has_log)
      return fmt::format("{} rank-{}", name_of_world(job, *place.rank), *place.rank);
  }
  if (!node.empty()) return node + " device-Unknown";
  if (!place.address.empty() && place.device) return fmt::format("{} device-{}", place.address, *place.device);
  return place.address.empty() ? std::string(kUnknownDevice) : place.address;
}

std::string stamp_of(Time time, char separator) {
  return format_time(time, has_year(time) ? "%F" : "1900-%m-%d") + separator + format_time(time, "%T");
}

std::string in_language(std::string_view key, Language language) {
  return fmt::format("{}_{}", key, language == Language::kChinese ? "zh" : "en");
}

void add_wording(Json& fault, const Finding& finding, Language language) {
  Json::Array steps;
  for (const Text& step : finding.advice)
    steps.emplace_back(fmt::format("{}. {}", steps.size() + 1, step.in(language)));
  fault.add(in_language("cause", language), finding.summary.in(language))
      .add(in_language("description", language), finding.explanation.in(language))
      .add(in_language("suggestion", language), std::move(steps));
}

}  // namespace faultline::ascend_fd
