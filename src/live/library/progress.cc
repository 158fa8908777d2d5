// The calls on a rank's fast path: a few stores to shared memory, and at most one look at the clock.
#include <algorithm>
#include <cstring>

#include "faultline/faultline.h"
#include "live/library/attachment.h"
#include "live/net/wire.h"

namespace faultline::library {
namespace {

using detector::kSlotGroups;
constexpr auto kRelaxed = std::memory_order_relaxed;
constexpr double kLongestSeconds = 1e9;

// Waits may overlap; the time in which any is open does not count as the rank's own.
std::atomic<int> open_waits;
std::atomic<std::int64_t> wait_began;
std::atomic<std::int64_t> waited;
std::atomic<std::int64_t> step_began;

void begin_wait() {
  if (open_waits.fetch_add(1, kRelaxed) == 0) wait_began.store(nanoseconds_now(), kRelaxed);
}

void end_wait() {
  if (open_waits.fetch_sub(1, kRelaxed) == 1) waited.fetch_add(nanoseconds_now() - wait_began.load(kRelaxed), kRelaxed);
}

// Two threads may lose a count between them, but the mark moves all the same.
void move_on(Slot& shared) { shared.mark.store(shared.mark.load(kRelaxed) + 1, std::memory_order_release); }

void store(detector::SlotText& words, const char* text) {
  std::uint64_t copy[std::tuple_size_v<detector::SlotText>] = {};
  if (text != nullptr) std::memcpy(copy, text, strnlen(text, sizeof(copy)));
  for (std::size_t i = 0; i < words.size(); ++i) words[i].store(copy[i], kRelaxed);
}

std::int64_t nanoseconds(double seconds) {
  return seconds > 0 ? static_cast<std::int64_t>(std::min(seconds, kLongestSeconds) * 1e9) : 0;
}

Slot::Group* group_at(int group) {
  Slot* shared = slot();
  if (shared == nullptr || group < 0 || group >= kSlotGroups) return nullptr;
  return shared->groups[group].size.load(kRelaxed) > 0 ? &shared->groups[group] : nullptr;
}

int stride_of(const int* ranks, int count) {
  const int stride = count > 1 ? ranks[1] - ranks[0] : 1;
  for (int i = 1; i < count; ++i) {
    if (ranks[i] - ranks[i - 1] != stride) return 0;
  }
  return std::max(stride, 0);
}

}  // namespace
}  // namespace faultline::library

using namespace faultline;
using namespace faultline::library;

void faultline_progress(void) {
  Slot* shared = slot();
  if (shared == nullptr) return;
  const std::int64_t now = nanoseconds_now();
  const std::int64_t total = now - step_began.load(kRelaxed);
  const std::uint64_t step = shared->steps.load(kRelaxed);
  Slot::Step& times = shared->times[step % detector::kSlotSteps];
  times.total.store(total, kRelaxed);
  times.own.store(total - waited.load(kRelaxed), kRelaxed);
  waited.store(0, kRelaxed);
  step_began.store(now, kRelaxed);
  shared->steps.store(step + 1, std::memory_order_release);
  move_on(*shared);
}

void faultline_set_role(const char* role) {
  if (slot() != nullptr && role != nullptr) slot()->role = net::stable_hash(role);
}

void faultline_pause(const char* name, double seconds) {
  Slot* shared = slot();
  if (shared == nullptr) return;
  store(shared->pause, name);
  if (shared->paused_until.exchange(nanoseconds_now() + nanoseconds(seconds)) == 0) begin_wait();
  move_on(*shared);
}

void faultline_resume(void) {
  Slot* shared = slot();
  if (shared == nullptr || shared->paused_until == 0) return;
  move_on(*shared);
  if (shared->paused_until.exchange(0) != 0) end_wait();
}

int faultline_group(const char* name, const int* ranks, int count) {
  Slot* shared = slot();
  if (shared == nullptr) return FAULTLINE_NOT_WATCHED;
  if (name == nullptr || ranks == nullptr || count < 1) return FAULTLINE_INVALID;
  std::uint64_t id = net::stable_hash(name);
  for (int i = 0; i < count; ++i) {
    if (ranks[i] < 0 || ranks[i] >= shared->size) return FAULTLINE_INVALID;
    id = net::mix(id ^ ranks[i]);
  }
  for (int index = FAULTLINE_WORLD + 1; index < kSlotGroups; ++index) {
    Slot::Group& group = shared->groups[index];
    if (std::int32_t free = 0; !group.size.compare_exchange_strong(free, -1)) continue;
    group.id = id;
    group.first = ranks[0];
    group.stride = stride_of(ranks, count);
    group.entered = group.finished = 0;
    store(group.operation, nullptr);
    group.size = count;
    for (std::int32_t used = shared->groups_used;
         used <= index && !shared->groups_used.compare_exchange_weak(used, index + 1);) {
    }
    return index;
  }
  return FAULTLINE_EXHAUSTED;
}

void faultline_free_group(int group) {
  if (Slot::Group* found = group_at(group); found != nullptr && group != FAULTLINE_WORLD) found->size = 0;
}

void faultline_enter(int group, const char* operation) {
  if (group < 0) faultline_enter_peer(FAULTLINE_ANYBODY, 0);
  Slot::Group* found = group_at(group);
  if (found == nullptr) return;
  store(found->operation, operation);
  found->entered.fetch_add(1, std::memory_order_release);
  begin_wait();
  move_on(*slot());
}

void faultline_leave(int group) {
  if (group < 0) faultline_leave_peer();
  Slot::Group* found = group_at(group);
  if (found == nullptr || found->finished.load(kRelaxed) >= found->entered.load(kRelaxed)) return;
  found->finished.fetch_add(1, std::memory_order_release);
  end_wait();
  move_on(*slot());
}

void faultline_set_counts(int group, uint64_t entered, uint64_t finished) {
  Slot::Group* found = group_at(group);
  if (found == nullptr || (found->entered == entered && found->finished == finished)) return;
  found->entered = entered;
  found->finished = finished;
  move_on(*slot());
}

void faultline_add_wait(double seconds) { waited.fetch_add(nanoseconds(seconds), kRelaxed); }

void faultline_enter_peer(int rank, int is_sending) {
  Slot* shared = slot();
  if (shared == nullptr) return;
  const std::int32_t awaited =
      rank >= 0 && rank < shared->size ? detector::kSlotAwaitsRankZero + rank : detector::kSlotAwaitsAnybody;
  if (shared->awaited.load(kRelaxed) == awaited) return;
  shared->sending.store(is_sending != 0, kRelaxed);
  if (shared->awaited.exchange(awaited) == detector::kSlotAwaitsNobody) begin_wait();
  move_on(*shared);
}

void faultline_leave_peer(void) {
  Slot* shared = slot();
  if (shared == nullptr || shared->awaited.load(kRelaxed) == detector::kSlotAwaitsNobody) return;
  if (shared->awaited.exchange(detector::kSlotAwaitsNobody) != detector::kSlotAwaitsNobody) end_wait();
  move_on(*shared);
}
