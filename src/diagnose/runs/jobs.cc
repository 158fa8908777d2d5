#include "diagnose/runs/jobs.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <set>
#include <unordered_map>
#include <utility>

#include "base/disjoint_sets.h"
#include "base/strings.h"
#include "diagnose/runs/job_folders.h"
#include "read/bytes/folder_names.h"
#include "read/jobs/path_hints.h"

namespace faultline::analysis {
namespace {

constexpr Duration kOtherTime = 10 * kMinute;
constexpr Duration kSameMoment = 30 * kSecond;
constexpr std::size_t kMostCandidates = 64;

struct Entry {
  File* file = nullptr;
  std::string_view rest;  // of its path, below the folder in hand; empty if it lies outside
};

struct Claim {
  std::optional<int> pid;
  Period period;
};

// A folder, or the files of one stem; later, those of them that are one job.
struct Part {
  std::vector<Entry> entries;
  std::string_view folder;  // its name, while it is a single one
  std::string series;       // equal for names that differ as those of nodes or ranks do
  std::string_view number;  // a long one in its name, such as a job's id
  bool is_loose = false;    // a console log, as opposed to a folder or the files of single ranks
  bool holds_nodes = false;
  bool is_named_job = false;
  bool is_annex = false;  // dumps, or the folder where a library or launcher keeps the files of every run
  Signs signs;
  std::unordered_map<int, Claim> ranks;

