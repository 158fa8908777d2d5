#include "live/collect/private_folder.h"

#include <poll.h>
#include <sys/eventfd.h>
#include <sys/statvfs.h>

#include <array>
#include <cstdlib>
#include <filesystem>

#include "live/collect/find/places.h"
#include "live/net/launch.h"

namespace faultline::collect {

PrivateFolder::PrivateFolder() : done_(::eventfd(0, EFD_CLOEXEC)) {
  constexpr std::uint64_t kLeastRoom = std::uint64_t{16} << 20U;
  const std::array<std::string, 4> parents = {net::process_environment("TMPDIR").value_or("/tmp"), "/tmp", "/var/tmp",
                                              "/dev/shm"};
  for (const std::string& parent : parents) {
    struct statvfs disk{};
    if (::statvfs(parent.c_str(), &disk) != 0 || disk.f_bavail * disk.f_frsize < kLeastRoom) continue;
    std::string name = absolute_path(parent) + "/faultline-XXXXXX";
    if (::mkdtemp(name.data()) == nullptr) continue;
    path_ = name;
    break;
  }
  // The work may be stuck in a file system that no longer answers, so another thread waits for the signal.
  watcher_ = std::thread([this] {
    std::array<pollfd, 2> waits = {{{interrupts_.descriptor(), POLLIN, 0}, {done_.get(), POLLIN, 0}}};
    while (done_.valid() && ::poll(waits.data(), waits.size(), -1) <= 0) {
    }
    if (waits[0].revents == 0) return;
    remove();
    interrupts_.give_way();
  });
}

PrivateFolder::~PrivateFolder() {
  ::eventfd_write(done_.get(), 1);
  watcher_.join();
  remove();
}

void PrivateFolder::remove() const {
  if (path_.empty()) return;
  // Under another name, so that work which goes on cannot add to it.
  const std::string doomed = path_ + ".gone";
  std::error_code error;
  std::filesystem::rename(path_, doomed, error);
  std::filesystem::remove_all(error ? path_ : doomed, error);
}

}  // namespace faultline::collect
