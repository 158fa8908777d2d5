#include "read/lines/in_order.h"

#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

namespace faultline {
namespace {

constexpr int kPiecesAlone = 8;

// Taking a piece is over sooner than a sleeping thread is woken.
std::unique_lock<std::mutex> lock_eagerly(std::mutex& mutex) {
  constexpr int kTries = 100;
  for (int i = 0; i < kTries; ++i) {
    if (mutex.try_lock()) return {mutex, std::adopt_lock};
    std::this_thread::yield();
  }
  return std::unique_lock(mutex);
}

class Conveyor {
 public:
  explicit Conveyor(const Stages& stages) : stages_(stages), ready_(stages.slots) {}

  // False at the end of the stream.
  bool handle_piece() {
    std::size_t slot = 0;
    if (!take(slot)) return false;
    stages_.work(slot);
    hand_in(slot);
    return true;
  }

 private:
  bool take(std::size_t& slot) {
    const std::unique_lock taking = lock_eagerly(taking_);
    if (ended_) return false;
    {
      std::unique_lock lock(finishing_);
      slot_freed_.wait(lock, [&] { return taken_ - finished_ < stages_.slots; });
    }
    slot = taken_++ % stages_.slots;
    ended_ = !stages_.take(slot);
    return !ended_;
  }

  // Nobody waits for their turn: whoever is finishing pieces finishes this one too.
  void hand_in(std::size_t slot) {
    std::unique_lock lock(finishing_);
    ready_[slot] = true;
    if (slot != finished_ % stages_.slots) return;
    for (; ready_[slot]; slot = finished_ % stages_.slots) {
      lock.unlock();
      stages_.finish(slot);
      lock.lock();
      ready_[slot] = false;
      ++finished_;
      slot_freed_.notify_one();
    }
  }

  const Stages& stages_;

  std::mutex taking_;
  std::size_t taken_ = 0;
  bool ended_ = false;

  std::mutex finishing_;
  std::condition_variable slot_freed_;
  std::vector<bool> ready_;
  std::size_t finished_ = 0;
};

}  // namespace

void run_in_order(const Stages& stages, int threads) {
  Conveyor conveyor(stages);
  for (int i = 0; i < kPiecesAlone; ++i) {
    if (!conveyor.handle_piece()) return;
  }
  const auto run = [&conveyor] {
    while (conveyor.handle_piece()) {
    }
  };
  std::vector<std::jthread> helpers;
  for (int i = 1; i < threads; ++i) helpers.emplace_back(run);
  run();
}

}  // namespace faultline
