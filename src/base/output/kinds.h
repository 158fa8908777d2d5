// The kinds of file that faultline writes, and how one that it wrote earlier is told from a file of the user's.
#pragma once

#include <functional>
#include <string_view>

namespace faultline {

struct OutputKind {
  std::string_view name;                        // for messages
  std::string_view pattern;                     // of the whole file, in RE2's syntax, on bytes
  std::function<bool(std::string_view)> vouch;  // what a pattern cannot say
  std::string_view evidence;                    // with this in it, the file is read from any folder of inputs

  // An empty file is of every kind.
  [[nodiscard]] bool recognises(std::string_view content) const;
};

namespace output {

extern const OutputKind kReport;  // in any format and language
extern const OutputKind kDigest;
extern const OutputKind kSavedSweep;
extern const OutputKind kProbeHistory;
extern const OutputKind kProbeMetrics;
extern const OutputKind kDetectorMetrics;
extern const OutputKind kEvents;
extern const OutputKind kRecording;
extern const OutputKind kSeed;
extern const OutputKind kWorkOrder;
extern const OutputKind kAscendFdResult;
// Any file passes: for locks, which are never written, and for a file whose content the caller has read and keeps.
extern const OutputKind kAnyContent;

}  // namespace output
}  // namespace faultline
