// Who waits for whom, and so who is to blame. A timeout marks a victim; blame goes where the waits end.
// Knows nothing of logs or libraries: `diagnose` and the live detector both build this graph.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace faultline {

// Members are numbered from 0. Groups get the numbers after them.
using Vertex = std::uint32_t;

struct Blame {
  // Members that are waited for and wait for nobody, ascending.
  std::vector<Vertex> ends;
  // Sets of members that wait for each other and for nobody outside the set; each ascending, ordered by first member.
  std::vector<std::vector<Vertex>> cycles;
  // Members whose waits lead to an end or a cycle, ascending.
  std::vector<Vertex> victims;
};

class WaitGraph {
 public:
  explicit WaitGraph(std::size_t members);

  // A vertex for one collective. Those inside wait for it and it waits for those who are absent, which keeps the
  // graph linear in size. A group that waits for nobody passes no blame on.
  Vertex add_group();
  // A wait for oneself is ignored.
  void add_wait(Vertex waiter, Vertex awaited);

  // Members and groups.
  [[nodiscard]] std::size_t size() const { return awaited_.size(); }
  [[nodiscard]] const std::vector<Vertex>& awaited_by(Vertex waiter) const { return awaited_[waiter]; }

  [[nodiscard]] Blame blame() const;

  // The members that wait for `roots` directly, then those that wait for these, and so on; each wave ascending.
  [[nodiscard]] std::vector<std::vector<Vertex>> waves(const std::vector<Vertex>& roots) const;

 private:
  [[nodiscard]] bool is_member(Vertex vertex) const { return vertex < members_; }
  [[nodiscard]] std::vector<Vertex> components() const;

  std::size_t members_;
  std::vector<std::vector<Vertex>> awaited_;
  std::vector<std::vector<Vertex>> waiters_;
};

}  // namespace faultline
