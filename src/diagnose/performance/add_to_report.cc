#include "diagnose/performance/add_to_report.h"

#include <algorithm>

namespace faultline {
namespace {

bool takes_the_lead(const Verdict& own, const Report& report) {
  const Verdict& other = report.verdict;
  if (own.outcome == Outcome::kDegraded) return other.outcome > Outcome::kDegraded;
  // Steady steps settle only what nothing else speaks to.
  return other.outcome == Outcome::kInconclusive && other.culprits.empty() && other.evidence.empty() &&
         std::ranges::all_of(report.findings, [](const Finding& finding) { return finding.role == Role::kHarmless; });
}

}  // namespace

void add_to_report(Performance performance, Report& report) {
  const bool leads = performance.verdict && takes_the_lead(*performance.verdict, report);
  report.findings.insert(leads ? report.findings.begin() : report.findings.end(), performance.findings.begin(),
                         performance.findings.end());
  report.coverage.notes.insert(report.coverage.notes.end(), performance.notes.begin(), performance.notes.end());
  if (leads) report.verdict = std::move(*performance.verdict);
}

}  // namespace faultline
