#include "base/wait.h"

#include <algorithm>
#include <ctime>

namespace faultline {

Time steady_now() {
  timespec now{};
  ::clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * kSecond + now.tv_nsec / 1000;
}

void wait_for_any(std::span<pollfd> watched, Time deadline) {
  const Duration left = std::clamp<Duration>(deadline - steady_now(), 0, kMinute);
  ::poll(watched.data(), watched.size(), static_cast<int>((left + kMillisecond - 1) / kMillisecond));
}

int wait_for(int fd, int events, Time deadline) {
  pollfd watched{.fd = fd, .events = static_cast<short>(events)};
  while (watched.revents == 0 && steady_now() < deadline) wait_for_any({&watched, 1}, deadline);
  return watched.revents;
}

}  // namespace faultline
