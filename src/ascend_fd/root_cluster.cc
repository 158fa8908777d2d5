#include <algorithm>
#include <map>
#include <set>

#include "ascend_fd/sections.h"
#include "base/strings.h"

namespace faultline::ascend_fd {
namespace {

using analysis::Job;
using analysis::Process;
using analysis::ProcessId;
using ProcessIds = std::vector<ProcessId>;

constexpr int kMindieLinkCode = 131;

// Each once, in the order of their coming.
class DeviceNames {
 public:
  void add(std::string name) {
    if (seen_.insert(name).second) names_.emplace_back(std::move(name));
  }
  [[nodiscard]] const Json::Array& all() const { return names_; }

 private:
  std::set<std::string> seen_;
  Json::Array names_;
};

// A node stands for its devices, unless some of those are named.
std::vector<Place> blamed_places(const Judged& judged) {
  if (judged.verdict.outcome != Outcome::kFailed) return {};
  std::vector<Place> places;
  std::set<std::string> named;
  for (const Place& place : judged.verdict.culprits) {
    if (place.kind == PlaceKind::kNode) continue;
    places.push_back(place);
    named.insert(place.node);
  }
  std::multimap<std::string, Place> workers;
  for (ProcessId id = 0; judged.run != nullptr && id < judged.run->job.processes.size(); ++id) {
    const Place place = judged.run->job.place_of(id);
    if (judged.run->job.processes[id].is_worker() && !place.node.empty()) workers.emplace(place.node, place);
  }
  for (const Place& node : judged.verdict.culprits) {
    if (node.kind != PlaceKind::kNode || (!node.node.empty() && named.contains(node.node))) continue;
    const auto [first, end] = workers.equal_range(node.node);
    if (first == end) places.push_back(node);
    for (auto worker = first; worker != end; ++worker) places.push_back(worker->second);
  }
  return places;
}

ProcessIds processes_at(const std::vector<Place>& places, const Job& job) {
  const auto key = [](const Place& place) {
    const bool by_device = !place.rank && place.device;
    return std::tuple(place.rank, place.node, place.address, by_device ? place.device : place.pid);
  };
  std::set<decltype(key(Place()))> wanted;
  for (const Place& place : places) wanted.insert(key(place));
  ProcessIds ids;
  for (ProcessId id = 0; id < job.processes.size(); ++id) {
    const Place own = job.place_of(id);
    const bool on_device = own.device && wanted.contains(key({.node = own.node, .device = own.device}));
    if (on_device || wanted.contains(key(own))) ids.push_back(id);
  }
  return ids;
}

// What it wrote in CANN's logs about a fault or a wait, the earliest first.
std::vector<const Quote*> errors_of(const Process& process) {
  std::vector<const Quote*> lines;
  for (const Event* event : process.events) lines.push_back(&event->quote);
  for (const Wait* wait : process.waits) lines.push_back(&wait->quote);
  std::erase_if(lines, [](const Quote* line) { return !is_cann_error(*line); });
  const auto key = [](const Quote* line) { return std::tie(line->time, line->text); };
  std::ranges::sort(lines, {}, key);
  lines.erase(std::ranges::unique(lines, {}, key).begin(), lines.end());
  return lines;
}

struct FirstError {
  ProcessId id = 0;
  Time written = 0;
};

// By the aligned clocks; as ascend-fd does, by their own where they could not be aligned.
std::vector<FirstError> first_errors(const Job& job) {
  std::vector<FirstError> errors;
  for (ProcessId id = 0; id < job.processes.size(); ++id) {
    const std::vector<const Quote*> lines = errors_of(job.processes[id]);
    if (!lines.empty()) errors.push_back({id, *lines.front()->time});
  }
  if (std::ranges::any_of(errors, [&](const FirstError& one) { return job.processes[one.id].is_worker(); }))
    std::erase_if(errors, [&](const FirstError& one) { return !job.processes[one.id].is_worker(); });
  std::ranges::stable_sort(errors, {}, [&](const FirstError& one) { return job.when(one.id, one.written)->reading(); });
  return errors;
}

// From the first to complain whose waits lead to a culprit, along the peers that each names. A cycle is closed.
ProcessIds chain_of_waits(const Job& job, const ProcessIds& culprits, const std::vector<FirstError>& errors) {
  std::vector<ProcessIds> peers(job.processes.size());
  std::vector<ProcessIds> waiters(job.processes.size());
  for (ProcessId id = 0; id < job.processes.size(); ++id) {
    for (const analysis::Waiting& waiting : job.processes[id].waiting) {
      peers[id].insert(peers[id].end(), waiting.peers.begin(), waiting.peers.end());
      for (const ProcessId peer : waiting.peers) waiters[peer].push_back(id);
    }
  }
  std::vector<bool> leads_there(job.processes.size(), culprits.empty());
  for (ProcessIds open = culprits; !open.empty();) {
    const ProcessId id = open.back();
    open.pop_back();
    if (!leads_there[id]) open.insert(open.end(), waiters[id].begin(), waiters[id].end());
    leads_there[id] = true;
  }
  std::vector<bool> visited(job.processes.size());
  const auto is_culprit = [&](ProcessId id) { return std::ranges::binary_search(culprits, id); };
  const auto next_after = [&](ProcessId id) {
    std::optional<ProcessId> next;
    for (const ProcessId peer : peers[id]) {
      const bool leaves_the_culprits = is_culprit(id) && !is_culprit(peer);
      if (leads_there[peer] && peer != id && !leaves_the_culprits && (!next || (visited[*next] && !visited[peer])))
        next = peer;
    }
    return next;
  };
  const auto start =
      std::ranges::find_if(errors, [&](const FirstError& one) { return next_after(one.id).has_value(); });
  ProcessIds chain;
  for (std::optional<ProcessId> id = start == errors.end() ? std::nullopt : std::optional(start->id); id;) {
    chain.push_back(*id);
    if (visited[*id]) break;
    visited[*id] = true;
    id = next_after(*id);
  }
  constexpr std::ptrdiff_t kLongestChain = 64;  // a ring passes through every rank
  if (std::ssize(chain) > kLongestChain) chain.erase(chain.begin(), chain.end() - kLongestChain);
  return chain;
}

// All but the keys that need no job.
struct OfJob {
  ProcessIds culprits;
  DeviceNames links;
  bool serving_link_failed = false;
  std::string waits;
  Json first_error;
  Json last_error;
  Json shown = Json::Object();
};

OfJob look_at_job(const Judged& judged, const std::vector<Place>& blamed) {
  const Job& job = judged.run->job;
  const auto name = [&](ProcessId id) { return device_name(job.place_of(id), judged); };
  OfJob found{.culprits = processes_at(blamed, job)};
  if (judged.verdict.outcome != Outcome::kFailed) return found;

  for (const analysis::Claim& claim : judged.run->claims) {
    if (claim.fact->charge != Charge::kUnreachable || claim.fact->subjects.empty()) continue;
    const std::string near = name(claim.accuser.value_or(claim.writer));
    const Peer& peer = claim.fact->subjects.front();
    const std::string far = claim.subjects.size() == 1 ? name(claim.subjects.front())
                            : peer.address.empty()     ? peer.host
                                                       : peer.address;
    if (claim.fact->phase == Phase::kExecution) found.links.add(fmt::format("{} -> {}", near, far));
  }
  found.serving_link_failed = has_mindie_error(*judged.run, "MIE05E01001B");
  const std::vector<FirstError> errors = first_errors(job);
  for (const ProcessId id : chain_of_waits(job, found.culprits, errors))
    found.waits += (found.waits.empty() ? "" : " -> ") + name(id);
  if (errors.empty()) return found;
  const auto dated = [&](const FirstError& one) {
    return fmt::format("{}: {}", name(one.id), stamp_of(one.written, '-'));
  };
  found.first_error = dated(errors.front());
  found.last_error = dated(errors.back());

  const auto first_culprit = std::ranges::find_if(
      errors, [&](const FirstError& one) { return std::ranges::binary_search(found.culprits, one.id); });
  if (first_culprit == errors.end()) return found;
  constexpr std::size_t kMostLinesShown = 10;
  std::vector<const Quote*> lines = errors_of(job.processes[first_culprit->id]);
  lines.resize(std::min(lines.size(), kMostLinesShown));
  std::string log;
  for (const Quote* line : lines) log.append(line->text).append(1, '\n');
  found.shown = Json::Object{{"device_type", "first_root_device"},
                             {"device", name(first_culprit->id)},
                             {"plog_file_path", lines.front()->file},
                             {"error_log", log}};
  return found;
}

bool all_failed_alike(const Judged& judged) {
  if (judged.run == nullptr || judged.verdict.outcome != Outcome::kFailed) return false;
  std::size_t workers = 0;
  for (const Process& process : judged.run->job.processes) {
    if (!process.is_worker() || !process.has_log) continue;
    if (!process.fault) return false;
    ++workers;
  }
  return workers > 1;
}

Json description(int code, const Text& text, Language language) {
  return Json::Object{{"code", code}, {"string", text.in(language)}};
}

}  // namespace

Json root_cluster(const Judged& judged) {
  const Verdict& verdict = judged.verdict;
  const std::vector<Place> blamed = blamed_places(judged);
  const OfJob job = judged.run != nullptr ? look_at_job(judged, blamed) : OfJob();

  DeviceNames devices;
  std::map<std::string, std::set<int>> by_node;
  for (const Place& place : blamed) {
    const std::string name = device_name(place, judged);
    if (name != place.address && name != kUnknownDevice) devices.add(name);
    if (!place.node.empty() && place.device) by_node[place.node].insert(*place.device);
  }
  if (devices.all().empty())
    devices.add(blamed.empty() && all_failed_alike(judged) ? "ALL Device" : std::string(kUnknownDevice));
  Json::Object workers;
  for (const auto& [node, ids] : by_node) {
    Json& listed = workers.emplace_back(node, Json()).second;
    for (const int id : ids) listed.push(std::to_string(id));
  }
  Json::Array more;
  if (job.serving_link_failed) {
    more.push_back(description(kMindieLinkCode,
                               {"MindIE could not set up a link between two devices.", "MindIE 在两张卡之间建链失败。"},
                               judged.language));
  }
  const int code = root_cause_code(judged, job.culprits);
  const Text sentence = verdict.why.empty() ? verdict.summary : say("{} {}", "{}{}", verdict.summary, verdict.why);
  const Text note = say("Confidence {}: {}", "把握{}：{}", label(verdict.confidence), verdict.certainty);
  return Json::Object{{"analyze_success", true},
                      {"fault_description", description(code, sentence, judged.language)},
                      {"root_cause_device", devices.all()},
                      {"device_link", code == kRetriesExhaustedCode ? job.links.all() : Json::Array()},
                      {"remote_link", job.waits},
                      {"first_error_device", job.first_error},
                      {"last_error_device", job.last_error},
                      {"note", note.in(judged.language)},
                      {"fault_description_list", std::move(more)},
                      {"mindie_error_device", job.serving_link_failed ? devices.all() : Json::Array()},
                      {"show_device_info", job.shown},
                      {"detect_workers_devices", std::move(workers)}};
}

}  // namespace faultline::ascend_fd
