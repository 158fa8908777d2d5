// What a job's processes say about themselves and each other, whatever library they talk through.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/place.h"
#include "model/vocabulary.h"
#include "model/who.h"

namespace faultline {

// The name that readers give to a group which they know to hold every rank, in global order.
inline constexpr std::string_view kWholeJob = "world";

// Another process, by whichever of its names the line gives.
struct Peer {
  std::optional<int> rank;         // within the group that the fact names
  std::optional<int> global_rank;  // in the whole job
  std::string host;                // its machine's name or address
  std::optional<int> device;       // physical; on the writer's machine if there is no host
  std::string address;             // of its device's own port

  auto operator<=>(const Peer&) const = default;
};

enum class Stage { kKnown, kEntered, kJoined, kFailed, kLeft };
constexpr auto names_of(Stage) { return std::array{"known", "entered", "joined", "failed", "left"}; }

// This process is rank `rank` of `size` in a group.
struct Member {
  Who who;
  Quote quote;
  std::string group;
  std::string alias;  // a second name of the same group
  std::optional<int> rank;
  std::optional<int> size;
  Stage stage = Stage::kKnown;    // the furthest that it got; the quote is the first line about it
  std::optional<Time> joined;     // all members leave a group's set-up within about a second
  std::string root_host;          // address of the machine of the group's rank 0
  std::vector<int> global_ranks;  // of all members in order, where the source lists them
};

enum class WaitEnd { kTimedOut, kPeerGone, kStillWaiting };
constexpr auto names_of(WaitEnd) { return std::array{"timed-out", "peer-gone", "still-waiting"}; }

// This process waited: for `peers`, or, if there are none, for whichever members of the group are absent.
struct Wait {
  Who who;
  Quote quote;
  std::optional<Phase> phase;
  WaitEnd end = WaitEnd::kTimedOut;
  std::string group;
  std::string tag;          // text that holds the group's name, where the line gives no name by itself
  std::optional<int> rank;  // its own, within the group
  std::optional<int> size;
  std::string operation;  // lower case without separators: "allreduce", "send"
  std::map<std::string, std::string> arguments;
  std::optional<std::int64_t> sequence;
  std::optional<Time> since;
  std::optional<Duration> timeout;
  std::vector<Peer> peers;
  std::vector<Quote> details;  // further lines of the same report, such as the one that names a peer
};

// How far this process got: in steps, or, with a group, in that group's collectives.
struct Progress {
  Who who;
  Quote quote;
  std::optional<std::int64_t> step;
  std::optional<std::int64_t> steps;      // in all, where the line says so and no further epoch is to come
  bool is_bar = false;                    // bars also count loading and evaluating, so a full one is no finish
  std::optional<Duration> longest_pause;  // between two of its writer's stamped steps so far, once there were a few
  std::string group;
  std::optional<std::int64_t> entered;
  std::optional<std::int64_t> finished;
  std::string operation;  // of the last collective that it entered in any group, if that was in this one
  std::map<std::string, std::string> arguments;
};

enum class Charge {
  kLost,         // the subjects stopped answering
  kStuck,        // they are alive, and in no collective
  kUnreachable,  // the path from the accuser to them failed
  kNoConnect,    // the accuser waited for them to connect
  kCopyFailed,   // the accuser could not read or write their memory
  kAbsent,       // they did not join the group
  kPresent,      // they did join, so the other members did not
  kDifferent,    // they hold `theirs` for `field`, where the accuser holds `ours`
  kBehind,       // at one look, they had started fewer collectives than the others
};
constexpr auto names_of(Charge) {
  return std::array{"lost",   "stuck",   "unreachable", "no-connect", "copy-failed",
                    "absent", "present", "different",   "behind"};
}

struct Accusation {
  Who who;  // the writer, who may only be passing it on
  Quote quote;
  Charge charge = Charge::kLost;
  std::optional<Phase> phase;
  std::string group;
  std::string tag;              // as in Wait
  std::optional<Peer> accuser;  // if it is not the writer
  std::vector<Peer> subjects;
  std::optional<Time> when;  // if the line tells of an earlier time
  std::string field;
  std::string ours;
  std::string theirs;
  Category category = Category::kUnknown;  // of a difference
};

enum class Change {
  kActive,         // it wrote this line; readers give its first and its last
  kStarted,        // a new run begins here
  kFinished,       // it completed its work
  kExited,         // with `status`, or by `signal`
  kToldToStop,     // its launcher or scheduler sent it `signal`
  kHadToBeKilled,  // it outlasted that signal
  kRecovered,      // its earlier errors were overcome
};
constexpr auto names_of(Change) {
  return std::array{"active", "started", "finished", "exited", "told-to-stop", "had-to-be-killed", "recovered"};
}

struct Life {
  Who who;  // the process that it happened to, which need not be the writer
  Quote quote;
  Change change = Change::kActive;
  std::optional<int> status;
  std::optional<int> signal;
  bool launcher = false;  // it happened to the launcher, and so to all that the launcher ran
};

// The last line of a job's console log, known or not, with those before it.
struct Tail {
  Who who;
  Quote quote;
};

}  // namespace faultline
