// The sections of diag_report.json, each a translation of our own verdict and findings.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/json.h"
#include "diagnose/situation/situation.h"
#include "model/report.h"
#include "read/ascend_fd/line_kinds.h"

namespace faultline::ascend_fd {

// What one report is about.
struct Judged {
  const Verdict& verdict;
  std::span<const Finding> findings;
  const Digest& node_facts;
  const analysis::Situation* run = nullptr;  // none if the input holds no job
  int attempt = 0;
  bool has_plog = false;
  Language language = Language::kChinese;
};

// "worker-1 device-3", "worker-1 device-Unknown" or "GROUP rank-5"; failing those an address, or kUnknownDevice.
[[nodiscard]] std::string device_name(const Place& place, const Judged& judged);
inline constexpr std::string_view kUnknownDevice = "Unknown Device";

// "2025-03-10 11:10:00.123456", with `separator` after the date. A stamp without a year is put in 1900.
[[nodiscard]] std::string stamp_of(Time time, char separator);

// "cause_zh" or "cause_en".
[[nodiscard]] std::string in_language(std::string_view key, Language language);
// Adds the keys cause, description and suggestion.
void add_wording(Json& fault, const Finding& finding, Language language);

// Whether MindIE logged an error with that code.
[[nodiscard]] bool has_mindie_error(const analysis::Situation& run, std::string_view code);

inline constexpr int kRetriesExhaustedCode = 116;
// The number that ascend-fd gives this kind of failure. `culprits` is ascending.
[[nodiscard]] int root_cause_code(const Judged& judged, std::span<const analysis::ProcessId> culprits);

[[nodiscard]] Json root_cluster(const Judged& judged);
[[nodiscard]] Json knowledge_graph(const Judged& judged, const Coverage& coverage, const Knowledge& knowledge,
                                   const Json::Object& entities);
[[nodiscard]] Json node_anomaly(const Judged& judged);
[[nodiscard]] Json net_congestion(const Judged& judged);

// Whether it belongs in one of the last two.
[[nodiscard]] inline bool is_about_speed(const Finding& finding) { return finding.id.starts_with("slow."); }

}  // namespace faultline::ascend_fd
