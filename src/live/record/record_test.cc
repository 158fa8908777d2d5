// The tools and the /proc here are stand-ins, written from the documented formats.
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <sys/stat.h>

#include <cstdlib>

#include "base/kernel_files.h"
#include "base/strings.h"
#include "base/testing/scratch.h"
#include "live/record/hardware_sampler.h"
#include "live/record/process_sampler.h"
#include "live/record/recording_files.h"
#include "read/metrics/recording.h"

namespace faultline {
namespace {

std::string shown(const std::vector<Sample>& samples) {
  std::string text;
  for (const Sample& sample : samples) text += after(recording_sample(0, sample.key, sample.readings), "\"kind\":");
  std::erase(text, '"');
  return text;
}

class Tools : public ::testing::Test {
 protected:
  void SetUp() override { ::setenv("PATH", scratch_.path("bin").c_str(), 1); }
  void TearDown() override { ::setenv("PATH", path_.c_str(), 1); }
  void add(const std::string& name, const std::string& script) {
    ::chmod(scratch_.write("bin/" + name, "#!/bin/sh\n" + script).c_str(), 0755);
  }

  testing::Scratch scratch_;
  std::string path_ = std::getenv("PATH");
};

TEST_F(Tools, AreSampledIfTheyExist) {
  add("npu-smi", R"(if [ "$2" = -l ]; then echo '  NPU ID  : 4'; exit; fi
printf ' NPU ID : %s\n Aicore Freq(MHZ) : 1800\n Aicore curFreq(MHZ) : 800\n Temperature(C) : 71\n Chip Name : mcu\n Temperature(C) : 30\n' "$5")");
  add("hccn_tool", R"(printf 'packet statistics:\nmac_rx_pfc_pkt_num:%s\nroce_cqe_num:1\n' "$2")");
  add("nvidia-smi", R"(printf 'index, name, clocks.current.sm [MHz], power.draw [W]\n1, H100, 1410 MHz, [N/A]\n')");
  scratch_.write("sys/class/infiniband/mlx5_0/ports/1/counters/port_xmit_wait", "12\n");
  const HardwareRound round = HardwareSampler(kMinute, [] { return false; }, scratch_.root()).sample();
  EXPECT_EQ(shown(round.samples),
            "port,name:mlx5_0,values:{count.wait_ticks.port_xmit_wait:12}}\n"
            "device,device:4,values:{rated_clock_mhz:1800,clock_mhz:800,temperature_c:71}}\n"
            "port,device:4,values:{count.pauses_received.mac_rx_pfc_pkt_num:4}}\n"
            "device,device:1,name:H100,values:{clock_mhz:1410}}\n");
  EXPECT_TRUE(round.problems.empty());
}

TEST_F(Tools, OneThatHangsIsNotedAndThenRested) {
  add("nvidia-smi", "exec /bin/sleep 600");
  HardwareSampler sampler(100 * kMillisecond, [] { return false; }, scratch_.root());
  EXPECT_TRUE(sampler.sample().problems.at(0).timed_out);
  EXPECT_TRUE(sampler.sample().problems.empty());
  EXPECT_EQ(sampler.sample().problems.size(), 1U);
}

TEST(ProcessSampler, FollowsDescendantsAndNamesNeighboursOnTheirCores) {
  const testing::Scratch root;
  const auto write = [&](int pid, int parent, int core, int seconds) {
    const std::string folder = fmt::format("proc/{}/", pid);
    root.write(folder + "stat", fmt::format("{} (a) b) R {} 0 0 0 0 0 0 0 0 0 {} {} {}\n", pid, parent, 50 * seconds,
                                            fmt::join(std::vector(24, 0), " "), core));
    root.write(fmt::format("{}task/{}/schedstat", folder, pid),
               fmt::format("{}00000000 {}00000000 1\n", 5 * seconds, 4 * seconds));
    root.write(folder + "status", fmt::format("Cpus_allowed_list:\t{}\n", core));
    root.write(folder + "environ", std::string("LOCAL_RANK=1\0RANK=9\0", 20));
    root.write(folder + "cgroup", "0::/job/task\n");
  };
  ProcessSampler sampler({5000010}, root.root());
  std::vector<Sample> samples;
  for (const int seconds : {10, 20}) {
    write(5000010, 1, 0, 1);
    write(5000011, 5000010, 2, seconds);
    write(5000020, 1, 2, seconds);
    write(5000021, 1, 3, seconds);
    root.write("sys/fs/cgroup/job/cpu.stat", fmt::format("nr_periods {}\nnr_throttled {}\n", 4 * seconds, seconds));
    samples = sampler.sample(seconds);
  }
  EXPECT_EQ(shown(samples),
            "process,pid:5000011,rank:9,name:a) "
            "b,values:{cpu_percent:50,run_queue_percent:40,quota_hit_percent:25,core:2,allowed_cores:1}}\n"
            "neighbour,pid:5000020,name:a) b,values:{cpu_percent:50,core:2}}\n");
}

TEST(RecordingFiles, StayWithinTheirLimitAndKeepBothEnds) {
  const testing::Scratch scratch;
  RecordingFiles files(scratch.path("r"), "host", 8000);
  for (int line = 0; line < 1000; ++line) ASSERT_TRUE(files.write(fmt::format("{:>40}.\n", line), 0));
  std::string all;
  for (const std::string& name : names_in(scratch.root())) all += scratch.read(name);
  EXPECT_LE(all.size(), 8000U);
  for (const char* kept : {" 0.\n", " 999.\n", "\"gap\""}) EXPECT_TRUE(contains(all, kept)) << kept;
}

}  // namespace
}  // namespace faultline
