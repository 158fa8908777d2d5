#include "diagnose/performance/contention.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "diagnose/performance/cpu_dips.h"
#include "model/metrics.h"

namespace faultline::performance {
namespace {

constexpr double kLongWaitPercent = 10;
constexpr double kRivalPercent = 10;
constexpr std::size_t kFewestUseSamples = 3;
constexpr std::size_t kMostRivals = 3;

struct Machine {
  std::vector<const Track*> processes;
  std::vector<const Track*> neighbours;
};

// Some of a machine's workers over some of its grid.
struct Starved {
  std::vector<std::size_t> workers;  // the worst first
  std::vector<std::size_t> rows;
  Stretch longest;
  std::int64_t episodes = 0;
};

class StarvedSets {
 public:
  void add(std::vector<std::size_t> workers, Stretch stretch) {
    std::vector<std::size_t> key = workers;
    std::ranges::sort(key);
    Starved& set = sets_[key];
    if (stretch.size() > set.longest.size()) {
      set.longest = stretch;
      set.workers = std::move(workers);
    }
    for (const std::size_t row : stretch.rows()) set.rows.push_back(row);
    ++set.episodes;
  }
  [[nodiscard]] const std::map<std::vector<std::size_t>, Starved>& all() const { return sets_; }

 private:
  std::map<std::vector<std::size_t>, Starved> sets_;
};

// What both kinds of evidence have in common: who, when, and the chart of `values`.
Slowdown outline(const Starved& starved, const std::vector<const Track*>& workers, const Grid& grid,
                 std::vector<Values> values, const Text& charted) {
  Slowdown slowdown{
      .finding = {.id = "slow.cpu-contention", .category = Category::kCpuContention, .count = starved.episodes}};
  Finding& finding = slowdown.finding;
  const Values worst = values[starved.workers.front()];
  for (const std::size_t worker : starved.workers) {
    finding.where.push_back(workers[worker]->place(PlaceKind::kRank));
    if (finding.evidence.size() < 3) {
      finding.evidence.push_back(
          workers[worker]->quote(grid.x[starved.longest.first], grid.x[starved.longest.end - 1]));
    }
    std::ranges::fill(values[worker], kUnknown);
  }
  set_period(slowdown, {grid.x[starved.rows.front()], grid.x[starved.rows.back()]}, {grid.x.front(), grid.x.back()});
  finding.charts.push_back(make_chart(say("{} of {}", "{1} 的{0}", charted, describe(finding.where.front())), "%",
                                      grid.x, worst, across(values, 0.5)));
  add_figure(finding, "processes", static_cast<double>(starved.workers.size()));
  add_figure(finding, "processes_on_node", static_cast<double>(workers.size()));
  if (starved.workers.size() == workers.size() && workers.size() > 1) {
    finding.where.insert(finding.where.begin(), workers.front()->place(PlaceKind::kNode));
  }
  return slowdown;
}

Text subject_of(const Finding& finding) {
  if (finding.where.front().kind != PlaceKind::kNode) return sentence_subject(finding.where);
  return say("All of the job's {} processes on {}", "{1} 上作业的全部 {0} 个进程", finding.where.size() - 1,
             describe(finding.where.front()));
}

void judge_by_use(const Machine& machine, std::vector<Slowdown>& slowdowns) {
  const CpuDips found = find_cpu_dips(machine.processes);
  StarvedSets sets;
  for (const CpuDip& dip : found.dips) sets.add(dip.starved, dip.stretch);
  for (const auto& [key, starved] : sets.all()) {
    Slowdown slowdown = outline(starved, found.workers, found.grid, found.use, {"CPU use", " CPU 使用率"});
    Finding& finding = slowdown.finding;
    const double used = median(pick(found.use[starved.workers.front()], starved.rows));
    const double normal = found.normal[starved.workers.front()];
    const bool all = starved.workers.size() == found.workers.size();
    finding.summary = say("{} lost CPU{}.", "{} {}失去了 CPU。", subject_of(finding), when(finding));
    finding.explanation =
        say("CPU use fell from {:.0f}% of a core to {:.0f}%", "CPU 使用率从单核的 {:.0f}% 降到 {:.0f}%", normal, used) +
        (all ? Text{".", "。"}
             : Text{", further than that of the job's other processes.", "，降幅大于作业的其他进程。"});
    finding.advice = {say("Look for other processes on the same cores of {}; `faultline record` names them.",
                          "查看 {} 的相同 CPU 核上是否有其他进程；`faultline record` 可以指出它们。",
                          describe(found.workers.front()->place(PlaceKind::kNode))),
                      {"Give the job's processes cores of their own, and check its CPU quota.",
                       "为作业进程绑定专用的 CPU 核，并检查其 CPU 配额。"}};
    slowdown.certainty = {
        "Only CPU use was recorded, which also falls while a process waits for data or for other nodes.",
        "只记录了 CPU 使用率，而进程等待数据或其他节点时使用率同样会下降。"};
    add_figure(finding, "cpu_percent", used);
    add_figure(finding, "normal_cpu_percent", normal);
    slowdown.size = (1 - used / normal) * static_cast<double>(starved.rows.size());
    slowdown.weight = Weight::kIndirect;
    // A job uses more or less CPU while it starts and ends, and then all of its processes do.
    const bool at_an_end =
        starved.episodes == 1 && (starved.rows.front() <= 1 || starved.rows.back() + 2 >= found.grid.x.size());
    if (all && at_an_end) {
      finding.confidence = Confidence::kLow;
      const bool deep_and_long =
          starved.rows.front() > 1 && used < normal / 2 && 5 * starved.rows.size() >= found.grid.x.size();
      if (!deep_and_long) slowdown.weight = Weight::kRemark;
      finding.explanation +=
          {" The job may also have been in another phase of its work.", "也可能是作业处于另一个工作阶段。"};
    }
    slowdowns.push_back(std::move(slowdown));
  }
}

struct Rival {
  const Track* process;
  double cpu;  // its mean use over the rows
};

std::vector<Rival> rivals_of(const Starved& starved, const std::vector<const Track*>& workers, const Machine& machine,
                             const Grid& grid) {
  const Values times = pick(grid.x, starved.rows);
  // A worker that is pinned to one core has rivals only there.
  Values cores;
  bool roams = false;
  for (const std::size_t worker : starved.workers) {
    roams = roams || median(workers[worker]->column(metric::kAllowedCores)) != 1;
    cores.push_back(median(workers[worker]->column_at(metric::kCore, times, grid.reach)));
  }
  std::vector<Rival> rivals;
  for (const Track* neighbour : machine.neighbours) {
    const Values cpu = neighbour->column_at(metric::kCpu, times, 0.1);
    const Values core = neighbour->column_at(metric::kCore, times, 0.1);
    double sum = 0;
    for (std::size_t i = 0; i < times.size(); ++i) {
      if (cpu[i] > 0 && (roams || std::ranges::count(cores, core[i]) > 0)) sum += cpu[i];
    }
    if (const double mean = sum / static_cast<double>(times.size()); mean >= kRivalPercent)
      rivals.push_back({neighbour, mean});
  }
  std::ranges::stable_sort(rivals, std::greater(), &Rival::cpu);
  rivals.resize(std::min(rivals.size(), kMostRivals));
  return rivals;
}

void name_the_cause(Slowdown& slowdown, const std::vector<Rival>& rivals, double quota_hit, Period period) {
  Finding& finding = slowdown.finding;
  if (quota_hit >= kLongWaitPercent) {
    finding.id = "slow.cpu-quota";
    finding.explanation = say("Its cgroup used up its CPU quota in {:.0f}% of its periods.",
                              "其 cgroup 在 {:.0f}% 的调度周期内用尽了 CPU 配额。", quota_hit);
    finding.advice = {{"Raise the CPU limit of the container or job, or run fewer threads in it.",
                       "提高容器或作业的 CPU 限额，或减少其中的线程数。"}};
    add_figure(finding, "quota_hit_percent", quota_hit);
  } else if (!rivals.empty()) {
    Text names;
    for (const Rival& rival : rivals) {
      if (!names.empty()) names += {", ", "、"};
      const Series& series = rival.process->first();
      names += say("{} (pid {}, {:.0f}% of a core)", "{}（pid {}，占单核的 {:.0f}%）", series.name,
                   series.who.pid.value_or(0), rival.cpu);
      finding.evidence.push_back(rival.process->quote(period.from, period.to));
    }
    const Series& first = rivals.front().process->first();
    finding.explanation = say("The CPU went to {}.", "CPU 被 {} 占用。", names);
    finding.summary.en.pop_back();
    finding.summary.zh.resize(finding.summary.zh.size() - std::string_view("。").size());
    finding.summary +=
        say(", while {} (pid {}) ran.", "，当时 {}（pid {}）正在运行。", first.name, first.who.pid.value_or(0));
    finding.advice = {say("Stop {} (pid {}), or move it to cores that the job does not use.",
                          "停止 {}（pid {}），或把它移到作业不使用的 CPU 核上。", first.name,
                          first.who.pid.value_or(0))};
    add_figure(finding, "rival_pid", first.who.pid.value_or(0));
    add_figure(finding, "rival_cpu_percent", rivals.front().cpu);
  } else {
    finding.confidence = Confidence::kMedium;
    finding.explanation = {
        "No one other process was seen on those cores: the job's own threads compete for them, or short-lived "
        "processes do, or some outside this container.",
        "这些核上没有发现某个特定的其他进程：争用可能来自作业自身的线程、短时进程或本容器之外的进程。"};
    finding.advice = {
        {"Check that the job has no more busy threads than cores, and that no two of its processes are pinned to the "
         "same ones.",
         "检查作业的繁忙线程数是否超过核数，以及是否有多个进程绑定在相同的核上。"}};
  }
}

// The share of the time in which it was ready to run, and had to wait. The waits of many threads add up, so for a
// process that wants more than one core this is a share of what it wanted.
Values waiting_percent(const Track& process, const Grid& grid) {
  Values waiting = process.column_at(metric::kRunQueue, grid.x, grid.reach / 2);
  const Values cpu = process.column_at(metric::kCpu, grid.x, grid.reach / 2);
  for (std::size_t row = 0; row < waiting.size(); ++row) waiting[row] *= 100 / std::fmax(100, waiting[row] + cpu[row]);
  return waiting;
}

void judge_by_waits(const Machine& machine, std::vector<Slowdown>& slowdowns) {
  const Grid grid = grid_of(machine.processes);
  std::vector<const Track*> workers;
  std::vector<Values> waits;
  for (const Track* process : machine.processes) {
    const double demand =
        quantile(process->column(metric::kCpu), 0.75) + quantile(process->column(metric::kRunQueue), 0.75);
    if (!(demand >= kWorkerPercent) || process->x.size() < std::min(kFewestUseSamples, grid.x.size())) continue;
    workers.push_back(process);
    waits.push_back(waiting_percent(*process, grid));
  }
  std::vector<bool> waiting;
  for (const double longest : across(waits, 1)) waiting.push_back(longest >= kLongWaitPercent);
  StarvedSets sets;
  for (const Stretch& stretch : stretches(waiting, std::clamp<std::size_t>(grid.x.size(), 2, kFewestUseSamples), 1)) {
    // The upper quartile, so that a short heavy load is not hidden in a long light one.
    Values levels;
    for (const Values& wait : waits) {
      Values own = stretch.of(wait);
      for (double& value : own) value = std::fmax(value, 0);
      levels.push_back(quantile(own, 0.7));
    }
    const double most = quantile(levels, 1);
    const double least = quantile(levels, 0);
    const double limit = std::max(kLongWaitPercent, most - least >= kLongWaitPercent ? (most + least) / 2 : 0);
    std::vector<std::size_t> starved;
    for (std::size_t worker = 0; worker < levels.size(); ++worker) {
      if (levels[worker] >= limit) starved.push_back(worker);
    }
    std::ranges::stable_sort(starved, std::greater(), [&](std::size_t worker) { return levels[worker]; });
    if (starved.empty()) continue;
    std::vector<bool> own(grid.x.size());
    for (const std::size_t row : stretch.rows())
      own[row] = waits[starved.front()][row] >= std::max(kLongWaitPercent, most / 2);
    for (const Stretch& part : stretches(own, std::min(kFewestUseSamples, stretch.size()), 1)) sets.add(starved, part);
  }
  for (const auto& [key, starved] : sets.all()) {
    Slowdown slowdown = outline(starved, workers, grid, waits, {"wait for a CPU", " CPU 等待占比"});
    Finding& finding = slowdown.finding;
    const double waited = median(pick(waits[starved.workers.front()], starved.rows));
    finding.confidence = Confidence::kHigh;
    finding.summary = say("{0} waited for a CPU {1:.0f}% of the time{2}.", "{0} {2}有 {1:.0f}% 的时间在等待 CPU。",
                          subject_of(finding), waited, when(finding));
    slowdown.certainty = say("The kernel counted the wait, in {} of {} samples.",
                             "等待时间由内核统计，{1} 次采样中有 {0} 次如此。", starved.rows.size(), grid.x.size());
    slowdown.size = waited / 100 * static_cast<double>(starved.rows.size());
    add_figure(finding, "run_queue_percent", waited);
    const double quota_hit =
        median(workers[starved.workers.front()]->column_at(metric::kQuotaHit, pick(grid.x, starved.rows), grid.reach));
    name_the_cause(slowdown, rivals_of(starved, workers, machine, grid), quota_hit,
                   {grid.x[starved.longest.first], grid.x[starved.longest.end - 1]});
    // A moment of crowding, as when a job starts, is no slow job.
    const double seconds = grid.x[starved.longest.end - 1] - grid.x[starved.longest.first];
    if (seconds < 60 && seconds * static_cast<double>(starved.episodes) < 0.1 * (grid.x.back() - grid.x.front()))
      slowdown.weight = Weight::kRemark;
    slowdowns.push_back(std::move(slowdown));
  }
}

void judge_steal(const Track& host, std::vector<Slowdown>& slowdowns) {
  const Values steal = host.column(metric::kSteal);
  std::vector<bool> high;
  for (const double percent : steal) high.push_back(percent >= kLongWaitPercent);
  const std::vector<Stretch> found = stretches(high, kFewestUseSamples, 1);
  if (found.empty()) return;
  const Stretch longest = std::ranges::max(found, {}, &Stretch::size);
  Slowdown slowdown{
      .finding = {.id = "slow.cpu-steal", .category = Category::kCpuContention, .count = std::ssize(found)}};
  Finding& finding = slowdown.finding;
  finding.where = {host.place(PlaceKind::kNode)};
  set_period(slowdown, {host.x[found.front().first], host.x[found.back().end - 1]}, {host.x.front(), host.x.back()});
  const double percent = median(longest.of(steal));
  finding.summary = say("{0} lost {1:.0f}% of its CPU time to its hypervisor{2}.",
                        "{0} {2}有 {1:.0f}% 的 CPU 时间被虚拟机管理程序占用。", sentence_subject(finding.where),
                        percent, when(finding));
  finding.explanation = {"Other virtual machines are using the same physical cores.",
                         "其他虚拟机正在使用相同的物理核。"};
  finding.advice = {
      {"Move the virtual machine, or give it dedicated cores.", "迁移该虚拟机，或为其分配独占的物理核。"}};
  finding.evidence = {host.quote(host.x[longest.first], host.x[longest.end - 1])};
  finding.charts = {make_chart({"steal time", "被窃取的 CPU 时间"}, "%", host.x, steal)};
  add_figure(finding, "steal_percent", percent);
  slowdown.certainty = {"The kernel counted the stolen time.", "被窃取的时间由内核统计。"};
  slowdown.size = percent / 100 * static_cast<double>(longest.size());
  slowdowns.push_back(std::move(slowdown));
}

}  // namespace

std::vector<Slowdown> check_cpus(std::span<const Series> series) {
  const std::vector<Track> processes = tracks_of(series, Subject::kProcess);
  const std::vector<Track> neighbours = tracks_of(series, Subject::kNeighbour);
  const std::vector<Track> hosts = tracks_of(series, Subject::kHost);
  std::map<std::pair<std::string, std::string>, Machine> machines;
  const auto machine_of = [&](const Track& track) -> Machine& {
    return machines[{track.machine(), track.first().who.host}];
  };
  for (const Track& track : processes) machine_of(track).processes.push_back(&track);
  for (const Track& track : neighbours) machine_of(track).neighbours.push_back(&track);
  std::vector<Slowdown> slowdowns;
  for (const auto& [name, machine] : machines) {
    if (std::ranges::any_of(machine.processes, [](const Track* process) { return process->has(metric::kRunQueue); })) {
      judge_by_waits(machine, slowdowns);
    } else {
      judge_by_use(machine, slowdowns);
    }
  }
  for (const Track& host : hosts) judge_steal(host, slowdowns);
  return slowdowns;
}

}  // namespace faultline::performance
