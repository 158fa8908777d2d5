#include <gtest/gtest.h>
#include <sys/stat.h>

#include <map>
#include <thread>

#include "base/testing/scratch.h"
#include "live/net/rendezvous.h"

namespace faultline::net {
namespace {

using Variables = std::map<std::string, std::string>;

Result<Launch> launch_with(const Variables& variables, const LaunchOptions& options = {}) {
  return read_launch(options, "test", [&](const char* name) -> std::optional<std::string> {
    if (!variables.contains(name)) return std::nullopt;
    return variables.at(name);
  });
}

TEST(Launch, ReadsEachLauncher) {
  struct Case {
    const char* story;
    Variables variables;
    int rank;
    const char* seed;
    const char* job;
  };
  const Variables srun = {{"SLURM_PROCID", "1"},
                          {"SLURM_STEP_NUM_TASKS", "8"},
                          {"SLURM_NTASKS_PER_NODE", "8"},
                          {"SLURM_STEP_TASKS_PER_NODE", "2(x4)"},
                          {"SLURM_JOB_ID", "77"},
                          {"SLURM_STEP_ID", "2"},
                          {"SLURM_STEP_NODELIST", "gpu[03-05,9]-ib,x"},
                          {"SLURM_JOB_NODELIST", "gpu02,gpu[03-05]"}};
  const auto inside_srun = [&](Variables more) {
    more.insert(srun.begin(), srun.end());
    return more;
  };
  const std::vector<Case> cases = {
      {"srun", srun, 1, "gpu03-ib", "77.2"},
      {"torchrun inside srun",
       inside_srun({{"RANK", "5"}, {"WORLD_SIZE", "8"}, {"MASTER_ADDR", "a"}, {"TORCHELASTIC_RUN_ID", "x"}}), 5, "a",
       "x"},
      {"mpirun inside an allocation",
       inside_srun({{"OMPI_COMM_WORLD_RANK", "6"}, {"OMPI_COMM_WORLD_SIZE", "8"}, {"PMIX_NAMESPACE", "9"}}), 6, "gpu02",
       "9"},
      {"mpirun on one machine",
       {{"OMPI_COMM_WORLD_RANK", "2"}, {"OMPI_COMM_WORLD_SIZE", "8"}, {"OMPI_COMM_WORLD_LOCAL_SIZE", "8"}},
       2,
       "127.0.0.1",
       "mpi"},
  };
  for (const Case& c : cases) {
    const Result<Launch> launch = launch_with(c.variables);
    ASSERT_TRUE(launch) << c.story;
    EXPECT_EQ(launch->rank, c.rank) << c.story;
    EXPECT_EQ(launch->size, 8) << c.story;
    EXPECT_EQ(launch->seed.host, c.seed) << c.story;
    EXPECT_EQ(launch->job, c.job) << c.story;
  }
}

TEST(Launch, NamesWhatIsWrong) {
  EXPECT_EQ(launch_with({{"RANK", "4"}, {"WORLD_SIZE", "4"}}).error().where, "RANK");
  EXPECT_EQ(launch_with({}, {.node = "../x"}).error().where, "--node");
  EXPECT_EQ(launch_with({}, {.seed = "host:99999"}).error().where, "--seed");
  EXPECT_FALSE(launch_with({{"PMI_RANK", "1"}, {"PMI_SIZE", "4"}}));
  EXPECT_EQ(launch_with({}, {.seed = "[fd00::1]:7"})->seed.host, "fd00::1");
}

TEST(Launch, LeavesLoopbackOnlyWithASecret) {
  EXPECT_EQ(launch_with({}, {.seed = "a:1"})->scope, Scope::kLoopback);
  EXPECT_EQ(launch_with({{"FAULTLINE_SECRET", "s"}}, {.seed = "a:1"})->scope, Scope::kEverywhere);
  EXPECT_EQ(launch_with({{"FAULTLINE_SECRET", "s"}}, {.seed = "127.0.0.1:1"})->scope, Scope::kLoopback);
}

TEST(Secret, ComesFromAPrivateFileAsEditorsSaveIt) {
  const testing::Scratch scratch;
  const std::string file = scratch.write("secret", "\xEF\xBB\xBFsesame\r\n");
  chmod(file.c_str(), 0644);
  EXPECT_FALSE(load_secret(file, "other"));
  chmod(file.c_str(), 0600);
  EXPECT_EQ(load_secret(file, "other").value(), "sesame");
}

TEST(Key, AcceptsOnlyWhatItSealed) {
  const Key key("secret", "a");
  std::string sealed = "hello";
  key.seal(sealed);
  EXPECT_EQ(key.open(sealed), "hello");
  EXPECT_FALSE(Key("secret", "b").open(sealed));
  EXPECT_FALSE(Key("other", "a").open(sealed));
  for (std::size_t i = 0; i < sealed.size(); ++i) {
    std::string changed = sealed;
    changed[i] ^= 1;
    EXPECT_FALSE(key.open(changed));
    EXPECT_FALSE(key.open(sealed.substr(0, i)));
  }
}

// Each launch meets in a thread of its own, through a seed file, and so on a free port.
std::vector<Result<Roster>> meet_all(std::vector<Launch> launches, Duration patience) {
  const testing::Scratch scratch;
  std::vector<Result<Roster>> rosters(launches.size());
  std::vector<std::jthread> threads;
  for (std::size_t i = 0; i < launches.size(); ++i) {
    launches[i].seed.file = scratch.path("seed");
    threads.emplace_back([&, i] { rosters[i] = meet(launches[i], "from " + launches[i].node, patience); });
  }
  threads.clear();
  return rosters;
}

TEST(Rendezvous, GivesEverybodyTheSameRoster) {
  std::vector<Launch> launches;
  for (int rank = 0; rank < 9; ++rank) launches.push_back({.rank = rank, .size = 9, .node = std::to_string(rank)});
  const auto rosters = meet_all(launches, kMinute);
  for (const Result<Roster>& roster : rosters) {
    ASSERT_TRUE(roster) << describe(roster.error());
    EXPECT_EQ(*roster, *rosters[0]);
  }
  EXPECT_EQ(rosters[0]->attendees.at(7).payload, "from 7");
  EXPECT_TRUE(rosters[0]->absent().empty());
}

TEST(Rendezvous, GoesOnWithoutStrangersAndSaysWhoNeverCame) {
  const auto rosters = meet_all({{.rank = 0, .size = 4, .secret = "s"},
                                 {.rank = 1, .size = 4, .secret = "wrong"},
                                 {.rank = 2, .size = 5, .secret = "s"}},
                                kSecond);
  EXPECT_EQ(rosters[0].value().absent(), (std::vector{1, 2, 3}));
  EXPECT_FALSE(rosters[1]);
  EXPECT_FALSE(rosters[2]);
}

}  // namespace
}  // namespace faultline::net
