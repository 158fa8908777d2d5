// What else the input held, and what of it was not read.
#include <map>

#include "report/html/parts.h"
#include "report/phrases.h"

namespace faultline::html {
namespace {

constexpr Bound kJobs = {200, 150'000};
constexpr Bound kRemarks = {200, 80'000};
constexpr Bound kReasons = {100, 120'000};
constexpr Bound kFilesOfAReason = {20, 5'000};
constexpr std::size_t kFileBytes = 1000;

void write_skipped(Markup& page, const std::vector<Skipped>& skipped) {
  std::map<std::string_view, std::vector<const Skipped*>> by_reason;
  for (const Skipped& one : skipped) by_reason[one.reason.in(page.first())].push_back(&one);
  auto next = by_reason.begin();
  page.note_left_out(page.add_some(by_reason.size(), kReasons, [&](std::size_t /*i*/) {
    const std::vector<const Skipped*>& files = (next++)->second;
    page.add("<div class='gap'><b>{}</b>{}<ul>", Text{"Not read: ", "未读取："}, files[0]->reason);
    const std::size_t rest = page.add_some(files.size(), kFilesOfAReason, [&](std::size_t i) {
      page.add("<li><code>{}</code></li>", Value(files[i]->file, kFileBytes));
    });
    page.add("</ul>");
    page.note_left_out(rest);
    page.add("</div>\n");
  }));
}

}  // namespace

// The latest first, since those are the ones to keep.
void write_jobs(Markup& page, std::span<const JobVerdict> jobs) {
  if (jobs.size() < 2) return;
  page.add("<p class='caption'>{}</p><table class='jobs'>",
           Text{"The last comes first; --attempt N shows one.", "由后到前排列；用 --attempt N 查看其中一次。"});
  const std::size_t rest = page.add_some(jobs.size(), kJobs, [&](std::size_t i) {
    const JobVerdict& job = jobs[jobs.size() - 1 - i];
    page.add("<tr><th>{}</th><td><b class='outcome {}'>{}</b></td><td>{}</td></tr>\n",
             Value(say("{}, attempt {}", "{}，第 {} 次", job.name, job.attempt), kLabelBytes),
             name_of(job.verdict.outcome), label(job.verdict.outcome), job.verdict.summary);
  });
  page.add("</table>");
  page.note_left_out(rest);
}

void write_coverage(Markup& page, const Report& report) {
  const Coverage& coverage = report.coverage;
  if (coverage.files_read > 0) page.add("<p>{}</p>\n", what_was_read(coverage));
  if (!report.codes.empty()) page.add("<p>{}</p>\n", codes_seen(report));
  page.note_left_out(page.add_some(coverage.missing.size(), kRemarks, [&](std::size_t i) {
    page.add("<div class='gap'><b>{}</b>{}</div>\n", Text{"Missing: ", "缺少："}, coverage.missing[i].what);
  }));
  write_skipped(page, coverage.skipped);
  page.note_left_out(page.add_some(coverage.notes.size(), kRemarks,
                                   [&](std::size_t i) { page.add("<p>{}</p>\n", coverage.notes[i]); }));
}

}  // namespace faultline::html
