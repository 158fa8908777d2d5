// Ways of handing over the same logs that must not change the verdict.
#include <gtest/gtest.h>

#include <filesystem>
#include <utility>

#include "base/strings.h"
#include "incident.h"

namespace faultline::testing {
namespace {

using sim::Scenario;

void must_run(const std::vector<std::string>& command) {
  const Finished finished = run(command);
  ASSERT_EQ(finished.status, 0) << command[0] << ": " << finished.err;
}

TEST(SameVerdict, WhenClocksAreWrong) {
  for (Scenario scenario : failed_jobs(6, 11)) {
    const Answer expected = Incident(scenario).answer();
    scenario.skew_seconds = scenario.seed % 2 == 0 ? 240 : 9 * 3600;
    const Incident skewed(scenario);
    EXPECT_EQ(skewed.answer().text(), expected.text()) << skewed.command;
  }
}

TEST(SameVerdict, WhenFilesAndFoldersAreRenamed) {
  for (const Scenario& scenario : failed_jobs(4, 12)) {
    const Incident incident(scenario);
    Answer expected = incident.answer();
    int countdown = 9999;  // so that the files are also read in the opposite order
    for (const std::string& path : incident.files()) {
      // A dump's rank is only in its name, and so is that of a rank which never printed its own.
      const std::string name(base_name(path));
      const std::string renamed = contains(name, "rank") ? name : "日志 " + std::to_string(countdown--) + ".txt";
      incident.scratch.write("renamed/机器 " + std::string(before(path, "/")) + "/" + renamed,
                             incident.scratch.read("logs/" + path));
    }
    for (const std::string& node : std::exchange(expected.nodes, {})) expected.nodes.insert("机器 " + node);
    EXPECT_EQ(answer_of(diagnose({incident.scratch.path("renamed")})).text(), expected.text()) << incident.command;
  }
}

TEST(SameVerdict, FromDigestsAndFromAMix) {
  for (const Scenario& scenario : failed_jobs(2, 13)) {
    const Incident incident(scenario);
    std::vector<std::string> digests;
    std::vector<std::string> mix;
    for (const std::string& node : incident.nodes()) {
      const std::string folder = incident.folder() + "/" + node;
      digests.push_back(incident.scratch.path(node + ".digest"));
      must_run({built("faultline"), "clean", folder, "-o", digests.back()});
      mix.push_back(mix.size() % 2 == 0 ? folder : digests.back());
    }
    const Json raw = diagnose({incident.folder()});
    EXPECT_EQ(diagnose(digests)["verdict"].dump(1), raw["verdict"].dump(1)) << incident.command;
    EXPECT_EQ(answer_of(diagnose(mix)).text(), answer_of(raw).text()) << incident.command;
  }
}

TEST(SameVerdict, FromArchives) {
  for (const Scenario& scenario : failed_jobs(2, 14)) {
    const Incident incident(scenario);
    const Scratch& scratch = incident.scratch;
    const std::string expected = incident.answer().text();
    must_run({"tar", "-C", scratch.root(), "-czf", scratch.path("job.tgz"), "logs"});
    EXPECT_EQ(answer_of(diagnose({"-"}, scratch.read("job.tgz"))).text(), expected) << incident.command;

    std::filesystem::create_directory(scratch.path("each"));
    for (const std::string& node : incident.nodes()) {
      must_run({"tar", "-C", incident.folder() + "/" + node, "-czf", scratch.path("each/" + node + ".tar.gz"), "."});
    }
    must_run({"tar", "-C", scratch.path("each"), "-cf", scratch.path("nested.tar"), "."});
    EXPECT_EQ(answer_of(diagnose({scratch.path("nested.tar")})).text(), expected) << incident.command;
  }
}

// The simulator writes ASCII only.
std::string saved_as(std::string_view text, std::size_t way) {
  const bool is_wide = way % 4 < 2;
  std::string bytes = way % 4 == 0 ? "\xFF\xFE" : way % 4 == 2 ? "\xEF\xBB\xBF" : "";
  const auto put = [&](char c) { bytes.append(1, c).append(is_wide ? 1 : 0, '\0'); };
  if (way % 4 == 3) text.remove_suffix(1);
  for (const char c : text) {
    if (c == '\n') put('\r');
    put(c);
  }
  return way % 4 == 3 ? std::string(5000, '\0') + bytes + std::string(5000, '\0') : bytes;
}

TEST(SameVerdict, InAnyEncoding) {
  for (const Scenario& scenario : failed_jobs(2, 15)) {
    const Incident incident(scenario);
    const std::string expected = diagnose({incident.folder()})["verdict"].dump(1);
    std::size_t way = 0;
    for (const std::string& path : incident.files()) {
      incident.scratch.write("logs/" + path, saved_as(incident.scratch.read("logs/" + path), way++));
    }
    EXPECT_EQ(diagnose({incident.folder()})["verdict"].dump(1), expected) << incident.command;
  }
}

TEST(SameVerdict, AmongRoutineLinesOnAnyNumberOfThreads) {
  for (Scenario scenario : failed_jobs(2, 16)) {
    const Answer expected = Incident(scenario).answer();
    scenario.routine_megabytes = 2;
    const Incident incident(scenario);
    const Json report = diagnose({incident.folder(), "--threads", "1"});
    EXPECT_EQ(answer_of(report).text(), expected.text()) << incident.command;
    EXPECT_EQ(diagnose({incident.folder(), "--threads", "7"}).dump(1), report.dump(1)) << incident.command;
  }
}

}  // namespace
}  // namespace faultline::testing
