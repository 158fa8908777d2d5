#include "read/jobs/error_shapes.h"

#include "base/strings.h"
#include "knowledge/matcher.h"
#include "read/jobs/fields.h"

namespace faultline {
namespace {

// As run times, libraries and shells announce an end. Prose has the same words, but not at the start of a message.
const Pattern kAnnouncesEnd(
    R"((?:^|[:\]>*#!|=] *)(?:F(?:ATAL|atal)(?: (?:ERROR|[Ee]rror|CALLED|[Ee]xception))?(?: *[:!\]*]| in | at | FROM |$))"
    R"(|fatal (?:error|exception)(?::| in | at |$)|An error occurred in MPI_|ERROR STOP|Error termination|(?:panic|PANIC|SEVERE|severe \(\d+\)) ?:)"
    R"(|A(?:BORT|bort)(?:ING|ing|ED|ed)?(?: *[:!(\]]|\.*$| (?:due|because|with|on|at|by|the|job|run|execution)\b))"
    R"(|Execution halted|Exception in thread "main"|terminate called |what\(\): |Check failed: |[Uu]n(?:handled|caught) [Ee]xception))"
    R"(|Assertion .*failed|(?i:assert(?:ion)? fail(?:ed|ure))|\(core dumped\)|thread '.*' .*panicked at)"
    R"(|[Ee]xit(?:ed|ing|s) with (?:a )?(?:non-?zero |(?:exit |error |return )?(?:code|status)[ :=]*-?[1-9])|non-?zero exit)");

// In a line that is an error anyway, a word is enough.
const Pattern kWordOfEnd(
    R"((?i)(?:^|[\s\[(:*])(?:fatal|abort(?:ing|ed)?|panic|severe|unrecoverable|exiting|terminating|stopping|giving up)"
    R"(|cannot continue)(?:$|[\s\]):!,]|\.(?:\W|$)))");

const Pattern kLooseError(
    R"((?:^|[:\]>*#!|=] *)(?:(?:Error|ERROR|error|Exception|Failure|FAILED)(?:$|[ :!(\]])|(?i:failed to|cannot|can't)"
    R"(|could not|couldn't|unable to|invalid|illegal|insufficient|not enough) ))"
    R"(|\w (?:failed|FAILED|crashed|died)(?:[:!]|\.?$| (?:with|to|on|for|at|in|after|because|due|unexpectedly) | \())"
    R"(|\w (?:[Ee]rror|Exception)(?:[:!]| (?:while|when|occurred|detected|encountered|reading|writing|opening)\b))"
    R"(|: (?:No such file or|Permission denied|(?:command )?not found$|Cannot allocate|No space left|Disk quota)"
    R"(|Input/output error|Stale file|Read-only file|Connection (?:refused|reset|timed)|undefined symbol))"
    R"(|(?i:out of memory|(?:segmentation|memory access) fault)|(?:错误|失败|异常)(?:[:：!！，,]|$))");

// Settings, metrics, counts, a shell's trace, quoted text, warnings, and tools whose failure a job never notices.
const Pattern kNoError(
    R"(^(?:\++ |\S+ FAILED$|[WI]\d{4} |Exception raised from |[{"'(]|fatal: |(?:rm|mv|cp|ls|cat|mkdir|rmdir|chmod|ln|tput|stty|df|grep): )|:\d+: fatal error)"
    R"(|(?i:warn(?:ing)?\b|deprecat|non-?fatal|\b(?:no|0|without) (?:fatal )?(?:errors?|failed|failures?)\b)"
    R"(|\b(?:error|failed|fatal|abort)\w*['"]? *(?:[=:]|\.{3,})? *(?:true|false|none|0(?:$|[ ,])|-?\d*\.\d+(?:$|[ ,e%])))"
    R"(|error (?:count|rate|norm|bars?|estimate)|(?:prompt|response|answer|question|output|sample|text)['"]? ?\d*[:=]))");

// "NCCL_ASYNC_ERROR_HANDLING=1", "mean_error: 0.36" and a shell's trace.
const Pattern kNamedValue(
    R"(^\++ |^\W*(?:export |declare -x )?\w*(?:ERROR|FATAL)\w*=|^[^E]*error: -?\d*\.\d+(?:$|[ ,e]))");

// A dozen plain words: a sample of what a model wrote, more likely than a program's last words.
const Pattern kProse(R"(^(?:[A-Za-z']+[,.;]? +){12})");

const Pattern kGoesOn(
    R"((?i)(?:^|[^\w ] ?|\b(?:and|so|now) )retrying\b|\b(?:will (?:be )?re-?(?:try|tried|attempt|connect)|trying again|will try again|retry (?:in|after) \d)"
    R"(|falling back|will fall ?back|(?:continuing|going on|carrying on) (?:with|without|anyway|to)|ignoring|skipping)\b|(?:后|将|正在)重试|已(?:跳过|忽略))");

std::string_view message_of(const LogLine& line) { return trim(line.body.substr(0, 400)); }

bool is_ruled_out(const LogLine& line) {
  return (!line.level.empty() && contains("IWDT", line.level.substr(0, 1))) || kNoError.search(message_of(line)) ||
         says_it_goes_on(line.body);
}

}  // namespace

bool looks_like_error(const LogLine& line) {
  const std::string_view message = message_of(line);
  const bool is_indented = line.body.starts_with(line.level.empty() ? " " : "  ") || line.body.starts_with('\t');
  if (line.level.starts_with('F') && !message.empty()) return true;
  if (message.size() >= 8 && !is_indented) {
    // NCCL has no graver level.
    if (line.header == Header::kNccl) return line.level == "WARN" && !says_it_goes_on(message);
    if (!line.level.empty()) return contains("EFC", line.level.substr(0, 1)) && line.level != "EVENT";
    if (contains_any(message.substr(0, 120), {"ERROR", "Error: ", "error: ", "FATAL", "Exception: "}))
      return !kNamedValue.search(message);
  }
  if (line.header == Header::kCann) return false;
  if (!line.is_near_end && !contains_any(message, {"Fatal", "ssertion", "what()", "terminate", "panicked", "ERROR STOP",
                                                   "rror: ", "Check failed", "in MPI_"}))
    return false;
  return (kAnnouncesEnd.search(message) || (line.is_near_end && kLooseError.search(message))) && !is_ruled_out(line);
}

bool sounds_fatal(const LogLine& line) {
  const std::string_view message = message_of(line);
  return line.level.starts_with('F') || ((kAnnouncesEnd.search(message) || kWordOfEnd.search(message)) &&
                                         !is_ruled_out(line) && !kProse.search(message));
}

bool says_it_goes_on(std::string_view text) { return kGoesOn.search(text).has_value(); }

}  // namespace faultline
