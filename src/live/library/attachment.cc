#include "live/library/attachment.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include "faultline/faultline.h"

namespace faultline::library {

std::atomic<Slot*> attached_slot;

namespace {

constexpr std::size_t kLongestText = 4096;
constexpr int kWaitsForMonitor = 100;
constexpr useconds_t kWaitForMonitor = 5000;

pthread_mutex_t attaching = PTHREAD_MUTEX_INITIALIZER;
int slot_file = -1;  // opened for appending, which is where text goes

Slot* map_slot(int file) {
  struct stat status{};
  if (fstat(file, &status) != 0 || status.st_size < static_cast<off_t>(sizeof(Slot))) return nullptr;
  void* memory = mmap(nullptr, sizeof(Slot), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (memory == MAP_FAILED) return nullptr;
  if (static_cast<Slot*>(memory)->magic == detector::kSlotMagic) return static_cast<Slot*>(memory);
  munmap(memory, sizeof(Slot));
  return nullptr;
}

// A rank's helpers inherit its environment, and a script may run one program after another.
bool claim(Slot& shared) {
  std::int32_t owner = shared.pid;
  const bool is_taken = owner != 0 && owner != getpid() && (kill(owner, 0) == 0 || errno != ESRCH);
  if (is_taken || !shared.pid.compare_exchange_strong(owner, getpid())) return false;
  shared.tolerant = shared.failing = shared.finished = false;
  shared.stack_thread = 0;
  shared.awaited = detector::kSlotAwaitsNobody;
  shared.steps = shared.role = 0;
  shared.paused_until = 0;
  for (Slot::Group& group : shared.groups) group.size = 0;
  Slot::Group& world = shared.groups[FAULTLINE_WORLD];
  world.entered = world.finished = 0;
  world.stride = 1;
  world.size = shared.size;
  shared.groups_used = 1;
  ++shared.mark;
  return true;
}

void attach() {
  const char* path = std::getenv(detector::kSlotVariable);
  const int file = path == nullptr ? -1 : open(path, O_RDWR | O_APPEND | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
  if (file < 0) return;
  Slot* shared = map_slot(file);
  if (shared == nullptr || !claim(*shared)) {
    if (shared != nullptr) munmap(shared, sizeof(Slot));
    close(file);
    return;
  }
  slot_file = file;
  pthread_atfork(nullptr, nullptr, [] { attached_slot = nullptr; });
  attached_slot = shared;
}

void set_text(const char* text) {
  if (ftruncate(slot_file, sizeof(Slot)) != 0 || text == nullptr) return;
  [[maybe_unused]] const ssize_t written = write(slot_file, text, strnlen(text, kLongestText));
}

}  // namespace
}  // namespace faultline::library

using namespace faultline::library;

int faultline_attach(void) {
  pthread_mutex_lock(&attaching);
  if (slot() == nullptr) attach();
  pthread_mutex_unlock(&attaching);
  return slot() == nullptr ? FAULTLINE_NOT_WATCHED : slot()->rank;
}

void faultline_set_stack(const char* stack) {
  if (slot() != nullptr && !slot()->failing) set_text(stack);
}

int faultline_stack_on_signal(void) {
  if (slot() == nullptr) return FAULTLINE_NOT_WATCHED;
  slot()->stack_thread = static_cast<std::int32_t>(syscall(SYS_gettid));
  return slot_file;
}

void faultline_fail(const char* why) {
  if (slot() == nullptr || slot()->failing) return;
  set_text(why);
  slot()->failing = true;
  for (int waits = 0; waits < kWaitsForMonitor && !slot()->failure_heard; ++waits) usleep(kWaitForMonitor);
}

void faultline_finish(void) {
  if (slot() != nullptr) slot()->finished = true;
}
