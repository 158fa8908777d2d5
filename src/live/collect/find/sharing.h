// Logs on storage that several nodes see must be read once, and each counted to the node that wrote it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "live/collect/find/places.h"

namespace faultline::collect {

// The longest start of the pattern that is a plain path.
[[nodiscard]] std::string fixed_part(std::string_view pattern);
[[nodiscard]] std::vector<std::string> paths_matching(const std::string& pattern);

[[nodiscard]] bool is_on_network(const std::string& path);
// What a machine sees at a path on a network file system; empty if nothing. Each may have mounted another folder there.
[[nodiscard]] std::string view_of(const std::string& path);
[[nodiscard]] bool are_same_view(std::string_view a, std::string_view b);
// Equal for two processes if they run on one kernel and the path leads both to the same file. Empty if there is none.
[[nodiscard]] std::string identity_of(const std::string& path);

// Of this machine's interfaces, but for loopback.
[[nodiscard]] std::vector<std::string> own_addresses();

// Tells from a path, or from an address in a log, whose it is.
class Owners {
 public:
  // `alias` is the node's name, or another name or an address of it.
  void add(const std::string& node, std::string_view alias);

  // The node whose name is a word of the path, as in "logs/gpu7/train.log" or "train-gpu7.log"; the last if several.
  [[nodiscard]] const std::string* named_in(std::string_view path) const;
  [[nodiscard]] const std::string* with(std::string_view alias) const;

 private:
  std::unordered_map<std::string, std::string> node_by_alias_;  // empty for one that several nodes have
};

}  // namespace faultline::collect
