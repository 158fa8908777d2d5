#include "read/lines/in_order.h"

#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <numeric>
#include <thread>
#include <vector>

namespace faultline {
namespace {

TEST(InOrder, FinishesEveryPieceOnceAndInOrderThoughWorkOvertakes) {
  for (const int threads : {1, 2, 5}) {
    for (const int pieces : {0, 3, 400}) {
      std::vector<int> slots(2 * threads);
      int taken = 0;
      std::vector<int> finished;
      run_in_order({.slots = slots.size(),
                    .take = [&](std::size_t slot) { return (slots[slot] = taken++) < pieces; },
                    .work =
                        [&](std::size_t slot) {
                          if (slots[slot] % 37 == 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
                          slots[slot] += 1000;
                        },
                    .finish = [&](std::size_t slot) { finished.push_back(slots[slot]); }},
                   threads);
      std::vector<int> expected(pieces);
      std::iota(expected.begin(), expected.end(), 1000);
      EXPECT_EQ(finished, expected);
      EXPECT_EQ(taken, pieces + 1);
    }
  }
}

TEST(InOrder, WorksOnPiecesSideBySide) {
  constexpr int kHeldPiece = 50;
  std::vector<int> slots(4);
  int taken = 0;
  std::atomic<bool> next_was_worked_on = false;
  bool overlapped = false;
  const auto work = [&](std::size_t slot) {
    if (slots[slot] == kHeldPiece + 1) next_was_worked_on = true;
    for (int waits = 0; slots[slot] == kHeldPiece && !overlapped && waits < 20'000; ++waits) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      overlapped = next_was_worked_on;
    }
  };
  run_in_order({.slots = slots.size(),
                .take = [&](std::size_t slot) { return (slots[slot] = taken++) < 60; },
                .work = work,
                .finish = [](std::size_t /*slot*/) {}},
               2);
  EXPECT_TRUE(overlapped);
}

}  // namespace
}  // namespace faultline
