// The format of `faultline record`: JSON Lines, a header and then one line for each thing measured at each time.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "read/metrics/series_builder.h"

namespace faultline {

inline constexpr std::string_view kRecordingSchema = "faultline.recording/1";

// Each ends in a newline. `time` is in seconds since 1970.
[[nodiscard]] std::string recording_header(std::string_view host);
[[nodiscard]] std::string recording_sample(double time, const SeriesKey& key, std::span<const Reading> readings);
// A tool that gave no sample; `problem` is "timeout" or "failed".
[[nodiscard]] std::string recording_problem(double time, std::string_view tool, std::string_view problem,
                                            std::string_view detail);
// Says that earlier files were deleted to stay within the size limit.
[[nodiscard]] std::string recording_gap(double time);

}  // namespace faultline
