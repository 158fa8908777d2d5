#include "live/collect/other_jobs.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/strings.h"
#include "read/jobs/path_hints.h"

namespace faultline::collect {
namespace {

using NodeAndPid = std::pair<SharedString, int>;

struct Writer {
  std::set<std::string> communicators;
  std::optional<Time> first;
  std::optional<Time> last;
  bool is_ours = false;
};

bool is_from_cann(const Quote& quote) { return hints_from(quote.file).cann_pid.has_value(); }

std::map<NodeAndPid, Writer> cann_writers(const Digest& digest) {
  std::map<NodeAndPid, Writer> writers;
  for (const Member& member : digest.members) {
    if (member.who.pid && !member.alias.empty() && is_from_cann(member.quote)) {
      writers[{member.quote.node, *member.who.pid}].communicators.insert(member.alias);
    }
  }
  std::set<NodeAndPid> named;
  for (const Life& life : digest.lives) {
    if (!life.who.pid) continue;
    const NodeAndPid key(life.quote.node, *life.who.pid);
    if (life.change != Change::kActive && !is_from_cann(life.quote)) named.insert(key);
    const auto writer = writers.find(key);
    if (writer == writers.end() || !life.quote.time || !is_from_cann(life.quote)) continue;
    writer->second.first = std::min(writer->second.first.value_or(*life.quote.time), *life.quote.time);
    writer->second.last = std::max(writer->second.last, life.quote.time);
  }
  for (auto& [key, writer] : writers) writer.is_ours = named.contains(key) || named.contains({"", key.second});
  return writers;
}

void spread_through_communicators(std::map<NodeAndPid, Writer>& writers) {
  std::map<std::string_view, std::vector<Writer*>> members;
  std::vector<Writer*> open;
  for (auto& [key, writer] : writers) {
    for (const std::string& id : writer.communicators) members[id].push_back(&writer);
    if (writer.is_ours) open.push_back(&writer);
  }
  while (!open.empty()) {
    const Writer* writer = open.back();
    open.pop_back();
    for (const std::string& id : writer->communicators) {
      for (Writer* other : std::exchange(members[id], {})) {
        if (!std::exchange(other->is_ours, true)) open.push_back(other);
      }
    }
  }
}

}  // namespace

void drop_other_jobs(Digest& digest) {
  std::map<NodeAndPid, Writer> writers = cann_writers(digest);
  spread_through_communicators(writers);
  std::map<std::string_view, std::vector<const Writer*>> ours_by_node;
  std::map<std::string_view, int> members;
  for (const auto& [key, writer] : writers) {
    if (writer.is_ours && writer.first) ours_by_node[key.first].push_back(&writer);
    for (const std::string& id : writer.communicators) ++members[id];
  }
  // A rank of ours that failed to join can be alone with its communicator's id, which a job that ran has not.
  std::set<NodeAndPid> joined;
  for (const Member& member : digest.members) {
    if (member.who.pid && member.joined && members[member.alias] > 1)
      joined.emplace(member.quote.node, *member.who.pid);
  }
  std::set<NodeAndPid> strangers;
  std::map<SharedString, std::vector<int>> pids_by_node;
  for (const auto& entry : writers) {
    const Writer& writer = entry.second;
    // One that ran before or after may be an attempt that the launcher was silent about.
    const auto overlaps = [&](const Writer* ours) { return writer.first < ours->last && ours->first < writer.last; };
    if (writer.is_ours || !joined.contains(entry.first) ||
        std::ranges::none_of(ours_by_node[entry.first.first], overlaps))
      continue;
    strangers.insert(entry.first);
    pids_by_node[entry.first.first].push_back(entry.first.second);
  }
  if (strangers.empty()) return;
  for_each_fact_list([&](const char* /*name*/, auto list) {
    std::erase_if(digest.*list, [&](const auto& fact) {
      const std::optional<int> pid = hints_from(fact.quote.file).cann_pid;
      return pid && strangers.contains({fact.quote.node, *pid});
    });
  });
  for (const auto& [node, pids] : pids_by_node) {
    digest.coverage.skipped.push_back(
        {node.str() + "/plog",
         say("processes {} were left out: they ran beside the job, and shared no communicator with it",
             "未使用进程 {} 的日志：它们与该作业同时运行，但不在它的任何通信域中", format_ranges(pids))});
  }
}

}  // namespace faultline::collect
