// Collects the lines that processes write, and stores each file in the order of true time.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "sim/job/job.h"

namespace faultline::sim {

class LogFiles {
 public:
  explicit LogFiles(std::string folder) : folder_(std::move(folder)) {}

  void add(const std::string& path, Time time, std::string lines);

  // About `bytes` of lines that are made only as they are stored. `append` gets the share of them that is done.
  using Routine = std::function<void(std::string& out, double done)>;
  void add_routine(const std::string& path, Time time, std::int64_t bytes, Routine append);

  // Writes the files and forgets them.
  [[nodiscard]] Result<void> store();

 private:
  struct Entry {
    Time time = 0;
    std::string lines;
    std::int64_t routine_bytes = 0;
    Routine routine;
  };
  [[nodiscard]] static bool write(int fd, const std::vector<Entry>& entries);

  std::string folder_;
  std::map<std::string, std::vector<Entry>> files_;
};

// The time on the node's clock. In `pattern`, {Y} {m} {d} {H} {M} {S} are numbers, {ms} and {us} the two halves of the
// fraction, {n} the month without padding, and {a} and {b} the names of the day and month.
[[nodiscard]] std::string stamp(const Node& node, Time time, const char* pattern);

}  // namespace faultline::sim
