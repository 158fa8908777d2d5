// One look at a job's counts of collectives shows who was last, but not that the job stood still: that is only a lead.
#include "diagnose/analysis/advice.h"
#include "diagnose/analysis/judges.h"

namespace faultline::analysis {

std::optional<Judgement> judge_laggards(const Case& c) {
  const Job& job = c.job;
  Judgement judgement;
  std::vector<ProcessId> ids;
  for (const Claim& claim : c.claims) {
    if (claim.fact->charge != Charge::kBehind) continue;
    for (const ProcessId id : claim.subjects) {
      // One that went on to wait for others had caught up.
      if (!job.processes[id].waiting.empty()) continue;
      ids.push_back(id);
      judgement.quote(claim.fact->quote);
    }
  }
  if (ids.empty() || job.finish != nullptr) return std::nullopt;

  blame(job, ids, judgement);
  Verdict& verdict = judgement.verdict;
  verdict.outcome = job.anyone_timed_out ? Outcome::kFailed : Outcome::kInconclusive;
  verdict.category = Category::kHang;
  verdict.phase = Phase::kExecution;
  judgement.deed = {"was behind the others when NCCL was asked", "查询 NCCL 时进度落后于其他 rank"};
  verdict.summary = summary_of(judgement);
  verdict.why = {"In a job that stands still, the rank that has started the fewest collectives holds up the rest.",
                 "作业停滞时，发起集合通信次数最少的 rank 拖住了其他 rank。"};
  verdict.certainty = {"in a running job some rank is always last, and one that is behind may wait in another group",
                       "正常运行的作业里也总有 rank 落后，而且落后者可能正在别的通信域里等待"};
  if (!job.anyone_timed_out) {
    verdict.advice = {{"Run `ncclras -v >> ras.txt` twice, a minute apart, and give faultline that file.",
                       "间隔一分钟执行两次 `ncclras -v >> ras.txt`，再把该文件交给 faultline。"}};
  }
  for (Text& step : advice_for(Category::kHang, describe(job.places_of(judgement.blamed))))
    verdict.advice.push_back(std::move(step));
  return judgement;
}

}  // namespace faultline::analysis
