#include "live/detector/runtime/worker.h"

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

namespace faultline::detector {

struct Worker::Queue {
  static constexpr std::size_t kMostChores = 100000;

  void work() {
    std::unique_lock lock(mutex);
    for (;;) {
      changed.wait(lock, [&] { return closed || !chores.empty(); });
      if (closed) return;
      std::function<void()> chore = std::move(chores.front());
      lock.unlock();
      chore();
      chore = nullptr;
      lock.lock();
      chores.pop_front();
      changed.notify_all();
    }
  }

  std::mutex mutex;
  std::condition_variable changed;
  std::deque<std::function<void()>> chores;  // the first may be under way
  bool closed = false;
};

Worker::Worker() : queue_(std::make_shared<Queue>()) {
  std::thread([queue = queue_] { queue->work(); }).detach();
}

Worker::~Worker() {
  const std::lock_guard lock(queue_->mutex);
  queue_->closed = true;
  queue_->changed.notify_all();
}

void Worker::post(std::function<void()> chore) {
  {
    const std::lock_guard lock(queue_->mutex);
    if (queue_->chores.size() < Queue::kMostChores) queue_->chores.push_back(std::move(chore));
  }
  queue_->changed.notify_all();
}

void Worker::drain(Duration limit) {
  std::unique_lock lock(queue_->mutex);
  queue_->changed.wait_for(lock, std::chrono::microseconds(limit), [&] { return queue_->chores.empty(); });
}

}  // namespace faultline::detector
