// Facts about a node or process that need no job around them.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "model/place.h"
#include "model/vocabulary.h"
#include "model/who.h"

namespace faultline {

using Captures = std::map<std::string, std::string>;

// What readers tell of an event through captures that no rule makes.
namespace mark {
inline constexpr const char* kRaised = "raised";    // it ends a traceback of the main thread; the value is its type
inline constexpr const char* kHandled = "handled";  // that traceback starts inside the program, so something caught it
inline constexpr const char* kInCode = "in_code";   // only a mistake in the program raises this type
inline constexpr const char* kFatal = "fatal";      // no rule knows it, but its words say that the process ends here
inline constexpr const char* kNode = "node";        // the machine at fault, which need not be the writer's
inline constexpr const char* kEveryRank = "all";    // the launcher says that the other ranks printed the same
}  // namespace mark

// A rule, or an error that no rule knows, was raised or cleared here. Repeats are counted.
struct Event {
  Who who;
  Quote quote;  // the first time
  Source source = Source::kService;
  std::string rule;  // empty for an error that no rule knows; captures["template"] then groups its like
  Captures captures;
  bool cleared = false;  // the line says that the fault has ended
  std::int64_t count = 1;
  std::optional<Quote> last;     // the last time, if count > 1
  std::int64_t steps_after = 0;  // lines of progress that follow the last time in its file
};

// A setting, version or address of a process, device or node. Keys are vendor-neutral: "version.driver", "tls".
struct Attribute {
  Who who;
  Quote quote;
  std::string key;
  std::string value;
};

}  // namespace faultline
