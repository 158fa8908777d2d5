#include "live/detector/runtime/shared_slot.h"

#include <linux/futex.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <climits>
#include <cstring>

#include "base/strings.h"
#include "base/unicode.h"
#include "live/detector/protocol/alert.h"

namespace faultline::detector {
namespace {

constexpr std::uint64_t kCountMask = (std::uint64_t{1} << 55) - 1;  // what the wire format carries
constexpr std::size_t kLongestText = 256 * 1024;

std::string text_of(const SlotText& words) {
  std::array<char, sizeof(SlotText) + 1> bytes{};
  for (std::size_t i = 0; i < words.size(); ++i) {
    const std::uint64_t word = words[i];
    std::memcpy(&bytes[i * sizeof(word)], &word, sizeof(word));
  }
  return bytes.data();
}

Duration microseconds(std::int64_t nanoseconds) { return std::max<Duration>(nanoseconds / 1000, 0); }

}  // namespace

Descriptor nameless_file(const char* label) { return Descriptor(memfd_create(label, MFD_CLOEXEC)); }

void SharedSlot::Unmap::operator()(Slot* slot) const { munmap(slot, sizeof(Slot)); }

Result<SharedSlot> SharedSlot::create(int rank, int size) {
  Descriptor file = nameless_file("faultline-slot");
  if (!file.valid() || ftruncate(file.get(), sizeof(Slot)) != 0)
    return fail_with_errno("", "cannot make shared memory");
  Result<SharedSlot> slot = map(std::move(file));
  if (!slot) return slot;
  (*slot)->rank = rank;
  (*slot)->size = size;
  (*slot)->magic = kSlotMagic;
  return slot;
}

Result<SharedSlot> SharedSlot::map(Descriptor file) {
  struct stat status{};
  if (fstat(file.get(), &status) != 0 || std::cmp_less(status.st_size, sizeof(Slot)))
    return fail({.what = "this is no slot"});
  void* memory = mmap(nullptr, sizeof(Slot), PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0);
  if (memory == MAP_FAILED) return fail_with_errno("", "cannot map shared memory");
  return SharedSlot(std::move(file), static_cast<Slot*>(memory));
}

RankState SharedSlot::read(int rank, int size, Time now) const {
  const Slot& slot = *slot_;
  RankState state{.rank = rank,
                  .instrumented = slot.pid != 0,
                  .tolerant = slot.tolerant,
                  .paused = microseconds(slot.paused_until) > now,
                  .ended = slot.finished,
                  .failing = slot.failing,
                  .mark = slot.mark & kCountMask,
                  .steps = slot.steps & kCountMask,
                  .role = slot.role,
                  .sending = slot.sending};
  if (const std::int32_t awaited = slot.awaited; awaited != kSlotAwaitsNobody) {
    state.peer = awaited >= kSlotAwaitsRankZero && awaited - kSlotAwaitsRankZero < size ? awaited - kSlotAwaitsRankZero
                                                                                        : kAnyPeer;
  }
  for (const Slot::Group& group : std::span(slot.groups).first(std::clamp<int>(slot.groups_used, 0, kSlotGroups))) {
    const int members = group.size;
    if (members <= 0) continue;
    // In this order a collective that completes meanwhile cannot make `finished` the larger.
    const std::uint64_t finished = group.finished & kCountMask;
    state.groups.push_back({.id = group.id,
                            .size = members,
                            .first = std::clamp<int>(group.first, 0, size - 1),
                            .stride = std::clamp<int>(group.stride, 0, size),
                            .entered = group.entered & kCountMask,
                            .finished = finished,
                            .operation = text_of(group.operation)});
  }
  // The first step has no beginning.
  if (state.steps > kTimedSteps) {
    for (std::uint64_t step = state.steps - kTimedSteps; step < state.steps; ++step) {
      state.own_times.push_back(microseconds(slot.times[step % kSlotSteps].own));
      state.step_time += microseconds(slot.times[step % kSlotSteps].total) / Duration{kTimedSteps};
    }
  }
  return state;
}

std::string SharedSlot::text() const {
  struct stat status{};
  if (fstat(fd(), &status) != 0 || std::cmp_less_equal(status.st_size, sizeof(Slot))) return {};
  std::string bytes(std::min<std::size_t>(status.st_size - sizeof(Slot), kLongestText), '\0');
  bytes.resize(std::max<ssize_t>(pread(fd(), bytes.data(), bytes.size(), sizeof(Slot)), 0));
  // Python's faulthandler lists every thread under this heading, and the main one last.
  constexpr std::string_view kHeading = "(most recent call first):";
  if (const std::size_t last = bytes.rfind(kHeading); last != std::string::npos) bytes.erase(0, last + kHeading.size());
  std::vector<std::string> lines;
  for (const std::string_view line : split(bytes, '\n')) {
    if (!trim(line).empty()) lines.emplace_back(trim(line));
  }
  return shorten(join(lines, "\n"), kLongestDetail);
}

std::string SharedSlot::overrun_pause(Time now) const {
  const Time until = microseconds(slot_->paused_until);
  return until != 0 && until <= now ? text_of(slot_->pause) : "";
}

void SharedSlot::clear_text() const { [[maybe_unused]] const int ignored = ftruncate(fd(), sizeof(Slot)); }

void SharedSlot::publish_failed(std::span<const int> ranks, int size) const {
  std::vector<std::uint64_t> words((size + 63) / 64);
  for (const int rank : ranks) words[rank / 64] |= std::uint64_t{1} << (rank % 64);
  // An odd version was left by a monitor that died in here.
  const std::uint32_t version = slot_->failed_version;
  const auto same = [](std::uint64_t word, const std::atomic<std::uint64_t>& held) { return word == held; };
  if (version % 2 == 0 && std::equal(words.begin(), words.end(), slot_->failed.begin(), same)) return;
  slot_->failed_version = version | 1;
  for (std::size_t i = 0; i < words.size(); ++i) slot_->failed[i] = words[i];
  slot_->failed_version = (version | 1) + 1;
  syscall(SYS_futex, &slot_->failed_version, FUTEX_WAKE, INT_MAX, nullptr, nullptr, 0);
}

}  // namespace faultline::detector
