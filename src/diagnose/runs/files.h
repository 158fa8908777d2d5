// The files that hold a job's facts, each with what it says about the run that wrote it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "diagnose/runs/timeline.h"

namespace faultline::analysis {

struct Period {
  std::optional<Time> first;
  std::optional<Time> last;

  void add(std::optional<Time> time);
  void add(const Period& other);
  // 0 if they overlap, or if either is not known.
  [[nodiscard]] Duration gap_to(const Period& other) const;
};

// What a log tells of. Two that tell of the same, and do not agree, are of two jobs.
enum Voice : unsigned { kScheduler = 1, kLauncher = 2, kSteps = 4, kEnd = 8, kGroups = 16 };

// Of a file's last attempt.
struct Signs {
  Period period;
  unsigned voices = 0;
  bool shows_a_job = false;
  bool waits = false;
  bool finished = false;
  bool of_later_ranks = false;  // its launcher's first rank is not 0
  std::optional<std::int64_t> step;
  std::optional<std::int64_t> steps;
  std::string_view job_id;

  void add(const Signs& other);
};

struct Stamp {
  std::int64_t line = 0;
  Time time = 0;
  bool ends_attempt = false;
  auto operator<=>(const Stamp&) const = default;
};

struct File {
  SharedString node;
  SharedString path;
  bool of_one_process = true;
  bool is_console = false;
  std::optional<int> attempt;
  std::vector<Stamp> stamps;           // by line
  std::vector<std::int64_t> restarts;  // the first lines of its later attempts
  Signs signs;
  std::vector<std::pair<int, std::optional<int>>> ranks;  // that its lines state, with their pids
  std::vector<std::string_view> group_ids;
  std::size_t job = 0;

  // The stamps of the attempt that has `earlier` before it in this file.
  [[nodiscard]] std::span<const Stamp> stamps_of(std::size_t earlier) const;
};

inline constexpr std::uint32_t kOfNoJob = UINT32_MAX;

struct Files {
  std::vector<File> all;
  std::vector<std::uint32_t> of_fact;  // in the order of for_each_run_list(), an index into `all`, or kOfNoJob
};

template <typename Visit>
void for_each_run_list(Visit&& visit) {
  for_each_job_list(visit);
  visit(&Digest::tails);
}

// Calls `visit(fact, index)` for each fact of a job, with its entry in `of_fact`.
template <typename Visit>
void for_each_fact_of_job(const Digest& digest, std::vector<std::uint32_t>& of_fact, Visit&& visit) {
  auto index = of_fact.begin();
  for_each_run_list([&](auto list) {
    for (const auto& fact : digest.*list) {
      if (*index != kOfNoJob) visit(fact, *index);
      ++index;
    }
  });
}

// They point into `digest`.
[[nodiscard]] Files files_of(const Digest& digest);

// Lines that merely carry a time do not make a job, nor does a tool that was run on the node afterwards.
template <typename Fact>
[[nodiscard]] bool shows_a_job(const Fact& fact) {
  if constexpr (std::is_same_v<Fact, Life>)
    return fact.change != Change::kActive && (fact.change != Change::kStarted || fact.who.rank);
  return !std::is_same_v<Fact, Attribute> && !std::is_same_v<Fact, Tail>;
}

// The name without what sets apart the files of one writer or launcher: out and err, a rank, a rotation's number.
[[nodiscard]] std::string stem_of(std::string_view path);

}  // namespace faultline::analysis
