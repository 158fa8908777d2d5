#include "report/phrases.h"

#include <algorithm>

#include "base/sequences.h"
#include "base/strings.h"

namespace faultline {
namespace {

std::string format_bytes(std::int64_t bytes) {
  const auto value = static_cast<double>(bytes);
  if (value >= 1e9) return fmt::format("{:.1f} GB", value / 1e9);
  if (value >= 1e6) return fmt::format("{:.1f} MB", value / 1e6);
  return value >= 1e3 ? fmt::format("{:.0f} kB", value / 1e3) : fmt::format("{} B", bytes);
}

}  // namespace

Text who_of(const Verdict& verdict) {
  return verdict.culprits.empty() ? Text{"nobody is blamed", "未指认任何对象"} : describe(verdict.culprits);
}

Text how_sure(const Verdict& verdict) {
  const Text sure = label(verdict.confidence);
  return verdict.certainty.empty() ? sure : say("{}: {}", "{}：{}", sure, verdict.certainty);
}

Text first_step(const Verdict& verdict) {
  return verdict.advice.empty() ? Text{"nothing", "无需处理"} : verdict.advice.front();
}

Text kind_of(const Finding& finding) {
  if (finding.cleared) return {"cleared", "已恢复"};
  if (finding.role == Role::kHarmless) return {"harmless", "无害"};
  return finding.role == Role::kSymptom ? Text{"symptom", "现象"} : label(finding.category);
}

bool is_told_by(const Verdict& verdict, const Finding& finding) {
  if (!finding.charts.empty() || verdict.outcome != Outcome::kFailed) return false;
  if (!finding.evidence.empty() && is_among(finding.evidence.front(), verdict.evidence)) return true;
  return finding.category == verdict.category && !finding.where.empty() &&
         std::ranges::all_of(finding.where, [&](const Place& one) { return is_among(one, verdict.culprits); });
}

Text what_was_read(const Coverage& coverage) {
  const Text read = say("Read {0} {1}, {2}.", "已读取 {0} 个文件，共 {2}。", coverage.files_read,
                        coverage.files_read == 1 ? "file" : "files", format_bytes(coverage.bytes_read));
  return coverage.skipped.empty() ? read + Text{" Nothing was skipped.", "没有跳过任何内容。"} : read;
}

Text codes_seen(const Report& report) {
  return say("Codes seen: {} (faultline explain CODE)", "出现的错误码：{}（faultline explain 错误码）",
             join(report.codes, ", "));
}

}  // namespace faultline
