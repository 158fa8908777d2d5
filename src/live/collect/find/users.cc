#include "live/collect/find/users.h"

#include <sys/fsuid.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "base/kernel_files.h"
#include "base/process/run.h"
#include "base/strings.h"
#include "live/net/launch.h"

namespace faultline::collect {
namespace {

// A static program cannot load the modules that know a directory's users, so it asks a tool.
std::string answer_of(const char* tool, const char* option, int uid) {
  return run_program({.command = {tool, option, std::to_string(uid)}, .time_limit = 5 * kSecond})
      .value_or(Output{})
      .out;
}

const std::vector<gid_t>& groups_of(int uid, const GroupsOfUsers& known) {
  constexpr gid_t kNoGroup = 65534;
  if (const auto found = known.find(uid); found != known.end() && !found->second.empty()) return found->second;
  thread_local GroupsOfUsers asked;
  std::vector<gid_t>& groups = asked[uid];
  if (!groups.empty()) return groups;
  const std::string answer = answer_of("id", "-G", uid);
  for (const std::string_view word : split_words(trim(answer))) groups.push_back(to_int64(word).value_or(kNoGroup));
  if (groups.empty()) groups = {kNoGroup};
  return groups;
}

// The C library's would change every thread.
bool set_groups(const std::vector<gid_t>& groups) {
  return ::syscall(SYS_setgroups, groups.size(), groups.data()) == 0;
}

int user_for_files() { return ::setfsuid(static_cast<uid_t>(-1)); }

}  // namespace

Account account_of(std::optional<int> uid) {
  const auto own = static_cast<int>(::geteuid());
  const int wanted = uid.value_or(own);
  Account account;
  const auto find_in = [&](std::string_view passwd) {
    for (const std::string_view line : split(passwd, '\n')) {
      const std::vector<std::string_view> cells = split(line, ':');
      if (account.name.empty() && cells.size() > 5 && to_int(cells[2]) == wanted)
        account = {std::string(cells[0]), std::string(cells[5])};
    }
  };
  find_in(read_kernel_file("/etc/passwd"));
  if (account.name.empty()) find_in(answer_of("getent", "passwd", wanted));
  if (wanted == own) account.home = net::process_environment("HOME").value_or(account.home);
  return account;
}

ActingAs::ActingAs(int uid, const GroupsOfUsers& known) {
  if (uid <= 0 || user_for_files() != 0) return;
  const std::vector<gid_t>& groups = groups_of(uid, known);
  std::vector<gid_t>& own = own_groups_.emplace(std::max(::getgroups(0, nullptr), 0));
  const bool has_groups = ::getgroups(static_cast<int>(own.size()), own.data()) >= 0 && set_groups(groups);
  ::setfsgid(groups.front());
  ::setfsuid(uid);
  if (!has_groups || user_for_files() != uid)
    failure_ = say("the rights of user {} could not be checked", "无法核对用户 {} 的权限", uid);
}

ActingAs::~ActingAs() {
  if (!own_groups_) return;
  ::setfsuid(0);
  ::setfsgid(::getegid());
  set_groups(*own_groups_);
}

}  // namespace faultline::collect
