// One way in which a run may have gone, as one source of evidence sees it. It is data: src/report/wording has the
// words.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "diagnose/situation/situation.h"

namespace faultline::analysis {

// Among equally direct ones, an earlier kind says more.
enum class Kind {
  kFault,  // a rule says what `event` is
  kComparedAndDiffered,
  kPathAtOneEnd,
  kPathBetweenTwo,
  kPathsAcross,
  kSilentUntilStopped,
  kStoppedFromOutside,
  kHungUpOnEachOther,
  // What became of ranks that the others wait for, and that logged no fault.
  kRootUnreachable,
  kWrongInterface,
  kJoinedLate,
  kCutOff,
  kLauncherSignalled,
  kLeftEarly,
  kVanished,
  kArrivedLate,
  kFellBehind,
  kNeverArrived,
  kOneOfTheSilent,
  // Ranks that wait for each other.
  kOddOneOut,
  kMutuallyUnreachable,
  kDeadlock,
  kWaitingInGroups,
  kAllConnecting,
  kAllStuck,
  kInstanceLink,
  kUnknownError,
  kLaggard,
  kElsewhere,
  kAftermath,
  kNodeFault,
  kSchedulersRecord,
  kAbsentNode,
  kRebooted,
  kMeasured,
  kProbed,
  kFinished,
  kLogsStop,
  kNothing,
};

// How directly the evidence shows it, the most direct first.
enum class Grounds {
  kStated,     // a process, a node or the scheduler says what happened
  kTraced,     // waits, exits or a comparison single out a place
  kSuspected,  // it fits, and no more
  kElsewhere,  // the waits leave the input
  kUnplaced,   // something is wrong, and nobody stands out
  kAftermath,
};

// What keeps a verdict from high confidence, the gravest first.
enum class Doubt {
  // These leave it low.
  kMixedRedactions,
  kCauseMayBeCutOff,
  kOnlyWhere,
  kOnlyHints,
  kAllStoppedAtOnce,
  kSilentOrMissing,
  kAnyOfTheMissing,
  kNobodyStandsOut,
  kOnlyAftermath,
  kOneLook,
  kOnlyTheScheduler,
  kSeveralAbsent,
  kNoRuleKnowsIt,
  kEndNotKept,
  kNoFinish,
  kTooLittle,
  // These leave it medium.
  kRival,
  kReadInPart,
  kNodeLogsMissing,
  kNoReasonGiven,
  kMayBeEnvironment,
  kWasHandled,
  kEndUnconfirmed,
  kMayBeLostPeer,
  kRuleUnconfirmed,
  kWaitsLeadElsewhere,
  kProgressAfter,
  kWhichRank,
  kRankAssumed,
  kWhichNode,
  kPlaceInferred,
  kReasonInferred,
  kStatesUnknown,
  kNoMajority,
  kSmallMajority,
  kWhichEnd,
  kFewPaths,
  kNoSwitches,
  kWhoseOrder,
  kMayWaitInTurn,
  kSeveralMissing,
  kWhoStoppedIt,
  kMayHaveHung,
  kMayBeBuffered,
  kLooseTie,
  kHarmUnknown,
  kFarEndUnseen,
  kMayBeRestartedLater,
  kProbedAtAnotherTime,
  kErrorsRemain,
  kFinishInferred,
  kSomeLogsMissing,
};
inline constexpr Doubt kFirstMildDoubt = Doubt::kRival;

// What ranks are compared by.
enum class Trait { kNamed, kSequence, kOperation, kArgument, kTls, kSuperPod };

struct Difference {
  Trait trait = Trait::kNamed;
  std::string name;
  std::string odd;
  std::string usual;
  bool is_tie = false;
};

struct Hypothesis {
  Kind kind = Kind::kNothing;
  Grounds grounds = Grounds::kAftermath;
  Outcome shows = Outcome::kFailed;  // inconclusive for what may explain a failure, but proves none
  std::optional<Category> category;
  std::optional<Phase> phase;
  std::vector<ProcessId> at;           // where the waits start, ascending, even if `places` names no rank
  std::vector<Place> places;           // what it would blame
  std::vector<const Quote*> rests_on;  // the deciding lines first
  std::set<Doubt> doubts;
  Confidence at_most = Confidence::kHigh;  // for a source that rates itself

  // Of one that rests on an event.
  const Event* event = nullptr;
  Line line;
  Weight weight = Weight::kSurvivable;

  // What some kinds have to tell besides.
  Difference difference;
  Duration delay = 0;
  std::vector<ProcessId> not_cleared;  // may be victims, but may as well be the cause
  std::vector<int> unjoined;           // members of a group, by their ranks within it
  std::set<std::string> lost_hosts;
  std::string instance;  // the other inference instance in which it happened
  Absence absence = Absence::kNotAsked;
  const Probed* probed = nullptr;

  [[nodiscard]] bool is_at(ProcessId id) const { return std::ranges::binary_search(at, id); }
  // Sets `at` and `places`: the ranks, their machines where all of a machine's are among them, and no rank if they are
  // the whole job.
  void blame(const Job& job, std::vector<ProcessId> ids);
  // Of failed pairs of processes, blames the end or machine that all have in common, else both ends of a single pair.
  // Answers whether that was one end.
  bool blame_common_end(const Job& job, const std::vector<std::pair<ProcessId, ProcessId>>& pairs);
};

// Adds the first lines of each of its waits.
void quote_wait(const Process& process, std::vector<const Quote*>& quotes);

using Hypotheses = std::vector<Hypothesis>;

}  // namespace faultline::analysis
