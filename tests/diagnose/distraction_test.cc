// What jobs print and live through must not change a verdict, and a log that is cut short must not pass for a finish.
#include <gtest/gtest.h>
#include <re2/re2.h>

#include <algorithm>

#include "base/strings.h"
#include "incident.h"

namespace faultline::testing {
namespace {

using Edit = std::function<std::string(const std::string& text)>;

bool is_console_log(const std::string& path) { return path.ends_with(".log") && !contains(path, "plog"); }

void edit_logs(const Incident& incident, bool of_consoles_only, const Edit& edit) {
  for (const std::string& path : incident.files()) {
    if (is_console_log(path) || (!of_consoles_only && (path.ends_with(".log") || path.ends_with(".txt"))))
      incident.scratch.write("logs/" + path, edit(incident.scratch.read("logs/" + path)));
  }
}

void expect_unchanged(unsigned seed, const std::function<void(const Incident&)>& distract) {
  for (const sim::Scenario& scenario : failed_jobs(8, seed)) {
    const Incident incident(scenario);
    const Answer expected = incident.answer();
    distract(incident);
    EXPECT_EQ(incident.answer().text(), expected.text()) << incident.command;
  }
}

void expect_unchanged_by_first_lines(unsigned seed, const std::string& lines) {
  expect_unchanged(seed, [&](const Incident& incident) {
    edit_logs(incident, true, [&](const std::string& text) { return lines + text; });
  });
}

const RE2& time_of_day() {
  static const RE2 kPattern(R"(((?:\d{4}|-\d\d|\w{3} +\d+)[ T-])(\d\d)(:\d\d:\d\d))");
  return kPattern;
}

std::vector<std::string> times_in(std::string_view text) {
  std::vector<std::string> times;
  re2::StringPiece rest(text.data(), text.size());
  for (std::string hour, more; RE2::FindAndConsume(&rest, time_of_day(), nullptr, &hour, &more);)
    times.push_back(hour + more);
  return times;
}

TEST(SameVerdict, AfterAnErrorThatWasCaught) {
  expect_unchanged_by_first_lines(21,
                                  "Traceback (most recent call last):\n"
                                  "  File \"/workspace/mirror.py\", line 40, in refresh\n"
                                  "    index = download(url)\n"
                                  "TimeoutError: the mirror did not answer\n"
                                  "using the local copy of the index\n");
}

TEST(SameVerdict, AfterAnEarlyFinishOrAFullBar) {
  expect_unchanged_by_first_lines(22, "Training complete\n");
  expect_unchanged_by_first_lines(23, "Scanning: 100%|##########| 900/900 [00:02<00:00, 450.00it/s]\n");
}

TEST(SameVerdict, BesideHarmlessEventsOfTheKernel) {
  expect_unchanged(24, [](const Incident& incident) {
    incident.scratch.write("logs/" + *incident.nodes().rbegin() + "/kern.log",
                           "[  812.100000] NVRM: Xid (PCI:0000:3b:00): 63, pid=0, Row Remapper: New row marked\n"
                           "[  950.200000] perf: interrupt took too long (2510 > 2500), lowering the rate\n"
                           "[ 1022.300000] sensors[77]: segfault at 0 ip 00005581 sp 00007ffd error 4 in sensors\n");
  });
}

TEST(SameVerdict, WhenDaylightSavingEndsDuringTheJob) {
  expect_unchanged(25, [](const Incident& incident) {
    std::vector<std::string> times;
    edit_logs(incident, false, [&](const std::string& text) {
      std::ranges::copy(times_in(text), std::back_inserter(times));
      return text;
    });
    std::ranges::sort(times);
    if (times[times.size() * 2 / 3] < "01") return;  // the step would cross midnight
    edit_logs(incident, false, [&](const std::string& text) {
      std::string edited = text;
      re2::StringPiece rest(text);
      for (re2::StringPiece hour, more; RE2::FindAndConsume(&rest, time_of_day(), nullptr, &hour, &more);) {
        if (std::string(hour) + std::string(more) >= times[times.size() * 2 / 3])
          edited.replace(hour.data() - text.data(), 2, fmt::format("{:02}", std::stoi(std::string(hour)) - 1));
      }
      return edited;
    });
  });
}

TEST(CutShort, AFailedJobIsNeverHealthy) {
  for (const sim::Scenario& scenario : failed_jobs(8, 26)) {
    const Incident incident(scenario);
    for (int cuts = 1; cuts <= 4; ++cuts) {
      edit_logs(incident, false,
                [](const std::string& text) { return text.substr(0, text.find('\n', text.size() * 2 / 3)) + '\n'; });
      EXPECT_NE(incident.answer().outcome, "healthy") << incident.command << ", cut " << cuts << " times";
    }
  }
}

}  // namespace
}  // namespace faultline::testing
