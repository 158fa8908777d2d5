// Input that is read only in part must not make innocent ranks look silent, nor shift the numbers of attempts.
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>

#include "base/strings.h"
#include "incident.h"

namespace faultline::testing {
namespace {

std::string output_of(const std::vector<std::string>& command) {
  const Finished finished = run(command);
  EXPECT_EQ(finished.status, 0) << command[0] << ": " << finished.err;
  return finished.out;
}

// Replaces each node's folder in turn with a part of what `pack` makes of it.
void cut_each_node(const std::function<std::string(const Incident&, const std::string& node)>& pack) {
  for (const sim::Library library : {sim::Library::kHccl, sim::Library::kNccl}) {
    for (const sim::Fault fault : {sim::Fault::kHang, sim::Fault::kScriptError}) {
      const Incident incident({.library = library, .fault = fault, .verbose = true});
      const Answer whole = incident.answer();
      for (const std::string& node : incident.nodes()) {
        const std::string packed = pack(incident, node);
        std::filesystem::rename(incident.folder() + "/" + node, incident.scratch.path("aside"));
        for (const int percent : {15, 40, 70}) {
          incident.scratch.write("logs/" + node, packed.substr(0, packed.size() * percent / 100));
          const Json report = diagnose({incident.folder()});
          const Answer answer = answer_of(report);
          SCOPED_TRACE(fmt::format("{}\n{}% of {}: {}", incident.command, percent, node, answer.text()));
          const bool is_right = std::ranges::includes(whole.ranks, answer.ranks) && answer.category == whole.category;
          const bool asks_for_the_rest = answer.category == "remote" && !report["coverage"]["missing"].items().empty();
          EXPECT_TRUE(is_right || asks_for_the_rest || answer.confidence == "low");
          EXPECT_FALSE(contains(report["verdict"].dump(), "vanished"));
          if (fault == sim::Fault::kScriptError && !whole.nodes.contains(node)) {
            EXPECT_TRUE(is_right && answer.ranks == whole.ranks && answer.confidence == "high");
          }
        }
        std::filesystem::remove(incident.folder() + "/" + node);
        std::filesystem::rename(incident.scratch.path("aside"), incident.folder() + "/" + node);
      }
    }
  }
}

TEST(ReadInPart, TheRanksOfACutDigestAreNotTakenToBeSilent) {
  cut_each_node([](const Incident& incident, const std::string& node) {
    const std::string name = node + ".digest";
    output_of({built("faultline"), "clean", incident.folder() + "/" + node, "-o", incident.scratch.path(name)});
    return incident.scratch.read(name);
  });
}

TEST(ReadInPart, TheRanksOfACutArchiveAreNotTakenToBeSilent) {
  cut_each_node([](const Incident& incident, const std::string& node) {
    return output_of({"tar", "-C", incident.folder(), "--sort=name", "-cz", node});
  });
}

TEST(ReadInPart, ARankWhosePackedLogBreaksOffIsNotSaidToHang) {
  const Incident incident({.library = sim::Library::kNccl, .launcher = sim::Launcher::kScript, .verbose = true});
  ASSERT_EQ(incident.answer().category, "hang");
  const std::string name = fmt::format("{}/rank-{}.log", incident.truth.nodes[0], incident.truth.ranks[0]);
  const std::string packed = output_of({"gzip", "-c", incident.folder() + "/" + name});
  incident.scratch.write("logs/" + name, packed.substr(0, packed.size() * 3 / 4));
  const std::string digest = incident.scratch.path("all.digest");
  output_of({built("faultline"), "clean", incident.folder(), "-o", digest});
  for (const std::string& input : {incident.folder(), digest}) {
    const Json report = diagnose({input});
    EXPECT_EQ(answer_of(report).category, "remote");
    EXPECT_TRUE(contains(report["coverage"]["missing"].dump(), "the rest of the logs of rank"));
  }
}

TEST(ReadInPart, AttemptsKeepTheirNumbersWhenThoseInTheMiddleAreLeftOut) {
  std::string log;
  for (int attempt = 0; attempt < 45; ++attempt) {
    log += fmt::format(
        "W0301 10:{0:02}:00.000000 95 run.py:874] Setting OMP_NUM_THREADS environment variable for each process to be "
        "1\n"
        "[rank1]: Traceback (most recent call last):\n[rank1]:   File \"/work/train.py\", line 9, in main\n"
        "[rank1]: KeyError: 'in attempt {0}'\n"
        "E0301 10:{0:02}:20.000000 95 api.py:869] failed (exitcode: 1) local_rank: 1 (pid: {1}) of binary: python\n",
        attempt, 1000 + attempt);
  }
  const Scratch scratch;
  const std::string path = scratch.write("train.log", log);
  const Json report = diagnose({path});
  EXPECT_TRUE(contains(report["verdict"].dump(), "This is attempt 44; 44 earlier ones failed."))
      << report["verdict"].dump();
  for (const std::string attempt : {"0", "16", "40"}) {
    EXPECT_TRUE(contains(diagnose({path, "--attempt", attempt})["verdict"].dump(), "in attempt " + attempt + "'"));
  }
  const Finished left_out = run_faultline({"diagnose", path, "--attempt", "5"});
  EXPECT_EQ(left_out.status, 2);
  EXPECT_TRUE(contains(left_out.err, "0,16-44")) << left_out.err;
}

}  // namespace
}  // namespace faultline::testing
