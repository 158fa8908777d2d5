#include "read/bytes/name_numbers.h"

#include <gtest/gtest.h>

namespace faultline {
namespace {

TEST(NameNumbers, TheRankIsTheNumberThatIsCalledOne) {
  for (const char* name : {"rank3", "Rank-003.log", "nccl_trace_rank_3_gpu01.json", "trace_rank_3 (1)", "dump_rank_3",
                           "rank_3_2025-03-10", "rank_3_local_rank_1", "node_rank0_rank3"}) {
    EXPECT_EQ(number_named(name, "rank"), 3) << name;
  }
  for (const char* name : {"frank3", "node_rank_3", "tp_rank_3", "rank-2025-03-10.log", "rank_9999999"}) {
    EXPECT_EQ(number_named(name, "rank"), std::nullopt) << name;
  }
}

TEST(NameNumbers, CopiesDatesHostsAndJobsAreNoRanks) {
  for (const char* name : {"_dump_3", "trace3", "dump_3 (2).json", "dump_3（2）", "dump_3 copy 2", "dump_3.json.1",
                           "dump_3_20250310_120000", "dump_3-10.03.2025", "dump_3_1741600000", "cn07_dump_3",
                           "rank_20250310_3", "worker-1_dump_3", "10.0.0.7_dump_3", "job_4711_dump_3_gpu01"}) {
    EXPECT_EQ(unclaimed_numbers(name), std::vector{3}) << name;
  }
  EXPECT_EQ(unclaimed_numbers("dump_3_1"), (std::vector{3, 1}));
}

}  // namespace
}  // namespace faultline
