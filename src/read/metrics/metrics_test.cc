#include <fmt/format.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "base/files.h"
#include "base/strings.h"
#include "read/metrics/metric_files.h"
#include "read/metrics/step_lines.h"

namespace faultline {
namespace {

std::string shown(const Digest& digest) {
  std::string text;
  for (const Series& series : digest.series) {
    const Who& who = series.who;
    text += name_of(series.subject);
    for (const auto& [label, id] : {std::pair("rank", who.rank), {"device", who.device}, {"pid", who.pid}}) {
      if (id) text += fmt::format(" {}={}", label, *id);
    }
    for (const std::string& name : {who.host, series.name}) text += name.empty() ? "" : " " + name;
    text += fmt::format(" @{}", fmt::join(series.x, ","));
    std::vector<SeriesColumn> columns = series.columns;
    std::ranges::sort(columns, {}, &SeriesColumn::metric);
    for (const SeriesColumn& column : columns) {
      text +=
          fmt::format(" {}={:.10g}", column.metric.substr(column.metric.rfind('.') + 1), fmt::join(column.values, ","));
    }
    text += ";";
  }
  for (const Text& note : digest.coverage.notes) text += note.en;
  return text;
}

std::string read(const char* path, std::string_view bytes) {
  MemorySource source(bytes);
  Document document{.path = path, .head = bytes, .bytes = &source};
  if (!is_metric_file(document)) return "a log";
  Digest digest;
  const auto outcome = read_metric_file(document, digest);
  return shown(digest) + (outcome ? "" : outcome.error().what);
}

TEST(MetricFiles, ReadsEachKind) {
  struct Case {
    const char* path;
    const char* bytes;
    const char* series;
  };
  const std::vector<Case> cases = {
      {"npu_smi_2_details.csv", "time,freq,temp,aicore_rate\n20,800,107,95\n5,1000,40,0\n",
       "device device=2 @5,20 busy_percent=0,95 clock_mhz=1000,800 temperature_c=40,107;"},
      {"export.csv", "NPU 2\n\nTemp;FREQ;Dev ID;Time\n40,5 °C;1000 MHz;2;5\n;;;\nN/A;800 MHz;2;20\n",
       "device device=2 @5,20 clock_mhz=1000,800 temperature_c=40.5,nan;"},
      {"gpu.csv",
       "timestamp, index, clocks.current.sm [MHz], power.draw [W], clocks_event_reasons.active\n"
       "2025/03/10 09:46:40.000, 1, 1410 MHz, [N/A], 0x0000000000000024\n",
       "device device=1 @1741600000 braked=0 clock_mhz=1410 hot=1 idle=0 power_capped=1;"},
      {"gpu.csv", "index, clocks.sm, clocks_throttle_reasons.hw_slowdown\n0, 900, Active\n0, 1400, Not Active\n",
       "device device=0 @0,1 braked=1,0 clock_mhz=900,1400;"},
      {"dcgm.txt",
       "# HELP DCGM_FI_DEV_SM_CLOCK x\nDCGM_FI_DEV_SM_CLOCK{gpu=\"3\",Hostname=\"h\"} 600 1741600000000\n"
       "DCGM_FI_DEV_GPU_TEMP{gpu=\"3\",Hostname=\"h\"} 90\n1741600015\nDCGM_FI_DEV_SM_CLOCK{gpu=\"3\",Hostname=\"h\"} "
       "700\n",
       "device device=3 h @1741600000,1741600015 clock_mhz=600,700 temperature_c=90,nan;"},
      {"host_metrics_8.json", R"({"node_mem_used": [[1, 2]], "ma_node_cpu_42": [[10, "310.5"], [20, 5]]})",
       "process pid=42 @10,20 cpu_percent=310.5,5;"},
      {"process.csv", "pid,rss,%CPU,time\n7,1,99.5,23:59:50\n7,1,50,00:00:10\n",
       "process pid=7 @86390,86410 cpu_percent=99.5,50;"},
      {"npu_5_details.csv",
       "timestamp,mac_rx_pfc_pkt_num,roce_tx_all_pkt_num\n1,4294967290,8.07E+13\n2,4,8.08E+13\n3,1,7\n4,3,9\n",
       "port device=5 @1,2,3,4 roce_tx_all_pkt_num=0,1e+11,1e+11,1e+11 mac_rx_pfc_pkt_num=0,10,10,12;"},
      {"newest_first.csv", "time,port,symbol_error,port_xmit_wait\n3,ib0,9,4294967295\n2,ib0,5,8\n1,ib0,4,2\n",
       "port ib0 @1,2,3 symbol_error=0,1,5 port_xmit_wait=0,6,nan;"},
      {"ethtool_eth2.txt",
       "Mon Mar 10 09:46:40 UTC 2025\nNIC statistics:\n  rx_prio3_pause: 5\n  other: 1\n"
       "Mon Mar 10 09:46:50 UTC 2025\nNIC statistics:\n  rx_prio3_pause: 9\n  other: 1\n",
       "port eth2 @1741600000,1741600010 rx_prio3_pause=0,4;"},
      {"ib.txt",
       "/sys/class/infiniband/mlx5_1/ports/1/counters/symbol_error:1\n/sys/class/infiniband/mlx5_1/ports/1/counters/"
       "symbol_error:3\n",
       "port mlx5_1 @0,1 symbol_error=0,2;"},
      {"rank_0003.jsonl",
       "{\"model\": \"a\"}\n{\"step\": 1, \"step_ms\": 80, \"data_time\": 0.5, \"loss\": NaN, \"tokens_per_sec\": "
       "9}\n{\"step\": 2, \"st",
       "steps rank=3 @1 bad_loss=1 data=0.5 step=0.08;line 3 was left out"},
      {"t.csv", "Step,Rank,Forward (ms),iter_time\n1,0,20,50 ms\n1,1,30,0.05\n",
       "steps rank=0 @1 forward=0.02 step=0.05;steps rank=1 @1 forward=0.03 step=0.05;"},
      {"t.csv", "time;freq;temp\n1;1.800;40\n", "device @1 temperature_c=40;the number \"1.800\" is ambiguous"},
      {"t.csv", "step,global_rank,step_s\n1,0,2\n2,0,2\n3,0,5\n6,0,9\n", "steps rank=0 @1,2,3 step=2,2,5;"},
      {"t.csv", "step,global_rank,step_s\n1,0,2\n9,all,9\n", "steps rank=0 @1 step=2;line 3 was left out"},
      {"rank_2/t.csv", "step,step_time\xA3\xA8\xBA\xC1\xC3\xEB\xA3\xA9\n1,80\n", "steps rank=2 @1 step=0.08;"},
      {"node_rank0_rank5 (1).csv", "step,step_time (\xB5s)\n1,80\n", "steps rank=5 @1 step=8e-05;"},
      {"r.jsonl",
       "{\"schema\":\"faultline.recording/1\",\"host\":\"a\"}\n"
       R"({"time":"1741600010000","kind":"device","device":"2","values":{"clock_mhz":"1200"}})"
       "\n"
       R"({"time":"soon","kind":"device","device":2,"values":{"clock_mhz":9}})"
       "\n"
       "{\"schema\":\"faultline.recording/1\",\"host\":\"b\"}\n"
       R"({"time":"2025-03-10T09:47:00Z","kind":"device","device":2.0,"values":{"clock_mhz":800}})"
       "\n",
       "device device=2 a @1741600010 clock_mhz=1200;device device=2 b @1741600020 clock_mhz=800;line 3 was left out"},
      {"steps.json", R"([ {"rank": 1, "step": 4, "step_ms": 80} ])", "steps rank=1 @4 step=0.08;"},
      {"old_mac.jsonl", "# run 7\r{\"step\": 1, \"step_s\": 2}\r{\"step\": 2, \"step_s\": 3}\r",
       "steps @1,2 step=2,3;"},
      {"process.csv", "time,pid,cpu\n", "no measurements"},
      {"slurm-7.out", "{\"step\": 1, \"step_ms\": 80}\n", "a log"},
      {"later.jsonl", "{\"schema\":\"faultline.recording/2\"}\n", "this recording has a format that is not known"},
      {"train.log", "step 1 | loss 2.3 | step_time 0.2s\nrx_packets: 5\nERROR one\nERROR two\n", "a log"},
      {"train.jsonl", "{\"step\": 1, \"step_ms\": 80, \"message\": \"fine\"}\n", "a log"},
  };
  for (const Case& c : cases) EXPECT_EQ(read(c.path, c.bytes), c.series) << c.bytes;
}

TEST(MetricFiles, ReadsTheFirstRecordingFormatEvenIfItsLastLineWasCut) {
  const std::string sample = read_file("tests/samples/recording-format-1.jsonl", 1 << 20).value();
  EXPECT_EQ(read("r.jsonl", sample + "{\"time\":17416"),
            "device device=2 npu-a17 @1741600010 busy_percent=95 clock_mhz=1200 rated_clock_mhz=1800 temperature_c=71;"
            "port npu-a17 mlx5_0 @1741600010,1741600020 port_xmit_wait=0,60;"
            "process rank=3 pid=4242 npu-a17 python @1741600010 allowed_cores=1 core=7 cpu_percent=49.5 "
            "run_queue_percent=50.1;"
            "neighbour pid=977 npu-a17 gzip @1741600010 core=7 cpu_percent=50;"
            "host npu-a17 @1741600010 steal_percent=0;"
            "hccn_tool hung on npu-a17 and was timed out; 1 of its samples are missing.");
}

TEST(StepLines, ReadsTimersAndLeavesOtherNumbersAlone) {
  const std::vector<std::pair<const char*, const char*>> cases = {
      {"iteration       10/      20 | consumed samples:  5120 | elapsed time per iteration (ms): 4647.8 | learning "
       "rate: 1.5E-06 | "
       "global batch size:   512 | lm loss: 9.7E+00 | number of nan iterations:   0 |",
       "steps @10 bad_loss=0 batch=512 step=4.6478;"},
      {"iteration 3/ 9 | elapsed time per iteration (ms): 5 | number of nan iterations:   1 |",
       "steps @3 bad_loss=1 step=0.005;"},
      {"step 22/60 | loss 0.8750 | data_time 0.603s | step_time 0.770s", "steps @22 bad_loss=0 data=0.603 step=0.77;"},
      {"step=3 fwd_ms=12 eta=0:10:00 tokens_per_sec=9 time=20 ms", "steps @3 fwd=0.012 step=0.02;"},
      {"iter 7: loss nan, time 120.5ms, mfu 3%", "steps @7 bad_loss=1 step=0.1205;"},
      {"epoch 0 step 9, 2 it/s\nepoch 1 step 1, 4 it/s", "steps @9,10 step=0.5,0.25;"},
      {"step 8 time 1\nstep 9 time 1\nstep 8 time 2", "steps @8 step=2;"},
      {" 4%|x| 4/100 [10:00<15:16,  1.67s/it]\n50%|x| 1/2 [00:01<00:01,  9.0it/s]\n 5%|x| 5/100 [10:02<15:16,  "
       "2.00it/s]",
       "steps @4,5 step=1.67,0.5;"},
      {"{'loss': 0.0, 'grad_norm': nan, 'epoch': 0.4}", "steps @0 bad_loss=1;"},
      {"Loading checkpoint shards: 50%|x| 1/2 [00:09<00:09,  9.0s/it]", ""},
      {"saved checkpoint at step 100, time 3.2s", ""},
      {R"({"rank": 2, "step": 1, "step_ms": 80})", "steps rank=2 @1 step=0.08;"},
      {"step 1 total time 11 s\nstep 2 total time 12 s\nstep 3 total time 14 s\nstep 4 total time 15 s\n"
       "step 6 total time 17 s",
       "steps @1,2,3,4,6 step=nan,1,2,1,1;"},
      {"step 1 step_time 1\nstep 2 step_time 2\nstep 3 step_time 3\nstep 4 step_time 4\nstep 5 step_time 5",
       "steps @1,2,3,4,5 step=1,2,3,4,5;"},
      {"step 1 sim time 0.5, total time 10 s, timestep time 90 ms", "steps @1 step=0.09;"},
      {"eval step 4 | time 9s", ""},
      {"step 5 | loss 2.0 | data 128 | time 11:10:00", ""},
  };
  for (const auto& [lines, series] : cases) {
    StepLines reader;
    for (const std::string_view line : split(lines, '\n')) reader.read({Who{}, {}, 1, line, line});
    Digest digest;
    reader.move_to(digest);
    EXPECT_EQ(shown(digest), series) << lines;
  }
}

TEST(StepLines, LeavesOutTheRateOfABarUntilItHasForgottenALeapToACheckpoint) {
  StepLines reader;
  double steps = 1250;  // tqdm's moving averages
  double seconds = 6;
  for (int step = 1; step <= 80; ++step) {
    const std::string line = fmt::format("50%|x| {}/2500 [{:02}:{:02}<00:09, {:.3f}s/it]", 1250 + step, step / 10,
                                         step % 10 * 6, seconds / steps);
    reader.read({Who{}, {}, step, line, line});
    steps = 0.7 * steps + 0.3;
  }
  Digest digest;
  reader.move_to(digest);
  const std::vector<double>& paces = digest.series.at(0).columns.at(0).values;
  EXPECT_GT(paces.size(), 30U);
  EXPECT_GT(*std::min_element(paces.begin() + 1, paces.end()), 5.8);
}

Series long_series(int seed) {
  SeriesBuilder builder({}, 256);
  for (int step = 0; step < 20'000; ++step) {
    const bool slow = step >= 12'345 && step < 12'352;
    const Reading reading{"timer.step", (slow ? 2 : 1) + 0.01 * std::sin(step * seed)};
    builder.add({static_cast<double>(step), {&reading, 1}, step + 1, slow ? "slow" : "normal"});
  }
  return std::move(builder).finish();
}

TEST(SeriesBuilder, ThinningKeepsAShortChangeAndTheSameStepsOfEveryRank) {
  const Series series = long_series(1);
  EXPECT_EQ(series.x.size(), 256U);
  EXPECT_EQ(series.samples, 20'000);
  for (const double x : {0, 12'344, 12'345, 12'351, 12'352, 19'999}) EXPECT_EQ(std::ranges::count(series.x, x), 1) << x;
  EXPECT_EQ(quote_between(series, 12'345, 12'351).text, "slow");
  const Series other = long_series(2);
  EXPECT_GT(std::ranges::count_if(series.x, [&](double x) { return std::ranges::binary_search(other.x, x); }), 230);
}

}  // namespace
}  // namespace faultline
