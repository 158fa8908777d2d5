// The parts of a verdict's wording.
#pragma once

#include <vector>

#include "diagnose/decide/decide.h"
#include "model/report.h"
#include "model/run_picture.h"

namespace faultline::wording {

using Ids = std::vector<analysis::ProcessId>;

struct Words {
  Text deed;  // what happened; it follows the culprits' names if there are any
  Text why;
  std::vector<Text> advice;
  Text summary;  // where "culprits: deed" will not do
};

[[nodiscard]] Words words_of(const analysis::Situation& s, const analysis::Story& story);
// What the confidence rests on, or what holds it back.
[[nodiscard]] Text certainty_of(const analysis::Decision& decision);

// For a hang, a mismatch, a setting that differs, a broken path, a process that vanished, or missing logs.
[[nodiscard]] std::vector<Text> advice_for(Category category, const Text& who);

// Whose logs a story of waits that leave the input asks for.
[[nodiscard]] Text the_missing(const analysis::Story& story);
// "ranks 0-3,7", cut short if they are scattered; "12 processes" if none has a rank.
[[nodiscard]] Text name_all(const analysis::Job& job, const Ids& ids);
// "node n1", or "nodes n1, n2, n3 and 40 more".
[[nodiscard]] Text name_nodes_briefly(const std::vector<Place>& places);
[[nodiscard]] std::vector<Place> places_cut_short(const analysis::Job& job);

[[nodiscard]] Text name_sweep(const ProbeSweep& sweep);
// `others` may confirm it.
[[nodiscard]] Finding finding_of(const Probed& probed, std::span<const Finding> others);
void add_sweeps(const analysis::Backdrop& backdrop, Report& report);

[[nodiscard]] Words words_of(Absence how);
[[nodiscard]] Words words_of_restart();
// The findings, gaps and notes on nodes that gave no answer or restarted.
void add_collection(const Collection& seen, Report& report);

// From the cause to the last symptom. Adds the lines of the waits to `evidence`.
[[nodiscard]] std::vector<ChainStep> chain_of(const analysis::Decision& decision, const Text& deed,
                                              std::vector<const Quote*>& evidence);

[[nodiscard]] RunPicture picture_of(const analysis::Decision& decision, const Text& deed,
                                    std::span<const Quote> evidence);

}  // namespace faultline::wording
