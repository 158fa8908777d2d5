// Jobs in which no process is at fault and nobody waits.
#include <algorithm>

#include "diagnose/analysis/advice.h"
#include "diagnose/analysis/judges.h"

namespace faultline::analysis {
namespace {

Judgement only_aftermath(const Case& c, const Event& symptom) {
  const Meaning meaning = c.meanings.filled(symptom);
  Judgement judgement;
  Verdict& verdict = judgement.verdict;
  verdict.category = meaning.category;
  verdict.phase = meaning.phase;
  judgement.deed = meaning.title;
  judgement.own_fault = &symptom;
  verdict.why = meaning.explanation;
  verdict.certainty = {"the logs show that the job failed, but only what followed from the cause",
                       "日志表明作业失败了，但只有后果，没有根因"};
  verdict.advice = meaning.advice;
  for (Text& step : advice_for(Category::kRemote, {"every rank", "每个 rank"}))
    verdict.advice.push_back(std::move(step));
  judgement.quote(symptom.quote);
  for (const Process& process : c.job.processes) {
    if (process.symptom != nullptr && verdict.evidence.size() < 5) judgement.quote(process.symptom->quote);
  }
  // Most symptoms tell of a fault elsewhere, but a mistake in a call or a setting is the writer's own.
  if (meaning.category == Category::kUserCode || meaning.category == Category::kConfig) {
    std::vector<ProcessId> writers;
    for (ProcessId id = 0; id < c.job.processes.size(); ++id) {
      const Event* own = c.job.processes[id].symptom;
      if (own != nullptr && c.meanings.of(*own) == c.meanings.of(symptom)) writers.push_back(id);
    }
    blame(c.job, writers, judgement);
  }
  return judgement;
}

const Quote* orderly_end(const Job& job) {
  const Quote* last = nullptr;
  for (const Process& process : job.processes) {
    if (process.members.empty()) continue;
    if (process.farewell() == nullptr) return nullptr;
    last = &process.farewell()->quote;
  }
  return last;
}

Judgement nothing_failed(const Case& c) {
  const Job& job = c.job;
  const Quote* finish = job.finish != nullptr ? job.finish : orderly_end(job);
  const Event* unexplained = nullptr;
  bool is_partial = false;
  for (const Process& process : job.processes) {
    is_partial |= !process.has_log;
    for (const Event* event : process.events) {
      const Meaning* meaning = c.meanings.of(*event);
      const bool is_worrying =
          meaning == nullptr || (meaning->role == Role::kCause && meaning->severity == Severity::kFatal);
      if (is_worrying && (unexplained == nullptr || event->steps_after < unexplained->steps_after)) unexplained = event;
    }
  }
  const bool ends_in_error = unexplained != nullptr && unexplained->steps_after == 0 && finish == nullptr;

  Judgement judgement{.verdict = {.outcome = Outcome::kHealthy}};
  Verdict& verdict = judgement.verdict;
  verdict.why = {"No rank reports a fault or a timeout that it did not get over.",
                 "没有 rank 报告未能恢复的故障或超时。"};
  if (finish != nullptr) {
    verdict.summary = {"The job finished, and nothing went wrong that it did not survive.",
                       "作业已正常结束，没有发生致命问题。"};
    const bool is_sure = unexplained == nullptr && job.finish != nullptr && job.finish->line > 0 &&
                         (!is_partial || job.machines.size() <= 1);
    verdict.confidence = is_sure ? Confidence::kHigh : Confidence::kMedium;
    verdict.certainty = unexplained != nullptr ? Text{"its finish is in the logs, but so are errors; see the findings",
                                                      "日志里有结束标志，但也有错误，见“发现”"}
                                               : Text{"its finish is in the logs, and nothing in them is unexplained",
                                                      "日志里有结束标志，且没有无法解释的内容"};
    judgement.quote(*finish);
  } else if (job.latest_step != nullptr && !ends_in_error) {
    verdict.summary = {"The job was making progress where its logs end, with nothing wrong.",
                       "日志结束时作业仍在正常推进，未见异常。"};
    verdict.confidence = Confidence::kLow;
    verdict.certainty = {"its finish is not in the logs, and a job that hangs or is killed can end just as quietly",
                         "日志里没有结束标志；卡死或被杀的作业也可能这样悄无声息"};
    verdict.advice = {
        {"If the last step below is old and the job still runs, it hangs: `py-spy dump --pid PID` on each rank shows "
         "where.",
         "如果下面的最后一步已是很久以前而作业仍在运行，说明它卡住了：对每个 rank 运行 `py-spy dump --pid PID` "
         "查看位置。"}};
    judgement.quote(job.latest_step->quote);
  } else {
    verdict.outcome = Outcome::kInconclusive;
    verdict.summary = {"These logs do not show how the job went.", "这些日志无法说明作业的运行结果。"};
    verdict.why = unexplained != nullptr
                      ? Text{"They end in errors that no rule knows; the rarest come first in the findings.",
                             "日志以没有规则认识的错误结尾；“发现”中最少见的排在最前。"}
                      : Text{"They hold no error, no step and no finish.", "其中没有错误、训练步或结束标志。"};
    verdict.certainty = {"there is too little to go on", "可用的信息太少"};
    verdict.advice = advice_for(Category::kRemote, {"every rank, to their end,", "每个 rank 直到结尾"});
    if (unexplained != nullptr) judgement.quote(unexplained->quote);
  }
  return judgement;
}

}  // namespace

Judgement judge_the_rest(const Case& c) {
  // One with a category says more than a bare "it failed".
  const Event* symptom = nullptr;
  const auto says = [&](const Event* event) {
    return event != nullptr && c.meanings.of(*event)->category != Category::kUnknown;
  };
  for (const Process& process : c.job.processes) {
    if (process.symptom != nullptr && (symptom == nullptr || (says(process.symptom) && !says(symptom))))
      symptom = process.symptom;
  }
  if (symptom == nullptr) return nothing_failed(c);
  // What a job can survive, this one evidently did not.
  std::vector<ProcessId> with_errors;
  for (ProcessId id = 0; id < c.job.processes.size(); ++id) {
    const std::optional<Fault>& fault = c.job.processes[id].fault;
    if (fault && fault->meaning->severity == Severity::kError && !fault->meaning->vague) with_errors.push_back(id);
  }
  return judge_own_faults(c, with_errors).value_or(only_aftermath(c, *symptom));
}

}  // namespace faultline::analysis
