// Root collects other users' jobs, and those users choose the paths. So a path is opened with its chooser's rights.
#pragma once

#include <sys/types.h>

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/text.h"

namespace faultline::collect {

struct Account {
  std::string name;
  std::string home;
};
// That user's, or with none the caller's. What is not known is empty.
[[nodiscard]] Account account_of(std::optional<int> uid);

// As their processes have them, the main one first. A container's user is in no list of this host.
using GroupsOfUsers = std::map<int, std::vector<gid_t>>;

// While it lives, this thread opens files as that user. It does nothing unless root acts for another, nor within an
// earlier one. access() does not heed it.
class ActingAs {
 public:
  ActingAs(int uid, const GroupsOfUsers& known);
  ActingAs(const ActingAs&) = delete;
  ActingAs& operator=(const ActingAs&) = delete;
  ~ActingAs();

  // If the system would not let it, so that the thread's rights may be more than the user's.
  [[nodiscard]] const std::optional<Text>& failure() const { return failure_; }

 private:
  std::optional<std::vector<gid_t>> own_groups_;
  std::optional<Text> failure_;
};

}  // namespace faultline::collect