  void claim(int rank, const Claim& claim) {
    Claim& known = ranks.try_emplace(rank, claim).first->second;
    if (claim.period.last > known.period.last || (claim.period.last == known.period.last && claim.pid)) known = claim;
  }
  void add(Part&& other) {
    entries.insert(entries.end(), other.entries.begin(), other.entries.end());
    if (!other.is_annex) folder = {};
    is_annex &= other.is_annex;
    signs.add(other.signs);
    for (const auto& [rank, one] : other.ranks) claim(rank, one);
  }
  [[nodiscard]] bool needs_others() const { return !ranks.contains(0) && (signs.waits || !ranks.empty()); }
  [[nodiscard]] bool is_mute() const { return is_annex || (!signs.shows_a_job && is_loose && !is_named_job); }
};

bool overlap(const Period& a, const Period& b) { return a.first && b.first && a.gap_to(b) == 0; }
bool are_alike(const Part& a, const Part& b) { return !a.series.empty() && a.series == b.series; }
bool share_a_number(const Part& a, const Part& b) { return !a.number.empty() && a.number == b.number; }

bool claim_one_rank(const Part& job, const Part& part) {
  const unsigned both = job.signs.voices & part.signs.voices;
  // A console log repeats what its ranks also wrote to files of their own.
  const bool may_repeat = job.is_loose != part.is_loose ? (both & kLauncher) == 0 : job.is_loose && both == 0;
  return std::ranges::any_of(part.ranks, [&](const auto& own) {
    const auto other = job.ranks.find(own.first);
    if (other == job.ranks.end()) return false;
    // A restart may give a rank to another node.
    if (own.second.period.gap_to(other->second.period) > 0 && overlap(job.signs.period, part.signs.period))
      return false;
    return !may_repeat || (own.second.pid && other->second.pid && own.second.pid != other->second.pid);
  });
}

bool are_two_jobs(const Part& job, const Part& part) {
  const Signs& a = job.signs;
  const Signs& b = part.signs;
  const Duration gap = a.period.gap_to(b.period);
  if (!a.job_id.empty() && !b.job_id.empty() && (a.job_id != b.job_id || job.is_loose)) return a.job_id != b.job_id;
  if (gap > kSameRunWithin || claim_one_rank(job, part) || (a.voices & b.voices & kScheduler) != 0) return true;
  const bool at_once = overlap(a.period, b.period);
  const bool are_whole = !job.needs_others() && !part.needs_others();
  if (job.is_named_job && part.is_named_job) return !at_once || (are_whole && a.of_later_ranks == b.of_later_ranks);
  if (job.is_loose != part.is_loose || a.of_later_ranks != b.of_later_ranks || share_a_number(job, part)) return false;
  const auto outran = [](const Signs& one, const Signs& other) {
    return one.finished && one.step && other.step && *other.step < *one.step / 2;
  };
  const bool is_alike = are_alike(job, part);
  const bool both_tell = a.voices != 0 && b.voices != 0;
  if ((a.steps && b.steps && a.steps != b.steps) || outran(a, b) || outran(b, a)) return !at_once || !is_alike;
  if (!at_once && both_tell && job.holds_nodes != part.holds_nodes) return true;
  if (is_alike) return (a.voices & b.voices) != 0 && are_whole && gap > kOtherTime;
  // A program may have a file apart from its scheduler's, whose only stamp may be that of the time limit.
  const auto supervises = [](const Signs& one, const Signs& other) {
    constexpr unsigned kSupervisors = kScheduler | kLauncher;
    return (one.voices & kSupervisors) != 0 && (one.voices & other.voices & kSupervisors) == 0 &&
           (!one.job_id.empty() || one.voices <= kSupervisors);
  };
  if (job.is_loose && (a.voices & b.voices & kSteps) == 0 && (supervises(a, b) || supervises(b, a))) return false;
  if (a.period.first && b.period.first) return gap > kOtherTime && a.shows_a_job && b.shows_a_job;
  return both_tell && (job.holds_nodes || are_whole);
}

bool are_tied(const Part& job, const Part& part) {
  const Period& a = job.signs.period;
  const Period& b = part.signs.period;
  if (job.is_annex || part.is_annex) return overlap(a, b) || (job.is_annex && part.is_annex);
  if (are_two_jobs(job, part)) return false;
  if (job.is_loose && part.is_loose && share_a_number(job, part)) return true;
  if (!overlap(a, b)) return false;
  if ((job.ranks.contains(0) ? part : job).signs.of_later_ranks) return true;
  const bool end_together = std::abs(*a.last - *b.last) < kSameMoment || part.signs.voices == 0;
  return are_alike(job, part) && std::abs(*a.first - *b.first) < kSameMoment &&
         ((job.signs.voices | part.signs.voices) & kScheduler) == 0 &&
         (job.needs_others() != part.needs_others() || (end_together && job.signs.step == part.signs.step));
}

bool holds_several_jobs(const std::vector<Part>& parts) {
  std::optional<Part> job;
  for (const Part& part : parts) {
    if (part.is_mute()) continue;
    if (job && are_two_jobs(*job, part)) return true;
    if (job) job->add(Part{.signs = part.signs, .ranks = part.ranks});
    if (!job) job = part;
  }
  return false;
}

std::vector<Part> gather(std::vector<Part> parts) {
  std::ranges::stable_sort(parts, {}, [](const Part& part) { return part.signs.period.first; });
  const bool several = holds_several_jobs(parts);
  if (!several) std::ranges::stable_partition(parts, [](const Part& part) { return !part.is_mute(); });
  std::vector<Part> jobs;
  for (Part& part : parts) {
    const auto end = jobs.rbegin() + static_cast<std::ptrdiff_t>(std::min(jobs.size(), kMostCandidates));
    const auto job = std::find_if(jobs.rbegin(), end, [&](const Part& one) { return !several || are_tied(one, part); });
    part.is_annex |= !several && part.is_mute();
    job == end ? jobs.push_back(std::move(part)) : job->add(std::move(part));
  }
  return jobs;
}

std::string_view long_number_in(std::string_view name) {
  constexpr std::string_view kDigits = "0123456789";
  for (std::size_t at = name.find_first_of(kDigits); at != std::string_view::npos;) {
    const std::string_view number = name.substr(at, name.find_first_not_of(kDigits, at) - at);
    if (number.size() > 5 && !number.starts_with("20") && !number.ends_with("000")) return number;
    at = name.find_first_of(kDigits, at + number.size());
  }
  return {};
}

Part part_named(std::string_view name, std::string_view below, const File& file) {
  const bool is_file = below.empty();
  const FolderKind kind = folder_kind(is_file ? before(name, ".") : without_archive_ending(name));
  const bool is_of_attempt = file.attempt && (kind == FolderKind::kGeneric || below.starts_with("attempt_"));
  return {.folder = is_file ? "" : name,
          .series = kind == FolderKind::kMachine ? "machine" : name_pattern(is_file ? stem_of(name) : name),
          .number = long_number_in(name),
          .is_loose = is_file && !contains(name, "rank") && !name.substr(name.rfind('.') + 1).starts_with('0'),
          .is_named_job = kind == FolderKind::kJob && std::ranges::any_of(name, is_digit),
          .is_annex = is_file ? name.empty() || !file.is_console
                              : kind == FolderKind::kLayout || is_of_attempt ||
                                    (kind == FolderKind::kGeneric && is_digit(name.empty() ? ' ' : name.back()))};
}

// Those that share a communicator's id are one, since it is made anew in every run.
std::vector<Part> parts_of(const std::vector<Entry>& entries) {
  std::vector<Part> parts;
  std::map<std::string, std::size_t> by_name;
  std::set<std::string> counted_from_zero;  // ranks and nodes are, and jobs are not
  DisjointSets sets(entries.size());
  std::unordered_map<std::string_view, std::size_t> by_group_id;
  for (const Entry& entry : entries) {
    const std::string_view name = before(entry.rest, "/");
    const std::string_view below = after(entry.rest, "/");
    const std::string key = below.empty() ? stem_of(name) : fmt::format("{}/", name);
    const std::size_t index = by_name.try_emplace(key, parts.size()).first->second;
    if (index == parts.size()) parts.push_back(part_named(name, below, *entry.file));
    Part& part = parts[index];
    if (std::ranges::count(key, '0') == std::ranges::count_if(key, is_digit)) counted_from_zero.insert(part.series);
    part.entries.push_back(entry);
    part.is_annex &= !below.empty() || name.empty() || !entry.file->is_console;
    const std::string_view inner = before(below, "/");
    part.holds_nodes |= inner != below && !names_a_card(inner) &&
                        (inner == entry.file->node || folder_kind(inner) == FolderKind::kMachine);
    part.signs.add(entry.file->signs);
    for (const auto& [rank, pid] : entry.file->ranks) part.claim(rank, {pid, entry.file->signs.period});
    for (const std::string_view id : entry.file->group_ids)
      sets.unite(index, by_group_id.try_emplace(id, index).first->second);
  }
  for (Part& part : parts) {
    if (part.is_named_job && part.is_loose && counted_from_zero.contains(part.series)) {
      part.is_named_job = false;
      part.signs.job_id = {};
      for (const Entry& entry : part.entries) entry.file->signs.job_id = {};
    }
    if (part.is_named_job || (!contains(part.series, "#") && part.series != "machine")) part.series.clear();
  }
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (sets.find(i) == i) continue;
    parts[sets.find(i)].add(std::exchange(parts[i], {}));
    parts[sets.find(i)].is_loose = false;
  }
  std::erase_if(parts, [](const Part& part) { return part.entries.empty(); });
  return parts;
}

// The files of a series first, since those of one job's ranks may lie among other jobs' logs.
std::vector<Part> jobs_among(const std::vector<Entry>& entries) {
  std::map<std::string, std::vector<Part>> by_series;
  std::vector<Part> parts;
  for (Part& part : parts_of(entries))
    (part.series.empty() || !part.is_loose || part.is_annex ? parts : by_series[part.series])
        .push_back(std::move(part));
  for (auto& [name, series] : by_series) {
    const bool has_several = series.size() > 1;
    std::vector<Part> jobs = gather(std::move(series));
    jobs.front().is_loose = !has_several || jobs.size() > 1;
    std::ranges::move(jobs, std::back_inserter(parts));
  }
  return gather(std::move(parts));
}

// `above` is the path of the folder that holds `entries`, and `own` that of the one which is known to be theirs alone.
void separate(const std::vector<Entry>& entries, const std::string& above, const std::string& own,
              std::vector<std::string>& folders) {
  std::vector<Part> jobs = jobs_among(entries);
  for (Part& job : jobs) {
    const std::string_view first = job.entries.front().rest;
    // The path may start at the root, whose name is empty.
    const bool is_one_folder =
        !job.is_annex && (!job.folder.empty() ||
                          std::ranges::all_of(job.entries, [](const Entry& one) { return one.rest.starts_with('/'); }));
    const std::string name = fmt::format("{}/", before(first, "/"));
    const std::string folder = jobs.size() == 1 ? own : is_one_folder ? above + name : "";
    // What a machine ran one after the other, with one folder for its library's logs, are attempts.
    const bool is_machine =
        jobs.size() == 1 && job.entries.front().file->node == job.folder &&
        std::ranges::any_of(job.entries, [](const Entry& one) { return hints_from(one.rest).cann_pid.has_value(); });
    if (!is_one_folder || is_machine) {
      for (const Entry& entry : job.entries) entry.file->job = folders.size();
      folders.push_back(folder);
      continue;
    }
    for (Entry& entry : job.entries) {
      if (!consume(entry.rest, name)) entry.rest = {};
    }
    separate(job.entries, above + name, folder, folders);
  }
}

}  // namespace

std::vector<std::string> separate_jobs(std::span<File> files, Digest& digest) {
  std::vector<std::string> paths;
  std::vector<Entry> entries;
  for (const File& file : files) paths.push_back(path_through_node(file.node, file.path));
  for (std::size_t i = 0; i < files.size(); ++i) entries.push_back({&files[i], paths[i]});
  std::vector<std::string> folders;
  separate(entries, "", "", folders);
  name_nodes_in(folders, files, digest);
  return folders;
}

}  // namespace faultline::analysis
