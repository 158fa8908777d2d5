// What the collecting itself saw. A digest keeps it as attributes with these keys.
#pragma once

#include <array>
#include <string_view>

#include "base/names.h"

namespace faultline {

namespace collection_key {
inline constexpr std::string_view kPrefix = "collect.";
inline constexpr const char* kHost = "collect.host";
inline constexpr const char* kAlias = "collect.alias";          // another name, or an address, of a node that answered
inline constexpr const char* kAbsent = "collect.absent";        // the value is an Absence
inline constexpr const char* kRebooted = "collect.rebooted";    // during the job or just after; the value says when
inline constexpr const char* kJobState = "collect.job-state";   // as Slurm spells it
inline constexpr const char* kRedaction = "collect.redaction";  // tells secrets apart
inline constexpr const char* kInputs = "collect.inputs";        // changes when `clean` would write another digest
}  // namespace collection_key

// Those that say most about the node come first.
enum class Absence {
  kDown,         // the scheduler has lost it too
  kHung,         // it began to answer, and never finished
  kUnreachable,  // from here, which may be our own fault
  kPartial,      // its digest broke off
  kNotAsked,     // busy, drained, or closed to us: that says nothing of the node
};
constexpr auto names_of(Absence) { return std::array{"down", "hung", "unreachable", "partial", "not-asked"}; }

}  // namespace faultline
