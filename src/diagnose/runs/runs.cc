#include "diagnose/runs/runs.h"

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <unordered_map>
#include <utility>

#include "base/disjoint_sets.h"
#include "base/strings.h"
#include "diagnose/runs/job_folders.h"
#include "diagnose/runs/jobs.h"
#include "diagnose/runs/sites.h"
#include "diagnose/runs/timeline.h"
#include "model/attribute_keys.h"

namespace faultline::analysis {
namespace {

constexpr int kMostAttempts = 100'000'000;  // a digest may claim any number

// Stretches that are taken to be one run, with what they claim about it.
struct Cluster {
  std::vector<std::size_t> stretches;
  std::set<std::size_t> sites;
  Period period;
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

bool can_join(const Cluster& run, const Cluster& more) {
  return std::none_of(more.sites.begin(), more.sites.end(),
                      [&](std::size_t site) { return run.sites.contains(site); }) &&
         run.period.gap_to(more.period) < kSameRunWithin &&
         (run.job_id.empty() || more.job_id.empty() || run.job_id == more.job_id) &&
         !disagree(run.pid_by_rank, more.pid_by_rank) && !disagree(run.node_by_rank, more.node_by_rank) &&
         !disagree(run.id_by_group, more.id_by_group);
}

void absorb(Cluster& run, Cluster&& more) {
  run.stretches.insert(run.stretches.end(), more.stretches.begin(), more.stretches.end());
  run.sites.merge(more.sites);
  run.period.add(more.period);
  run.pid_by_rank.merge(more.pid_by_rank);
  run.node_by_rank.merge(more.node_by_rank);
  run.id_by_group.merge(more.id_by_group);
  if (run.job_id.empty()) run.job_id = more.job_id;
}

Cluster cluster_of(const Stretch& stretch, std::size_t index) {
  Cluster cluster{.stretches = {index}, .sites = {stretch.site}, .period = stretch.period};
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
  cluster.job_id = stretch.file->signs.job_id;
  return cluster;
}

// A communicator's id is made anew in every run, so sharing one settles it, whatever the clocks say.
std::vector<Cluster> join_by_group_ids(const std::vector<Stretch>& stretches) {
  DisjointSets sets(stretches.size());
  std::map<std::pair<std::size_t, std::string_view>, std::size_t> first_with_id;
  for (std::size_t i = 0; i < stretches.size(); ++i) {
    for (const Member* member : stretches[i].members) {
      if (!member->alias.empty())
        sets.unite(i, first_with_id.try_emplace({stretches[i].file->job, member->alias}, i).first->second);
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
    return std::tuple(lead(cluster).file->job, !cluster.period.first, -lead(cluster).all_stretches,
                      lead(cluster).later_stretches);
  };
  std::stable_sort(clusters.begin(), clusters.end(),
                   [&](const Cluster& a, const Cluster& b) { return order(a) < order(b); });
  std::vector<Cluster> runs;
  std::size_t first_of_job = 0;
  for (Cluster& cluster : clusters) {
    const Stretch& own = lead(cluster);
    if (!runs.empty() && lead(runs.back()).file->job != own.file->job) first_of_job = runs.size();
    const auto cost = [&](const Cluster& run) {
      const Stretch& other = lead(run);
      const bool in_step = own.all_stretches == other.all_stretches && own.later_stretches == other.later_stretches;
      const Duration lag =
          own.later_stretches == 0 ? 0 : std::abs(run.period.first.value_or(0) - own.period.first.value_or(0));
      return std::tuple(own.folder != other.folder, !in_step, run.period.gap_to(cluster.period),
                        own.period.first ? lag : 0, other.later_stretches);
    };
    Cluster* best = nullptr;
    for (Cluster& run : std::span(runs).subspan(first_of_job)) {
      if ((best == nullptr || cost(run) < cost(*best)) && can_join(run, cluster)) best = &run;
    }
    if (best == nullptr) best = &runs.emplace_back();
    absorb(*best, std::move(cluster));
  }
  return runs;
}

// Moves each fact of a job to its stretch's run, or drops it if there is none. The run with the most stretches takes
// over the lists themselves, since a large job's facts fill much of the memory.
void distribute(Digest& digest, const Files& files, const std::vector<Run*>& run_of_stretch, Run* largest) {
  auto stretch = files.of_fact.begin();
  for_each_run_list([&](auto list) {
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

// A series goes to the jobs of its file or, failing that, of its folder or its node; and else to all. Those of
// devices and hosts also stay with the nodes.
void distribute_series(Digest& digest, std::span<const Cluster> lasts, const std::vector<Stretch>& stretches,
                       const JobFolders& folders, const std::vector<Run*>& run_of_stretch) {
  if (lasts.empty()) return;
  std::map<std::pair<std::string_view, std::string_view>, std::set<Run*>> by_place;  // node and path; either may be ""
  std::map<std::optional<std::size_t>, std::set<Run*>> by_folder;
  for (const Cluster& last : digest.series.empty() ? lasts.first(0) : lasts) {
    Run* const run = run_of_stretch[last.stretches.front()];
    by_folder[std::nullopt].insert(run);
    for (const std::size_t stretch : last.stretches) {
      for (const File* file : stretches[stretch].files) {
        by_place[{file->node, file->path}].insert(run);
        if (!file->node.empty()) by_place[{file->node, {}}].insert(run);
        by_folder[file->job].insert(run);
      }
    }
  }
  for (Series& series : digest.series) {
    const std::optional<std::size_t> job = folders.job_of(series.quote);
    auto place = by_place.find({series.quote.node, series.quote.file});
    if (place == by_place.end() && !job) place = by_place.find({series.quote.node, {}});
    const std::set<Run*>& owners = place == by_place.end() ? by_folder[job] : place->second;
    for (Run* run : owners) {
      if (place == by_place.end() || place->first.second.empty()) run->files.push_back(series.quote.file.str());
      if (run != *owners.rbegin() || series.subject != Subject::kSteps) run->facts.series.push_back(series);
    }
    if (!owners.empty() && series.subject == Subject::kSteps)
      (*owners.rbegin())->facts.series.push_back(std::move(series));
  }
  std::erase_if(digest.series, [](const Series& series) { return series.subject == Subject::kSteps; });
}

// Runs that used a site one after the other are attempts of one job. A last line alone makes a job, but no attempt.
std::vector<std::vector<Cluster>> attempts_by_job(std::vector<Cluster> clusters,
                                                  const std::vector<Stretch>& stretches) {
  const auto has = [&](const Cluster& cluster, bool Stretch::* flag) {
    return std::ranges::any_of(cluster.stretches, [&](std::size_t i) { return stretches[i].*flag; });
  };
  std::erase_if(clusters,
                [&](const Cluster& one) { return !has(one, &Stretch::shows_a_job) && !has(one, &Stretch::has_tail); });
  DisjointSets sets(clusters.size());
  std::map<std::size_t, std::size_t> first_on_site;
  std::ranges::stable_sort(clusters, {}, [](const Cluster& cluster) { return cluster.period.last; });
  for (std::size_t i = 0; i < clusters.size(); ++i) {
    for (const std::size_t site : clusters[i].sites) sets.unite(i, first_on_site.try_emplace(site, i).first->second);
  }
  std::vector<std::vector<Cluster>> jobs(clusters.size());
  for (std::size_t i = 0; i < clusters.size(); ++i) jobs[sets.find(i)].push_back(std::move(clusters[i]));
  std::erase_if(jobs, [](const std::vector<Cluster>& job) { return job.empty(); });
  for (std::vector<Cluster>& job : jobs) {
    // The order within a site holds where there are no stamps.
    const bool has_one_site = std::ranges::all_of(job, [&](const Cluster& one) { return one.sites == job[0].sites; });
    if (has_one_site || !job.front().period.last) {
      std::ranges::stable_sort(job, std::greater(),
                               [&](const Cluster& one) { return stretches[one.stretches[0]].later_stretches; });
    }
    const auto is_mute = [&](const Cluster& one) {
      return !has(one, &Stretch::shows_a_job) && stretches[one.stretches[0]].files.front()->restarts.empty();
    };
    if (!std::ranges::all_of(job, is_mute)) std::erase_if(job, is_mute);
  }
  return jobs;
}

std::vector<std::string> names_of_jobs(const std::vector<std::vector<Cluster>>& jobs,
                                       const std::vector<Stretch>& stretches, const std::vector<std::string>& folders) {
  std::vector<std::string> names;
  std::set<std::string> taken;
  for (const std::vector<Cluster>& job : jobs) {
    const Stretch& lead = stretches[job.back().stretches.front()];
    std::string_view place = folders[lead.file->job];
    if (place.empty()) place = lead.folder.empty() ? lead.file->path.view() : lead.folder;
    if (place.ends_with('/')) place.remove_suffix(1);
    const std::string_view id = job.back().job_id;
    std::string name = !id.empty() ? fmt::format("job {}", id) : jobs.size() == 1 ? "job" : std::string(place);
    if (taken.contains(name) && !id.empty()) name = place;
    while (!taken.insert(name).second) name += fmt::format(" ({})", names.size() + 1);
    names.push_back(std::move(name));
  }
  return names;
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
    std::ranges::sort(run.files);
    run.files.erase(std::ranges::unique(run.files).begin(), run.files.end());
  }
}

}  // namespace

std::vector<Run> split_runs(Digest& digest) {
  Files files = files_of(digest);
  const std::vector<std::string> folders = separate_jobs(files.all, digest);
  const std::vector<Stretch> stretches = cut_into_stretches(digest, files);
  std::vector<std::vector<Cluster>> jobs =
      attempts_by_job(join_the_rest(join_by_group_ids(stretches), stretches), stretches);
  const std::vector<std::string> names = names_of_jobs(jobs, stretches, folders);

  std::vector<Run> runs;
  runs.reserve(std::transform_reduce(jobs.begin(), jobs.end(), std::size_t{}, std::plus(),
                                     std::ranges::size));  // so that they stay where they are
  std::vector<Run*> run_of_stretch(stretches.size());
  std::pair<std::size_t, Run*> largest;
  std::vector<Cluster> lasts;
  for (std::size_t job = 0; job < jobs.size(); ++job) {
    for (const Cluster& attempt : jobs[job]) {
      Run& run = runs.emplace_back(Run{.job = names[job],
                                       .is_last = &attempt == &jobs[job].back(),
                                       .folder = folders[stretches[attempt.stretches[0]].file->job]});
      for (const std::size_t i : attempt.stretches) {
        run_of_stretch[i] = &run;
        for (const File* file : stretches[i].files) run.files.push_back(file->path.str());
      }
      if (attempt.stretches.size() > largest.first) largest = {attempt.stretches.size(), &run};
    }
    lasts.push_back(std::move(jobs[job].back()));
  }
  distribute_series(digest, lasts, stretches, JobFolders(folders), run_of_stretch);
  distribute(digest, files, run_of_stretch, largest.second);
  number_attempts(runs);
  return runs;
}

}  // namespace faultline::analysis
