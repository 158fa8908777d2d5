// A job of real processes under `faultline run`, whose nodes are names on this machine.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "base/json.h"
#include "base/process/child.h"
#include "base/testing/scratch.h"

namespace faultline::testing {

// Polls for up to a minute, which no healthy run needs even on a crowded machine.
[[nodiscard]] bool eventually(const std::function<bool()>& condition);

class LiveJob {
 public:
  explicit LiveJob(int size, int ranks_per_node = 1) : size_(size), ranks_per_node_(ranks_per_node) {}
  LiveJob(const LiveJob&) = delete;
  LiveJob& operator=(const LiveJob&) = delete;
  // Ends what still runs, and fails the test if a monitor outlives it or a sanitizer has spoken.
  ~LiveJob();

  // Each rank runs sample-rank, with "work" or the behaviour that is given for it.
  void start_all(const std::map<int, std::string>& behaviours = {});
  void start(int rank, const std::vector<std::string>& command, std::vector<std::string> prefix = {});
  // Starts any program, with the sanitizers' logs and its output where they are for `rank`.
  void launch(int rank, const std::vector<std::string>& command, Environment environment = {});
  [[nodiscard]] std::vector<std::string> sample_rank(const std::string& behaviour) const;
  // All sample ranks take steps, and all monitors have met.
  [[nodiscard]] bool is_running() const;
  // Asks the sample ranks to finish, and gives the statuses of all wrappers.
  std::vector<int> finish();

  [[nodiscard]] Child& wrapper(int rank) { return wrappers_.at(rank); }
  [[nodiscard]] int command_pid(int rank) const;
  [[nodiscard]] std::vector<int> monitor_pids(const std::string& node = "") const;
  [[nodiscard]] std::string output(int rank) const;
  [[nodiscard]] std::vector<Json> events(const std::string& node) const;
  // Such as "lost n2 2-3; confirmed n2 2-3".
  [[nodiscard]] std::string story(const std::string& node) const;
  // Waits until each of `nodes` has told `part` of a story.
  void expect(const std::vector<std::string>& nodes, const std::string& part) const;

  Scratch folder;
  std::vector<std::string> options = {"--hang-timeout", "1.5"};
  std::string seed = folder.path("seed");

 private:
  int size_;
  int ranks_per_node_;
  std::map<int, Child> wrappers_;
};

}  // namespace faultline::testing
