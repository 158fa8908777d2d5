// A temporary folder that only this user can enter. It goes with this object, or with a signal that ends the program.
#pragma once

#include <string>
#include <thread>

#include "live/collect/interrupts.h"

namespace faultline::collect {

class PrivateFolder {
 public:
  // In $TMPDIR, or else the first usual place that is not full: a full disk may be why the job failed.
  PrivateFolder();
  PrivateFolder(const PrivateFolder&) = delete;
  PrivateFolder& operator=(const PrivateFolder&) = delete;
  ~PrivateFolder();

  // Empty if none could be made.
  [[nodiscard]] const std::string& path() const { return path_; }

 private:
  void remove() const;

  Interrupts interrupts_;
  Descriptor done_;
  std::string path_;
  std::thread watcher_;
};

}  // namespace faultline::collect
