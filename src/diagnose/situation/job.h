// One run of a job as processes, machines and groups. It points into the run's facts, which must outlive it.
#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "diagnose/blame/wait_graph.h"
#include "diagnose/situation/moment.h"
#include "knowledge/files/rule.h"
#include "model/digest.h"

namespace faultline::analysis {

using ProcessId = Vertex;
using GroupId = std::uint32_t;
using MachineId = std::uint32_t;

// Every job has this group, whose ranks are the global ones.
inline constexpr GroupId kWorld = 0;

struct Membership {
  GroupId group = kWorld;
  std::optional<int> rank;
  const Member* fact = nullptr;  // the first; none where only a wait names the group
  Stage stage = Stage::kKnown;
  std::optional<Time> joined;
};

// All that a process says about one wait, from whichever of its logs.
struct Waiting {
  std::optional<Phase> phase;
  WaitEnd end = WaitEnd::kTimedOut;
  std::optional<GroupId> group;
  std::string_view operation;
  const std::map<std::string, std::string>* arguments = nullptr;
  std::optional<std::int64_t> sequence;
  std::optional<Time> reported;
  std::optional<Time> since;
  std::optional<Duration> timeout;
  std::vector<ProcessId> peers;
  std::vector<const Quote*> quotes;

  [[nodiscard]] bool gave_up() const { return end != WaitEnd::kStillWaiting; }
  // A timeout is reported long after the wait began.
  [[nodiscard]] std::optional<Time> began() const {
    return since || end != WaitEnd::kTimedOut || !reported || !timeout ? since : *reported - *timeout;
  }
};

// How far an event goes towards convicting its process.
enum class Weight {
  kSurvivable,  // jobs often live through it
  kBareExit,    // a failing exit with no reason given
  kVague,       // something failed; victims print such lines too
  kCrash,       // it certainly died by itself, but of what is unknown
  kException,
  kNamed,  // a rule says what it is
};

struct Fault {
  const Event* event = nullptr;
  const Meaning* meaning = nullptr;  // its captures not filled in
  Weight weight = Weight::kVague;

  [[nodiscard]] bool is_definite() const { return weight >= Weight::kCrash; }
};

// A process's last state.
enum class Ending { kUnknown, kWorks, kFinished, kStopped, kWaits, kGaveUp, kDied };

struct Process {
  // Who it is.
  std::string_view node;
  std::string_view host;
  std::string_view file;  // the first that it wrote in
  std::optional<MachineId> machine;
  std::optional<int> rank;
  std::optional<int> pid;
  std::optional<int> local_rank;
  std::optional<int> task;
  std::optional<int> logical_device;
  std::optional<int> physical_device;
  std::string_view address;  // of one that is known only from others' lines
  bool has_log = true;
  std::vector<Membership> memberships;

  // What it wrote, or what its launcher wrote about it.
  std::vector<const Member*> members;
  std::vector<const Wait*> waits;
  std::vector<const Progress*> progress;
  std::vector<const Accusation*> accusations;
  std::vector<const Event*> events;
  std::vector<const Life*> lives;
  std::vector<const Attribute*> attributes;

  // How it ended. Errors that it survived, or that followed from its wait or from being stopped, are not among these.
  Ending ending = Ending::kUnknown;
  std::optional<Fault> fault;
  const Event* unknown_error = nullptr;
  const Event* symptom = nullptr;
  std::vector<Waiting> waiting;  // several if several streams were held up
  const Life* exit = nullptr;    // a failing one that it was not told to make
  const Life* stop = nullptr;
  bool had_to_be_killed = false;
  bool exit_is_explained = false;  // by lines that could be its own or a sibling's
  bool is_cut_short = false;       // its log was read only in part

  // The first wait that it gave up, if any.
  [[nodiscard]] const Waiting* failed_wait() const;
  // Lines with no prefix: of a launcher, or of any number of ranks.
  [[nodiscard]] bool is_nameless() const {
    return has_log && !rank && !pid && !local_rank && !task && memberships.empty();
  }
  // One of the job's ranks, as opposed to a launcher, a server or a helper.
  [[nodiscard]] bool is_worker() const {
    return rank || local_rank || !memberships.empty() || stop != nullptr || exit != nullptr;
  }
  // Its last line on closing a group in an orderly way, which a process that is stuck or killed cannot.
  [[nodiscard]] const Member* farewell() const;
  [[nodiscard]] const Attribute* attribute(std::string_view key) const;
  [[nodiscard]] std::string_view value_of(std::string_view key) const;
  [[nodiscard]] const Membership* membership(GroupId group) const;
};

struct Machine {
  std::string_view node;
  std::string_view host;
  std::vector<ProcessId> processes;
  std::optional<Duration> clock_offset;  // how far it is ahead of the others, where the logs show that
  const Life* launcher_stopped = nullptr;
};

struct Group {
  std::string_view name;
  std::optional<int> size;
  std::map<int, ProcessId> by_rank;  // has gaps where a member could not be identified
  std::string_view root_host;
  const std::vector<int>* global_ranks = nullptr;
};

// A fact with its writer, whose clock its time is on.
struct Line {
  ProcessId writer = 0;
  const Quote* quote = nullptr;
};

// What one file shows of how far the job got.
struct Stream {
  const Progress* last_step = nullptr;
  const Progress* last_full = nullptr;  // that reached its total
  const Quote* last_line = nullptr;     // known for the console logs of a last attempt
};

struct Job {
  std::vector<Process> processes;
  std::vector<Machine> machines;
  std::vector<Group> groups;
  bool size_is_known = false;  // if not, the world's size is only a lower bound
  std::deque<Event> inferred_events;

  bool anyone_timed_out = false;
  // A fault that ended the whole job from outside, such as a time limit.
  std::optional<Fault> ended_from_outside;
  Line stop_line;                                                           // of that fault
  std::map<std::pair<std::string_view, std::string_view>, Stream> streams;  // by node and file
  const Progress* latest_step = nullptr;
  Line finish;                    // one that nothing of substance follows
  bool finish_is_stated = false;  // else a count of steps reached its total
  Moments began;                  // when processes introduced themselves
  Moments worked;                 // steps and the finish
  Moments recovered;              // a retry or resume succeeded, which takes every rank
  Duration longest_work = 0;      // from `began` to the last sign of work, on any one clock

  [[nodiscard]] const Group& world() const { return groups[kWorld]; }
  [[nodiscard]] Place place_of(ProcessId id) const;
  [[nodiscard]] Place place_of_machine(MachineId id) const;
  // Of the job's machine of that name, if it has one.
  [[nodiscard]] Place place_of_host(const std::string& name) const;
  [[nodiscard]] std::vector<Place> places_of(const std::vector<ProcessId>& ids) const;
  [[nodiscard]] std::vector<ProcessId> workers_on(MachineId id) const;

  [[nodiscard]] Stream stream_of(const Quote& quote) const;
  // How many lines follow it in its file, if that is known.
  [[nodiscard]] std::optional<std::int64_t> lines_after(const Quote& quote) const;

  [[nodiscard]] ClockId clock_of(ProcessId id) const;
  // A time as that process wrote it.
  [[nodiscard]] When when(ProcessId id, std::optional<Time> time) const;
  [[nodiscard]] When when(const Line& line) const { return when(line.writer, line.quote->time); }
  // By their order if they are in one file, else by their times; nothing if neither tells.
  [[nodiscard]] std::optional<bool> precedes(const Line& a, const Line& b) const;
};

}  // namespace faultline::analysis
