#include "incident.h"

#include <set>
#include <stdexcept>

#include "base/strings.h"
#include "base/testing/scratch.h"
#include "read/read_inputs.h"
#include "report/wording/wording.h"

namespace faultline::testing {

Incident& Incident::log(const std::string& file, const std::string& lines) {
  files_[file] += lines + '\n';
  return *this;
}

Report Incident::report(std::optional<int> attempt) const {
  static const Result<Knowledge> kKnowledge = Knowledge::load();
  const Scratch scratch;
  for (const auto& [file, text] : files_) scratch.write("logs/" + file, text);
  Result<Report> report =
      read_inputs(std::vector{scratch.path("logs")}, kKnowledge.value()).and_then([&](Digest digest) {
        return diagnose(std::move(digest), *kKnowledge, {.attempt = attempt}).map([](const Diagnosis& diagnosis) {
          return report_of(diagnosis, Language::kEnglish);
        });
      });
  if (!report) throw std::runtime_error(describe(report.error()));
  return *std::move(report);
}

std::string Incident::verdict(std::optional<int> attempt) const {
  const Verdict verdict = report(attempt).verdict;
  std::string text(name_of(verdict.outcome));
  if (verdict.phase) (text += '/') += name_of(*verdict.phase);
  if (verdict.category) (text += '/') += name_of(*verdict.category);
  std::vector<int> ranks;
  std::set<std::string> nodes;
  for (const Place& culprit : verdict.culprits) {
    if (culprit.rank) ranks.push_back(*culprit.rank);
    if (!culprit.node.empty()) nodes.insert(culprit.node);
  }
  if (!ranks.empty()) text += " ranks " + format_ranges(ranks);
  if (!nodes.empty()) text += " nodes " + join(std::vector(nodes.begin(), nodes.end()), ",");
  return text;
}

}  // namespace faultline::testing
