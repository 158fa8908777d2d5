#include <algorithm>
#include <set>

#include "base/hosts.h"
#include "base/strings.h"
#include "diagnose/runs/timeline.h"
#include "diagnose/situation/identity.h"
#include "model/attribute_keys.h"

namespace faultline::analysis {
namespace {

bool are_different_hosts(std::string_view a, std::string_view b) {
  return !a.empty() && !b.empty() && is_digit(a[0]) == is_digit(b[0]) && host_key(a) != host_key(b);
}

template <typename T>
bool conflict(const std::optional<T>& a, const std::optional<T>& b) {
  return a && b && *a != *b;
}

template <typename T>
void move_to_end(std::vector<T>& to, std::vector<T>& from) {
  to.insert(to.end(), from.begin(), from.end());
  from = std::vector<T>();
}

std::vector<const Member*>& list_for(Process& process, const Member& /*fact*/) { return process.members; }
std::vector<const Wait*>& list_for(Process& process, const Wait& /*fact*/) { return process.waits; }
std::vector<const Progress*>& list_for(Process& process, const Progress& /*fact*/) { return process.progress; }
std::vector<const Accusation*>& list_for(Process& process, const Accusation& /*fact*/) { return process.accusations; }
std::vector<const Event*>& list_for(Process& process, const Event& /*fact*/) { return process.events; }
std::vector<const Life*>& list_for(Process& process, const Life& /*fact*/) { return process.lives; }
std::vector<const Attribute*>& list_for(Process& process, const Attribute& /*fact*/) { return process.attributes; }

// One process for each distinct way in which lines name their writer.
std::vector<Process> writers_of(const Digest& facts) {
  using Key = std::tuple<std::string_view, std::optional<int>, std::optional<int>, std::optional<int>,
                         std::optional<int>, std::string_view, std::string_view, std::string_view, std::optional<int>>;
  std::vector<Process> writers;
  std::map<Key, std::size_t> index;
  std::pair<Key, std::size_t> latest;
  for_each_job_list([&](auto list) {
    for (const auto& fact : facts.*list) {
      const Who& who = fact.who;
      const bool stands_alone = who.rank || who.pid;
      Key key{fact.quote.node,
              who.rank,
              who.pid,
              who.local_rank,
              who.task,
              who.host,
              stands_alone ? std::string_view() : fact.quote.file.view(),
              {},
              {}};
      if constexpr (std::is_same_v<decltype(fact), const Wait&>) {
        // Without a prefix, a rank within a sub-group is all that tells two waiters apart.
        if (!stands_alone && !who.local_rank && fact.rank)
          std::tie(std::get<7>(key), std::get<8>(key)) = std::tie(fact.group, fact.rank);
      }
      if (writers.empty() || key != latest.first) latest = *index.try_emplace(key, writers.size()).first;
      if (latest.second == writers.size()) {
        writers.push_back({.node = fact.quote.node,
                           .host = who.host,
                           .file = fact.quote.file,
                           .rank = who.rank,
                           .pid = who.pid,
                           .local_rank = who.local_rank,
                           .task = who.task});
      }
      Process& writer = writers[latest.second];
      if (!writer.logical_device && stands_alone) writer.logical_device = who.device;
      list_for(writer, fact).push_back(&fact);
    }
  });
  // A rank whose own log holds nothing of note is silent, not missing.
  for (const Tail& tail : facts.tails) {
    if (tail.who.rank) writers.push_back({.node = tail.quote.node, .file = tail.quote.file, .rank = tail.who.rank});
  }
  return writers;
}

// Finds the process that a writer is, by the strongest name that they share.
class Directory {
 public:
  explicit Directory(std::vector<Process>& processes) : processes_(processes) {}

  void add(Process&& writer) {
    std::optional<std::size_t> same = find(writer);
    if (same) {
      file_under(writer, *same);
      merge_process(processes_[*same], writer);
    } else {
      file_under(writer, processes_.size());
      processes_.push_back(std::move(writer));
    }
  }

 private:
  using Name = std::pair<std::string_view, int>;
  using Index = std::map<Name, std::vector<std::size_t>>;

  // Local ranks and tasks count within one launcher, which for loose files is known no better than by the file.
  static std::string_view area_of(const Process& writer) { return writer.node.empty() ? writer.file : writer.node; }

  void file_under(const Process& writer, std::size_t process) {
    const auto file = [&](Index& index, std::string_view area, std::optional<int> number) {
      if (!number) return;
      // A name that this many share will never single one out.
      constexpr std::size_t kMostNamesakes = 512;
      std::vector<std::size_t>& namesakes = index[{area, *number}];
      if (namesakes.size() < kMostNamesakes &&
          std::find(namesakes.begin(), namesakes.end(), process) == namesakes.end()) {
        namesakes.push_back(process);
      }
    };
    if (writer.rank) by_rank_.emplace(*writer.rank, process);
    file(by_pid_, writer.node, writer.pid);
    file(by_local_rank_, area_of(writer), writer.local_rank);
    file(by_local_rank_, writer.node, writer.local_rank);
    file(by_task_, area_of(writer), writer.task);
  }

