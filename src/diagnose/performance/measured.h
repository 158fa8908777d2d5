// The ranks or devices that a job's series are about, for a report's map where no logs show the job.
#pragma once

#include <span>

#include "model/run_picture.h"
#include "model/series.h"

namespace faultline {

// Of the kinds of series (steps, devices, processes), it draws that of the culprits, or else the most numerous.
[[nodiscard]] RunPicture picture_of_measured(std::span<const Series> series, std::span<const Place> culprits);

}  // namespace faultline
