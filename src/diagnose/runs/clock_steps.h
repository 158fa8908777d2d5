// The order of a file's lines beats their stamps, which step back at the end of daylight saving, and to and fro where
// two loggers use two zones. Buffered output and errors that are printed again step back too, and are left alone.
#pragma once

#include "model/digest.h"

namespace faultline::analysis {

// Zones lie whole half hours apart.
inline constexpr Duration kZoneStep = 30 * kMinute;

void shift_by(Quote& quote, int minutes);

// Moves the stamps of jobs' logs to the clock of their last lines.
void undo_clock_steps(Digest& digest);

}  // namespace faultline::analysis
