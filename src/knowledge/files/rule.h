// One piece of fault knowledge: how to recognise a line, and what it means. docs/rules.md has the file format.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/event.h"
#include "model/vocabulary.h"

namespace faultline {

enum class Severity { kFatal, kError, kWarning };  // worst first
constexpr auto names_of(Severity) { return std::array{"fatal", "error", "warning"}; }

// What the fault belongs to, and so what is blamed for it.
enum class Scope { kProcess, kDevice, kNode, kJob };
constexpr auto names_of(Scope) { return std::array{"process", "device", "node", "job"}; }

enum class Action { kNone, kInvestigate, kFixCode, kFixConfig, kRestart, kResetDevice, kDrainNode };
constexpr auto names_of(Action) {
  return std::array{"none", "investigate", "fix-code", "fix-config", "restart", "reset-device", "drain-node"};
}

struct Meaning {
  Role role = Role::kCause;
  Category category = Category::kUnknown;
  Severity severity = Severity::kFatal;
  Scope scope = Scope::kProcess;
  Action action = Action::kInvestigate;
  std::optional<Phase> phase;      // only where the collective library itself reports the fault
  std::vector<std::string> codes;  // vendor codes: "EI0002", "507015", "Xid 79"
  Text title;
  Text explanation;
  std::vector<Text> advice;
  std::vector<std::string> causes;  // ids of the rules that this one can lead to
  bool confirmed = true;            // a real line was seen; if not, it never gives high confidence
  bool vague = false;               // says that something failed but not why, so any clearer cause outranks it
  bool imported = false;            // from another tool's catalogue, which does not tell causes from symptoms
};

struct Rule {
  std::string id;
  std::vector<Source> sources;
  // Any one list; within it, case-sensitive literals in order. Empty for a rule that a reader raises.
  std::vector<std::vector<std::string>> keywords;
  std::vector<std::string> levels;  // of CANN-style lines that it is tried on; empty means ERROR alone
  Meaning meaning;
  std::map<std::string, Meaning> table;  // by the capture "code", for codes that share one line format

  std::string pattern;  // RE2
  std::vector<std::string> unless;
  std::size_t within = 0;  // the keywords may be spread over this many lines before and after the one that is found
  bool fallback = false;   // fires only on a line that no ordinary rule matches
  std::string clears;      // the rule whose fault its line ends; it then has no meaning of its own
  std::vector<std::string> aliases;
  std::vector<std::string> matches;
  std::vector<std::string> rejects;
  std::string origin;
  std::string where;  // "file:line" of its definition
  bool built_in = false;
};

// Gives a line with up to that many of its neighbours on each side.
using Surroundings = std::function<std::string(std::size_t lines)>;

// Lines, or rules, that a site wants ignored.
struct Mute {
  std::vector<std::string> keywords;  // all of them, in any order
  std::string pattern;
  std::vector<std::string> rules;  // what these find counts as harmless
  std::string where;
};

// A site's own kind of log file.
struct ExtraLog {
  std::string glob;
  Source source = Source::kService;
  std::string time_format;
};

struct RuleSet {
  std::vector<Rule> rules;
  std::vector<Mute> mutes;
  std::vector<ExtraLog> logs;
};

// Codes are equal whatever their case, and with or without "0x".
[[nodiscard]] bool same_code(std::string_view left, std::string_view right);

// The row for `code`; null if there is none.
[[nodiscard]] const Meaning* find_row(const Rule& rule, std::string_view code);

// Each {name} is replaced by that capture, or by <name> if there is none. A code that lacks its capture is dropped.
[[nodiscard]] Meaning fill(Meaning meaning, const Captures& captures);
// The names that fill() would replace in `text`.
[[nodiscard]] std::vector<std::string> placeholders(std::string_view text);

}  // namespace faultline
