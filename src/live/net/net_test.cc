#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <latch>
#include <map>
#include <thread>

#include "base/kernel_files.h"
#include "base/strings.h"
#include "base/testing/scratch.h"
#include "live/net/rendezvous.h"
#include "live/net/user_key.h"

namespace faultline::net {
namespace {

using Variables = std::map<std::string, std::string>;

Result<Launch> launch_with(Variables variables, const LaunchOptions& options = {}) {
  const testing::Scratch home;
  variables.try_emplace("HOME", home.root());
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

TEST(UserKey, StandsInForASecretAndKeepsOtherUsersOut) {
  const testing::Scratch home;
  const Launch first = launch_with({{"HOME", home.root()}}).value();
  EXPECT_EQ(load_secret(home.path(".local/state/faultline/key"), {}).value(), first.secret);
  std::string sealed = "hello";
  first.key("meet").seal(sealed);
  EXPECT_TRUE(launch_with({{"HOME", home.root()}})->key("meet").open(sealed));
  EXPECT_FALSE(launch_with({})->key("meet").open(sealed));
}

TEST(UserKey, IsTheSameForAllWhoStartTogether) {
  const testing::Scratch home;
  std::vector<Result<std::string>> keys(16);
  std::latch together(std::ssize(keys));
  std::vector<std::jthread> threads;
  for (Result<std::string>& key : keys) {
    threads.emplace_back([&] {
      together.arrive_and_wait();
      key = user_key(std::array{KeyPlace{home.root(), "a/b"}});
    });
  }
  threads.clear();
  for (const Result<std::string>& key : keys) EXPECT_EQ(key.value() + "\n", home.read("a/b/key"));
  EXPECT_EQ(names_in(home.path("a/b")), std::vector<std::string>{"key"});
}

TEST(UserKey, ComesFromTheNextPlaceIfOneIsUnusableOrNotPrivate) {
  namespace fs = std::filesystem;
  const testing::Scratch scratch;
  const std::string planted(kRandomSecretBytes, 'k');
  const auto plant = [&](const std::string& folder, std::string_view key, mode_t mode, mode_t folder_mode = 0700) {
    chmod(scratch.write(folder + "/key", key).c_str(), mode);
    chmod(scratch.path(folder).c_str(), folder_mode);
    return KeyPlace{scratch.root(), folder};
  };
  ASSERT_EQ(user_key(std::array{plant("sound", planted, 0600)}).value(), planted);
  fs::create_symlink("sound", scratch.path("linked"));
  std::vector<KeyPlace> places = {{"", "unset"},
                                  {scratch.path("absent"), "x"},
                                  {scratch.write("file", ""), "x"},
                                  {scratch.root(), "linked"},
                                  plant("readable", planted, 0640),
                                  plant("writable", planted, 0600, 0777),
                                  plant("cut", "kkk", 0600)};
  // Only root can give a file away.
  if (const KeyPlace place = plant("theirs", planted, 0600);
      chown(scratch.path("theirs").c_str(), geteuid() + 1, -1) == 0) {
    places.insert(places.end(), {place, {scratch.path("theirs"), "under-sudo"}});
  }
  EXPECT_TRUE(contains(user_key(places).error().why, scratch.path("readable")));
  places.push_back({scratch.root(), "next"});
  const std::string key = user_key(places).value();
  EXPECT_EQ(key + "\n", scratch.read("next/key"));
  EXPECT_FALSE(fs::exists(scratch.path("absent")));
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
