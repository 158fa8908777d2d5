// Scores the checks for CPU contention and congestion, a row at a time, on ascend-fd's labelled data.
//
//   score_slow DIR    where DIR holds cpu-contention/RUN/process.csv and congestion/train.csv
//
// Each check has two limits. "Cross-validated" picks them from a grid on the other folds and scores the fold left out;
// "as shipped" uses the product's own on all the data. Names only group rows into runs, and labels only score.
// The exit status is 1 if a cross-validated figure misses its target.
#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <map>

#include "base/files.h"
#include "base/strings.h"
#include "diagnose/performance/congestion.h"
#include "diagnose/performance/contention.h"
#include "diagnose/performance/cpu_dips.h"
#include "read/metrics/metric_files.h"
#include "read/metrics/reading.h"

namespace faultline::performance {
namespace {

struct Score {
  int hits = 0;
  int false_alarms = 0;
  int misses = 0;
  int clean_runs_flagged = 0;

  void add(bool flagged, bool faulty) {
    hits += flagged && faulty ? 1 : 0;
    false_alarms += flagged && !faulty ? 1 : 0;
    misses += !flagged && faulty ? 1 : 0;
  }
  void operator+=(const Score& more) {
    hits += more.hits;
    false_alarms += more.false_alarms;
    misses += more.misses;
    clean_runs_flagged += more.clean_runs_flagged;
  }
  [[nodiscard]] double f1() const { return 2.0 * hits / std::max(1, 2 * hits + false_alarms + misses); }
};

void print(std::string_view title, const Score& score) {
  fmt::print(
      "  {:<44} precision {:.3f}  recall {:.3f}  F1 {:.3f}  false alarms {:<3} misses {:<3} clean runs flagged {}\n",
      title, 1.0 * score.hits / std::max(1, score.hits + score.false_alarms),
      1.0 * score.hits / std::max(1, score.hits + score.misses), score.f1(), score.false_alarms, score.misses,
      score.clean_runs_flagged);
}

using Limits = std::pair<double, double>;
using ScoreFold = std::function<Score(std::size_t fold, Limits limits)>;

Score cross_validate(std::size_t folds, const Values& firsts, const Values& seconds, Limits shipped,
                     const ScoreFold& score_fold) {
  std::map<Limits, std::vector<Score>> scores;
  for (const double first : firsts) {
    for (const double second : seconds) {
      for (std::size_t fold = 0; fold < folds; ++fold)
        scores[{first, second}].push_back(score_fold(fold, {first, second}));
    }
  }
  Score pooled;
  Score as_shipped;
  for (std::size_t fold = 0; fold < folds; ++fold) {
    const auto& [limits, chosen] = *std::ranges::max_element(scores, {}, [&](const auto& entry) {
      Score others;
      for (std::size_t other = 0; other < folds; ++other) others += other == fold ? Score{} : entry.second[other];
      return std::pair(-others.clean_runs_flagged, others.f1());
    });
    print(fmt::format("fold {}, with limits {} and {}", fold, limits.first, limits.second), chosen[fold]);
    pooled += chosen[fold];
    as_shipped += score_fold(fold, shipped);
  }
  print("cross-validated", pooled);
  print(fmt::format("as shipped, with limits {} and {}", shipped.first, shipped.second), as_shipped);
  return pooled;
}

std::vector<Series> read_series(const std::string& text) {
  MemorySource source(text);
  Document document{.path = "data.csv", .head = text, .bytes = &source};
  Digest digest;
  if (const auto read = read_metric_file(document, digest); !read) fmt::print(stderr, "{}", describe(read.error()));
  return digest.series;
}

// Calls `visit` at each row of a labelled table.
void for_each_row(const std::string& path,
                  const std::function<void(Table&, const std::function<std::size_t(const char*)>&)>& visit) {
  const std::string text = read_file(path, 1U << 30).value();
  MemorySource source(text);
  Table table = Table::open(source, path, [](const TableHeader&) { return true; }).value();
  while (table.next().value()) visit(table, [&](const char* name) { return table.header().find({name}).value(); });
}

struct CpuRun {
  struct Label {
    int pid;
    double time;
    bool faulty;
  };
  std::vector<Series> series;
  std::vector<Label> labels;
};

CpuRun read_cpu_run(const std::string& path) {
  CpuRun run;
  std::string unlabelled = "time,pid,cpu\n";
  for_each_row(path, [&](Table& row, const auto& column) {
    unlabelled += fmt::format("{},{},{}\n", row.cell(column("time")), row.cell(column("pid")), row.cell(column("cpu")));
    run.labels.push_back({to_id(row.number(column("pid"))).value(), to_seconds(row.time(column("time")).value()),
                          row.number(column("fault_flag")) == 1});
  });
  run.series = read_series(unlabelled);
  return run;
}

Score score_cpu_run(const CpuRun& run, Limits limits) {
  const std::vector<Track> tracks = tracks_of(run.series, Subject::kProcess);
  std::vector<const Track*> processes;
  for (const Track& track : tracks) processes.push_back(&track);
  const CpuDips found = find_cpu_dips(processes, {limits.first, limits.second});
  Score score;
  for (const CpuRun::Label& label : run.labels) {
    const auto covers = [&](const CpuDip& dip) {
      return label.time >= found.grid.x[dip.stretch.first] && label.time <= found.grid.x[dip.stretch.end - 1] &&
             std::ranges::any_of(
                 dip.starved, [&](std::size_t worker) { return found.workers[worker]->first().who.pid == label.pid; });
    };
    score.add(std::ranges::any_of(found.dips, covers), label.faulty);
  }
  return score;
}

// The data has no clean run, so each stretch of half an hour or more without a label stands for one.
void score_clean_stretches(const std::vector<CpuRun>& runs) {
  int count = 0;
  int flagged = 0;
  for (const CpuRun& run : runs) {
    std::map<double, bool> faulty_at;
    for (const CpuRun::Label& label : run.labels) faulty_at[label.time] |= label.faulty;
    Values times;
    std::vector<bool> clean;
    for (const auto& [time, faulty] : faulty_at) {
      times.push_back(time);
      clean.push_back(!faulty);
    }
    for (const Stretch& stretch : stretches(clean, 30)) {
      std::vector<Series> part = run.series;
      for (Series& series : part) {
        series.columns[0].values = values_at(series.x, series.columns[0].values, stretch.of(times), 0);
        series.x = stretch.of(times);
      }
      ++count;
      flagged +=
          std::ranges::any_of(check_cpus(part), [](const Slowdown& one) { return one.weight != Weight::kRemark; }) ? 1
                                                                                                                   : 0;
    }
  }
  fmt::print("  unlabelled stretches of 30 samples or more, each judged alone: {} of {} flagged\n", flagged, count);
}

bool score_cpu(const std::string& folder) {
  std::vector<std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) paths.push_back(entry.path() / "process.csv");
  std::ranges::sort(paths);
  std::vector<CpuRun> runs;
  for (const std::string& path : paths) runs.push_back(read_cpu_run(path));
  fmt::print("CPU contention: {} runs, one left out at a time (target F1 0.90)\n", runs.size());
  const DipLimits shipped;
  const Score score = cross_validate(
      runs.size(), {0.4, 0.5, 0.6, 0.7, 0.8, 0.9}, {0.05, 0.1, 0.15, 0.2, 0.3, 0.5}, {shipped.dip, shipped.margin},
      [&](std::size_t fold, Limits limits) { return score_cpu_run(runs[fold], limits); });
  score_clean_stretches(runs);
  return score.f1() >= 0.90;
}

struct PortRun {
  std::string unlabelled = "device_id,t_congestion_index,r_congestion_index\n";
  std::vector<bool> labels;
  std::vector<Series> series;
};

Score score_port_run(const PortRun& run, Limits limits) {
  std::vector<bool> flagged(run.labels.size());
  for (const Slowdown& slowdown : check_ports(run.series, {}, {limits.first, limits.second})) {
    for (const Place& place : slowdown.finding.where) flagged.at(static_cast<std::size_t>(place.device.value())) = true;
  }
  Score score;
  for (std::size_t port = 0; port < flagged.size(); ++port) score.add(flagged[port], run.labels[port]);
  score.clean_runs_flagged = score.hits + score.misses == 0 && score.false_alarms > 0 ? 1 : 0;
  return score;
}

bool score_congestion(const std::string& path) {
  constexpr std::size_t kFolds = 5;
  std::map<std::string, PortRun> runs;
  for_each_row(path, [&](Table& row, const auto& column) {
    PortRun& run = runs[std::string(before(row.cell(column("name")), "@"))];
    run.unlabelled += fmt::format("{},{},{}\n", run.labels.size(), row.cell(column("t_congestion_index")),
                                  row.cell(column("r_congestion_index")));
    run.labels.push_back(row.number(column("label")) == 1);
  });
  for (auto& [name, run] : runs) run.series = read_series(run.unlabelled);
  fmt::print("Congestion: {} runs in {} folds (target F1 0.87, and no clean run flagged)\n", runs.size(), kFolds);
  const CongestionLimits shipped;
  const Score score =
      cross_validate(kFolds, {0.001, 0.002, 0.005, 0.01, 0.02, 0.05}, {0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.7},
                     {shipped.pauses_per_packet, shipped.share_of_worst}, [&](std::size_t fold, Limits limits) {
                       Score sum;
                       for (std::size_t position = 0; const auto& [name, run] : runs) {
                         if (position++ % kFolds == fold) sum += score_port_run(run, limits);
                       }
                       return sum;
                     });
  return score.f1() >= 0.87 && score.clean_runs_flagged == 0;
}

}  // namespace
}  // namespace faultline::performance

int main(int count, char** words) {
  const std::string folder = count == 2 ? words[1] : "";
  if (!std::filesystem::exists(folder + "/congestion/train.csv") ||
      !std::filesystem::exists(folder + "/cpu-contention")) {
    fmt::print(stderr, "usage: score_slow DIR, where DIR holds cpu-contention/ and congestion/train.csv\n");
    return 2;
  }
  const bool cpu = faultline::performance::score_cpu(folder + "/cpu-contention");
  const bool congestion = faultline::performance::score_congestion(folder + "/congestion/train.csv");
  return cpu && congestion ? 0 : 1;
}
