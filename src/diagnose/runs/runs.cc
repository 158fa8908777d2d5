#include "diagnose/runs/runs.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "base/disjoint_sets.h"
#include "base/strings.h"
#include "diagnose/runs/sites.h"
#include "diagnose/runs/timeline.h"
#include "model/attribute_keys.h"

namespace faultline::analysis {
namespace {

// Further apart than any two clocks of one cluster, time zones included.
constexpr Duration kSameRunWithin = 26 * kHour;
constexpr int kMostAttempts = 100'000'000;  // a digest may claim any number

// Stretches that are taken to be one run, with what they claim about it.
struct Cluster {
  std::vector<std::size_t> stretches;
  std::set<std::size_t> sites;
  std::optional<Time> first;
  std::optional<Time> last;
  std::unordered_map<int, int> pid_by_rank;
  std::unordered_map<int, std::string_view> node_by_rank;
  std::map<std::string_view, std::string_view> id_by_group;  // of each process's first group
  std::string_view job_id;
};

template <typename Map>
bool disagree(const Map& few, const Map& many) {
  if (few.size() > many.size()) return disagree(many, few);
  return std::any_of(few.begin(), few.end(), [&](const auto& entry) {
    const auto other = many.find(entry.first);
    return other != many.end() && other->second != entry.second;
  });
}

Duration distance(const Cluster& a, const Cluster& b) {
  if (!a.first || !b.first) return 0;
  return std::max<Duration>({*a.first - *b.last, *b.first - *a.last, 0});
}

bool can_join(const Cluster& run, const Cluster& more) {
  return std::none_of(more.sites.begin(), more.sites.end(),
                      [&](std::size_t site) { return run.sites.contains(site); }) &&
         distance(run, more) < kSameRunWithin &&
         (run.job_id.empty() || more.job_id.empty() || run.job_id == more.job_id) &&
         !disagree(run.pid_by_rank, more.pid_by_rank) && !disagree(run.node_by_rank, more.node_by_rank) &&
         !disagree(run.id_by_group, more.id_by_group);
}

void absorb(Cluster& run, Cluster&& more) {
  run.stretches.insert(run.stretches.end(), more.stretches.begin(), more.stretches.end());
  run.sites.merge(more.sites);
  if (more.first) run.first = std::min(run.first.value_or(*more.first), *more.first);
  if (more.last) run.last = std::max(run.last.value_or(*more.last), *more.last);
  run.pid_by_rank.merge(more.pid_by_rank);
  run.node_by_rank.merge(more.node_by_rank);
  run.id_by_group.merge(more.id_by_group);
  if (run.job_id.empty()) run.job_id = more.job_id;
}

Cluster cluster_of(const Stretch& stretch, std::size_t index) {
  Cluster cluster{.stretches = {index}, .sites = {stretch.site}, .first = stretch.first, .last = stretch.last};
  // Only what a process or its launcher says of it: a rank in a file's name may count within the node.
  for (const Life* life : stretch.lives) {
    const Who& who = life->who;
    if (!who.rank || (life->change != Change::kStarted && life->change != Change::kExited)) continue;
    if (who.pid) cluster.pid_by_rank.emplace(*who.rank, *who.pid);
    if (!life->quote.node.empty()) cluster.node_by_rank.emplace(*who.rank, life->quote.node);
  }
  for (const Event* event : stretch.ranks_events) {
    if (!event->quote.node.empty() && event->quote.text.starts_with("[rank")) {
      cluster.node_by_rank.emplace(*event->who.rank, event->quote.node);
    }
  }
  std::set<std::optional<int>> seen;
  for (const Member* member : stretch.members) {
    if (member->stage == Stage::kFailed || member->stage == Stage::kLeft || !seen.insert(member->who.pid).second)
      continue;
    if (!member->alias.empty()) cluster.id_by_group.emplace(member->group, member->alias);
  }
  cluster.job_id = stretch.job_id;
  return cluster;
}

// A communicator's id is made anew in every run, so sharing one settles it, whatever the clocks say.
std::vector<Cluster> join_by_group_ids(const std::vector<Stretch>& stretches) {
  DisjointSets sets(stretches.size());
  std::unordered_map<std::string_view, std::size_t> first_with_id;
  for (std::size_t i = 0; i < stretches.size(); ++i) {
    for (const Member* member : stretches[i].members) {
      if (!member->alias.empty()) sets.unite(i, first_with_id.try_emplace(member->alias, i).first->second);
    }
  }
  std::vector<Cluster> clusters(stretches.size());
  for (std::size_t i = 0; i < stretches.size(); ++i) absorb(clusters[sets.find(i)], cluster_of(stretches[i], i));
  std::erase_if(clusters, [](const Cluster& cluster) { return cluster.stretches.empty(); });
  return clusters;
}

// Sites that restarted equally often restarted together, which holds even where their clocks differ.
std::vector<Cluster> join_the_rest(std::vector<Cluster> clusters, const std::vector<Stretch>& stretches) {
  const auto lead = [&](const Cluster& cluster) -> const Stretch& { return stretches[cluster.stretches.front()]; };
  const auto order = [&](const Cluster& cluster) {
    return std::tuple(!cluster.first, -lead(cluster).all_stretches, lead(cluster).later_stretches);
  };
  std::stable_sort(clusters.begin(), clusters.end(),
                   [&](const Cluster& a, const Cluster& b) { return order(a) < order(b); });
  std::vector<Cluster> runs;
  for (Cluster& cluster : clusters) {
    const Stretch& own = lead(cluster);
    const auto cost = [&](const Cluster& run) {
      const Stretch& other = lead(run);
      const bool in_step = own.all_stretches == other.all_stretches && own.later_stretches == other.later_stretches;
      return std::tuple(own.folder != other.folder, !in_step, distance(run, cluster), other.later_stretches);
    };
    Cluster* best = nullptr;
    for (Cluster& run : runs) {
      if ((best == nullptr || cost(run) < cost(*best)) && can_join(run, cluster)) best = &run;
    }
    if (best == nullptr) best = &runs.emplace_back();
    absorb(*best, std::move(cluster));
  }
  return runs;
}

// Lines that merely carry a time do not make a job, nor does a tool that was run on the node afterwards.
bool shows_a_job(const Stretch& stretch) {
  return stretch.has_other_facts || std::ranges::any_of(stretch.lives, [](const Life* life) {
           return life->change != Change::kActive && (life->change != Change::kStarted || life->who.rank);
         });
}

// Moves each fact of a job to its stretch's run, or drops it if there is none. The run with the most stretches takes
// over the lists themselves, since a large job's facts fill much of the memory.
void distribute(Digest& digest, const Stretches& stretches, const std::vector<Run*>& run_of_stretch, Run* largest) {
  auto stretch = stretches.of_fact.begin();
  for_each_job_list([&](auto list) {
    auto all = std::exchange(digest.*list, {});
    auto kept = all.begin();
    for (auto& fact : all) {
      const std::uint32_t index = *stretch++;
      Run* const run = index == kOfNoJob ? nullptr : run_of_stretch[index];
      if (index == kOfNoJob) {
        (digest.*list).push_back(std::move(fact));
      } else if (run != nullptr && run != largest) {
        (run->facts.*list).push_back(std::move(fact));
      } else if (run != nullptr) {
        if (&*kept != &fact) *kept = std::move(fact);
        ++kept;
      }
    }
    all.erase(kept, all.end());
    if (largest != nullptr) largest->facts.*list = std::move(all);
  });
}

void number_attempts(std::vector<Run>& runs) {
  int next = 0;
  for (Run& run : runs) {
    run.attempt = next;
    for (const Attribute& one : run.facts.attributes) {
      if (one.key == attribute::kAttemptNumber)
        run.attempt = std::max(run.attempt, std::min(to_int(one.value).value_or(0), kMostAttempts));
    }
    next = run.is_last ? 0 : run.attempt + 1;
  }
}

}  // namespace

std::vector<Run> split_runs(Digest& digest) {
  const Stretches cut = cut_into_stretches(digest);
  const std::vector<Stretch>& stretches = cut.all;
  std::vector<Cluster> clusters = join_the_rest(join_by_group_ids(stretches), stretches);
  std::erase_if(clusters, [&](const Cluster& cluster) {
    return std::none_of(cluster.stretches.begin(), cluster.stretches.end(),
                        [&](std::size_t i) { return shows_a_job(stretches[i]); });
  });
  std::stable_sort(clusters.begin(), clusters.end(),
                   [](const Cluster& a, const Cluster& b) { return a.last < b.last; });

  // Runs that used a site one after the other are attempts of one job.
  DisjointSets jobs(clusters.size());
  std::map<std::size_t, std::size_t> first_on_site;
  for (std::size_t i = 0; i < clusters.size(); ++i) {
    for (const std::size_t site : clusters[i].sites) jobs.unite(i, first_on_site.try_emplace(site, i).first->second);
  }
  std::map<std::size_t, std::vector<std::size_t>> attempts_by_job;
  for (std::size_t i = 0; i < clusters.size(); ++i) attempts_by_job[jobs.find(i)].push_back(i);

  std::vector<std::string> names;
  for (const auto& [job, attempts] : attempts_by_job) {
    const Cluster& last = clusters[attempts.back()];
    std::string folder = stretches[last.stretches.front()].folder;
    if (folder.ends_with('/')) folder.pop_back();
    const std::string number = attempts_by_job.size() == 1 ? "job" : fmt::format("job {}", names.size() + 1);
    names.push_back(!last.job_id.empty()                            ? "job " + std::string(last.job_id)
                    : folder.empty() || attempts_by_job.size() == 1 ? number
                                                                    : folder);
  }
  std::vector<Run> runs;
  runs.reserve(clusters.size());  // so that they stay where they are
  std::vector<Run*> run_of_stretch(stretches.size());
  std::pair<std::size_t, Run*> largest;
  auto name = names.begin();
  for (const auto& [job, attempts] : attempts_by_job) {
    for (const std::size_t& attempt : attempts) {
      Run& run = runs.emplace_back(Run{.job = *name, .is_last = attempt == attempts.back()});
      for (const std::size_t i : clusters[attempt].stretches) run_of_stretch[i] = &run;
      if (clusters[attempt].stretches.size() > largest.first) largest = {clusters[attempt].stretches.size(), &run};
    }
    ++name;
  }
  distribute(digest, cut, run_of_stretch, largest.second);
  number_attempts(runs);
  return runs;
}

}  // namespace faultline::analysis
