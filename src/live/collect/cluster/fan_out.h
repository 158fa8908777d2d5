// Asks many nodes at once, such that none can hold up the others.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "live/collect/cluster/launchers.h"
#include "live/collect/cluster/wire.h"

namespace faultline::collect {

struct Answer {
  Reply reply;
  bool timed_out = false;
};

struct Errand {
  Launcher launcher;
  std::string script;
  std::string input;  // a file that every node gets on standard input; none if empty
  std::function<void(std::size_t nodes_done)> on_progress;
};

// An answer for every node, however it fared. Few descriptors are used, however many nodes there are.
[[nodiscard]] std::map<std::string, Answer> ask_nodes(const std::vector<std::string>& nodes, const Errand& errand);

}  // namespace faultline::collect