  [[nodiscard]] std::optional<std::size_t> only_match(const Index& index, Name name, const Process& writer) const {
    const auto namesakes = index.find(name);
    if (namesakes == index.end()) return std::nullopt;
    std::optional<std::size_t> match;
    for (const std::size_t id : namesakes->second) {
      const Process& other = processes_[id];
      if (conflict(other.rank, writer.rank) || conflict(other.local_rank, writer.local_rank) ||
          conflict(other.task, writer.task) || (&index != &by_pid_ && conflict(other.pid, writer.pid)) ||
          (writer.node.empty() && are_different_hosts(other.host, writer.host))) {
        continue;
      }
      if (match) return std::nullopt;
      match = id;
    }
    return match;
  }

  [[nodiscard]] std::optional<std::size_t> find(const Process& writer) const {
    if (writer.rank) {
      const auto [first, last] = by_rank_.equal_range(*writer.rank);
      const auto same = std::find_if(first, last, [&](const auto& entry) {
        const std::string_view node = processes_[entry.second].node;
        return node.empty() || writer.node.empty() || node == writer.node;
      });
      if (same != last) return same->second;
    }
    std::optional<std::size_t> same;
    if (writer.pid) same = only_match(by_pid_, {writer.node, *writer.pid}, writer);
    for (const std::string_view area : {area_of(writer), writer.node}) {
      if (!same && writer.local_rank) same = only_match(by_local_rank_, {area, *writer.local_rank}, writer);
    }
    if (!same && writer.task && !writer.local_rank && !writer.pid && !writer.rank) {
      same = only_match(by_task_, {area_of(writer), *writer.task}, writer);
    }
    return same;
  }

  std::vector<Process>& processes_;
  std::multimap<int, std::size_t> by_rank_;
  Index by_pid_;
  Index by_local_rank_;
  Index by_task_;
};

}  // namespace

void merge_process(Process& into, Process& from) {
  for (const auto name : {&Process::rank, &Process::pid, &Process::local_rank, &Process::task, &Process::logical_device,
                          &Process::physical_device}) {
    if (!(into.*name)) into.*name = from.*name;
  }
  if (into.node.empty()) into.node = from.node;
  // A name is worth more than an address.
  if (into.host.empty() || (is_digit(into.host[0]) && !from.host.empty())) into.host = from.host;
  move_to_end(into.members, from.members);
  move_to_end(into.waits, from.waits);
  move_to_end(into.progress, from.progress);
  move_to_end(into.accusations, from.accusations);
  move_to_end(into.events, from.events);
  move_to_end(into.lives, from.lives);
  move_to_end(into.attributes, from.attributes);
  from = Process{.has_log = false};
}

void drop_merged(Job& job) {
  std::erase_if(job.processes, [](const Process& process) { return !process.has_log; });
}

void gather_processes(Job& job, const Digest& facts) {
  std::vector<Process> writers = writers_of(facts);
  // Those with the most names first, since they are what ties the others together.
  const auto vagueness = [](const Process& p) {
    return std::tuple(!(p.rank && p.pid), !(p.rank && p.local_rank), !(p.pid && p.local_rank), !p.rank, !p.pid,
                      !p.local_rank);
  };
  std::vector<std::size_t> order(writers.size());
  for (std::size_t i = 0; i < order.size(); ++i) order[i] = i;
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t a, std::size_t b) { return vagueness(writers[a]) < vagueness(writers[b]); });
  Directory directory(job.processes);
  for (const std::size_t i : order) directory.add(std::move(writers[i]));
  for (Process& process : job.processes) process.physical_device = to_int(process.value_of(attribute::kPhysicalDevice));
}

void assign_machines(Job& job) {
  // A folder is one machine, unless the ranks in it name several.
  std::map<std::string_view, std::set<std::string>> hosts_by_area;
  std::map<std::pair<std::string_view, int>, std::string_view> host_by_task;
  const auto area_of = [](const Process& process) { return process.node.empty() ? process.file : process.node; };
  for (const Process& process : job.processes) {
    if (process.host.empty()) continue;
    if (process.node.empty() || !is_digit(process.host[0]))
      hosts_by_area[area_of(process)].insert(host_key(process.host));
    if (process.task) host_by_task[{area_of(process), *process.task}] = process.host;
  }
  job.machines.clear();
  std::map<std::pair<std::string_view, std::string>, MachineId> by_name;
  for (ProcessId id = 0; id < job.processes.size(); ++id) {
    Process& process = job.processes[id];
    process.machine.reset();
    if (const auto host = host_by_task.find({area_of(process), process.task.value_or(-1)});
        process.host.empty() && host != host_by_task.end()) {
      process.host = host->second;
    }
    const bool by_host = process.node.empty() || hosts_by_area[process.node].size() > 1;
    std::string_view name = by_host ? short_host(process.host) : "";
    if (by_host && name.empty()) name = process.value_of(attribute::kHostAddress);
    if (process.node.empty() && name.empty()) continue;
    const auto [entry, is_new] = by_name.try_emplace({process.node, lower(name)}, job.machines.size());
    if (is_new) job.machines.push_back({.node = by_host && !name.empty() ? "" : process.node, .host = name});
    Machine& machine = job.machines[entry->second];
    if (!process.host.empty() && (machine.host.empty() || machine.host == name || is_digit(machine.host[0])))
      machine.host = process.host;
    machine.processes.push_back(id);
    process.machine = entry->second;
  }
}

Job identify(const Digest& facts) {
  Job job;
  gather_processes(job, facts);
  assign_machines(job);
  gather_groups(job);
  infer_ranks(job);
  add_missing_ranks(job);
  align_clocks(job);
  return job;
}

}  // namespace faultline::analysis
