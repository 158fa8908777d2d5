// What every command that judges something hands to the renderers.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "base/text.h"
#include "model/place.h"
#include "model/vocabulary.h"

namespace faultline {

inline constexpr std::size_t kMostVerdictEvidence = 20;

// What only some renderers need, and JSON leaves out.
struct RunPicture;  // model/run_picture.h
struct Grid;        // model/grid.h

// A series that a finding rests on, beside the median of its peers at the same positions.
struct Chart {
  Text title;
  std::string unit;
  bool by_step = false;  // `x` holds step numbers, not seconds since 1970
  std::vector<double> x;
  std::vector<double> values;
  std::vector<double> peers;  // empty if there are none
};

// A number that a finding rests on. The key is stable, for programs: "slowdown_percent".
struct Figure {
  std::string key;
  double value = 0;
};

// One step on the way from a cause to the symptom that the user saw.
struct ChainStep {
  std::string id;  // the rule, if the step is an event
  Text summary;
  std::vector<Place> where;
  std::optional<Quote> evidence;
  std::optional<Time> time;  // on the aligned clock, where the clocks could be aligned
};

struct Finding {
  std::string id;  // a rule's id, or that of a built-in check such as "slow.throttling"
  Role role = Role::kCause;
  Category category = Category::kUnknown;
  Confidence confidence = Confidence::kMedium;
  Text summary;
  Text explanation;
  std::vector<Place> where;
  std::vector<Quote> evidence;
  std::vector<Text> advice;
  std::int64_t count = 1;
  bool cleared = false;
  bool outside_job = false;  // it came before the judged job began, or after it ended
  std::optional<Time> began;
  std::optional<Time> ended;
  std::vector<Figure> figures;
  std::vector<Chart> charts;
  std::vector<ChainStep> chain;  // what it went on to cause
};

struct Verdict {
  Outcome outcome = Outcome::kInconclusive;
  std::optional<Phase> phase;
  std::optional<Category> category;
  Confidence confidence = Confidence::kLow;
  Text summary;    // what happened, in one sentence
  Text why;        // the cause, in one sentence
  Text certainty;  // what the confidence rests on, or what holds it back
  std::vector<Place> culprits;
  std::vector<Place> victims;
  std::vector<ChainStep> chain;  // from the cause to the last symptom
  std::vector<Quote> evidence;   // the deciding lines first
  std::vector<Text> advice;      // the next step first
  std::shared_ptr<const RunPicture> picture;
};

// A job's attempt, or an inference instance.
struct JobVerdict {
  std::string name;
  int attempt = 0;
  Verdict verdict;
  std::vector<std::string> files;
};

// Input that was not read, or not to its end.
struct Skipped {
  std::string file;
  Text reason;

  bool operator==(const Skipped&) const = default;
};

// Input that the verdict needed and did not get.
struct Missing {
  Text what;
  std::vector<Place> where;
};

struct Coverage {
  std::int64_t files_read = 0;
  std::int64_t bytes_read = 0;
  std::vector<Skipped> skipped;
  std::vector<Missing> missing;
  std::vector<Text> notes;
};

// A part that only some commands have, such as the work order of `fabric`.
struct Section {
  std::string key;  // its top-level key in JSON; with none it is text only
  Json data;
  Text title;
  std::vector<Text> lines;  // for the text report, which makes each printable
  std::shared_ptr<const Grid> grid;
};

struct Report {
  Verdict verdict;
  std::vector<std::string> codes;
  std::vector<Finding> findings;
  std::vector<JobVerdict> jobs;
  std::optional<std::size_t> leading_job;  // the one of `jobs` that the rest is about
  std::vector<Section> sections;
  Coverage coverage;
};

}  // namespace faultline
