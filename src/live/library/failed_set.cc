// Reads the set of failed ranks that the monitor keeps in the slot.
#include <linux/futex.h>
#include <pthread.h>
#include <sched.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <bit>
#include <csignal>
#include <cstdlib>
#include <utility>

#include "faultline/faultline.h"
#include "live/library/attachment.h"

namespace faultline::library {
namespace {

// The monitor may have died in the middle of a change.
constexpr int kTriesToRead = 1000;

// Held during a call, and recursive so that the callback may replace itself.
pthread_mutex_t subscription = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
faultline_callback subscriber = nullptr;
void* subscriber_context = nullptr;
int* delivered_ranks = nullptr;  // not null once the thread runs

int read_set(const Slot& shared, int* ranks, int capacity) {
  for (int tries = 0; tries < kTriesToRead; ++tries, sched_yield()) {
    const std::uint32_t version = shared.failed_version;
    int count = 0;
    for (int first = 0; first < shared.size; first += 64) {
      for (std::uint64_t word = shared.failed[first / 64]; word != 0; word &= word - 1, ++count) {
        if (count < capacity) ranks[count] = first + std::countr_zero(word);
      }
    }
    if (version % 2 == 0 && version == shared.failed_version) return count;
  }
  return FAULTLINE_EXHAUSTED;
}

void* deliver(void* argument) {
  Slot& shared = *static_cast<Slot*>(argument);
  for (std::uint32_t seen = 0;;) {
    syscall(SYS_futex, &shared.failed_version, FUTEX_WAIT, seen, nullptr, nullptr, 0);
    const std::uint32_t version = shared.failed_version;
    if (std::exchange(seen, version) == version || version % 2 != 0) continue;
    pthread_mutex_lock(&subscription);
    const int count = read_set(shared, delivered_ranks, shared.size);
    if (subscriber != nullptr && count >= 0) subscriber(delivered_ranks, count, subscriber_context);
    pthread_mutex_unlock(&subscription);
  }
}

// The thread takes none of the program's signals.
bool start_thread(Slot& shared) {
  delivered_ranks = static_cast<int*>(std::calloc(shared.size, sizeof(int)));
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  pthread_t thread{};
  const bool started = delivered_ranks != nullptr && pthread_create(&thread, nullptr, deliver, &shared) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  if (started) {
    pthread_detach(thread);
  } else {
    std::free(std::exchange(delivered_ranks, nullptr));
  }
  return started;
}

}  // namespace
}  // namespace faultline::library

using namespace faultline::library;

int faultline_failed_ranks(int* ranks, int capacity) {
  Slot* shared = slot();
  if (shared == nullptr) return FAULTLINE_NOT_WATCHED;
  if (ranks == nullptr && capacity > 0) return FAULTLINE_INVALID;
  shared->tolerant.store(true, std::memory_order_relaxed);
  return read_set(*shared, ranks, capacity);
}

int faultline_on_failure(faultline_callback callback, void* context) {
  Slot* shared = slot();
  if (shared == nullptr) return FAULTLINE_NOT_WATCHED;
  pthread_mutex_lock(&subscription);
  subscriber = callback;
  subscriber_context = context;
  const bool running = callback == nullptr || delivered_ranks != nullptr || start_thread(*shared);
  pthread_mutex_unlock(&subscription);
  if (callback != nullptr) shared->tolerant = true;
  return running ? 0 : FAULTLINE_EXHAUSTED;
}
