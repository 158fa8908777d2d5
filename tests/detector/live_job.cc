#include "live_job.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <glob.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include <csignal>

#include "base/files.h"
#include "base/strings.h"
#include "base/wait.h"
#include "live/net/socket.h"

namespace faultline::testing {
namespace {

std::string content_of(const std::string& path) { return read_file(path, 1 << 20).value_or(""); }

std::vector<std::string> paths_like(const std::string& pattern) {
  glob_t found{};
  glob(pattern.c_str(), 0, nullptr, &found);
  std::vector<std::string> paths(found.gl_pathv, found.gl_pathv + found.gl_pathc);
  globfree(&found);
  return paths;
}

}  // namespace

bool eventually(const std::function<bool()>& condition) {
  for (const Time deadline = steady_now() + kMinute; steady_now() < deadline; usleep(20000)) {
    if (condition()) return true;
  }
  return false;
}

LiveJob::~LiveJob() {
  for (const int pid : monitor_pids()) kill(pid, SIGCONT);
  wrappers_.clear();
  EXPECT_TRUE(eventually([&] { return monitor_pids().empty(); })) << "a monitor outlives its job";
  for (const std::string& log : paths_like(folder.path("sanitizer*"))) ADD_FAILURE() << content_of(log);
}

void LiveJob::launch(int rank, const std::vector<std::string>& command, Environment environment) {
  // A monitor has no standard error of its own.
  for (const char* name : {"ASAN_OPTIONS", "UBSAN_OPTIONS", "TSAN_OPTIONS"}) {
    environment.emplace_back(name, "log_path=" + folder.path("sanitizer"));
  }
  environment.emplace_back("LC_ALL", "C");
  const Descriptor log(
      open(folder.path(fmt::format("output-{}", rank)).c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  const Descriptor null(open("/dev/null", O_RDONLY | O_CLOEXEC));
  wrappers_.insert_or_assign(rank,
                             Child::start({command, environment, null.get(), log.get(), log.get(), true}).value());
}

void LiveJob::start(int rank, const std::vector<std::string>& command, std::vector<std::string> prefix) {
  const std::string node = fmt::format("n{}", rank / ranks_per_node_);
  std::vector<std::string> words = std::move(prefix);
  words.insert(words.end(), {built("faultline"), "run", "--seed", seed, "--job", folder.root(), "--out",
                             folder.path("out"), "--metrics", folder.path(node + ".prom"), "--node", node});
  words.insert(words.end(), options.begin(), options.end());
  words.emplace_back("--");
  words.insert(words.end(), command.begin(), command.end());
  // The secret lets monitors leave loopback, so only those in a namespace of the test's own get one.
  const bool in_namespace = words.front() != built("faultline");
  launch(rank, words,
         {{"RANK", std::to_string(rank)},
          {"WORLD_SIZE", std::to_string(size_)},
          {"FAULTLINE_SECRET", in_namespace ? "sesame" : ""}});
}

std::vector<std::string> LiveJob::sample_rank(const std::string& behaviour) const {
  return {built("sample-rank"), folder.root(), behaviour};
}

void LiveJob::start_all(const std::map<int, std::string>& behaviours) {
  for (int rank = 0; rank < size_; ++rank)
    start(rank, sample_rank(behaviours.contains(rank) ? behaviours.at(rank) : "work"));
}

bool LiveJob::is_running() const {
  return eventually([&] {
    for (int rank = 0; rank < size_; ++rank) {
      const std::string metrics = content_of(folder.path(fmt::format("n{}.prom", rank / ranks_per_node_)));
      const std::string_view nodes = before(after(after(metrics, "\nfaultline_nodes{"), "} "), "\n");
      if (!contains(output(rank), "running") || to_int(nodes) != size_ / ranks_per_node_) return false;
    }
    return true;
  });
}

std::vector<int> LiveJob::finish() {
  folder.write("stop", "");
  std::vector<int> statuses;
  for (auto& entry : wrappers_) {
    Child& wrapper = entry.second;
    statuses.push_back(eventually([&] { return wrapper.poll().has_value(); }) ? wrapper.poll()->status : -1);
  }
  return statuses;
}

int LiveJob::command_pid(int rank) const {
  const std::string children = content_of(fmt::format("/proc/{0}/task/{0}/children", wrappers_.at(rank).pid()));
  return to_int(before(children, " ")).value();
}

// A monitor has the command line of the wrapper that started it, and that names this job's folder.
std::vector<int> LiveJob::monitor_pids(const std::string& node) const {
  const std::string mark = node.empty() ? folder.root() : folder.path(node + ".prom");
  std::vector<int> pids;
  for (const std::string& process : paths_like("/proc/[0-9]*")) {
    if (content_of(process + "/comm") == "faultline-watch\n" && contains(content_of(process + "/cmdline"), mark)) {
      pids.push_back(to_int(base_name(process)).value());
    }
  }
  return pids;
}

std::string LiveJob::output(int rank) const { return content_of(folder.path(fmt::format("output-{}", rank))); }

std::vector<Json> LiveJob::events(const std::string& node) const {
  std::vector<Json> all;
  const std::string lines = content_of(folder.path("out/" + node + "/events.jsonl"));
  for (const std::string_view line : split(lines, '\n')) {
    if (Result<Json> event = parse_json(line)) all.push_back(std::move(*event));
  }
  return all;
}

std::string LiveJob::story(const std::string& node) const {
  std::vector<std::string> parts;
  for (const Json& event : events(node)) {
    std::vector<int> ranks;
    for (const Json& rank : event["ranks"].items()) ranks.push_back(static_cast<int>(rank.integer().value()));
    parts.emplace_back(
        trim(fmt::format("{} {} {}", event["state"].string(), event["node"].string(), format_ranges(ranks))));
  }
  return join(parts, "; ");
}

void LiveJob::expect(const std::vector<std::string>& nodes, const std::string& part) const {
  for (const std::string& node : nodes) {
    ASSERT_TRUE(eventually([&] { return contains(story(node), part); }))
        << node << " never told '" << part << "', but: " << story(node) << "\n"
        << output(0);
  }
}

}  // namespace faultline::testing
