// Folds a judged run into what a report can draw, in time and memory linear in the run.
#pragma once

#include "diagnose/analysis/judges.h"
#include "model/run_picture.h"

namespace faultline::analysis {

[[nodiscard]] RunPicture picture_of(const Case& c, const Judgement& judgement);

}  // namespace faultline::analysis
