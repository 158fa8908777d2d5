// Holds back the signals that would end the program, so that it can first remove its files and end its children.
#pragma once

#include <csignal>

#include "base/files.h"

namespace faultline::collect {

// Make it before any thread that could get the signals instead.
class Interrupts {
 public:
  Interrupts();
  Interrupts(const Interrupts&) = delete;
  Interrupts& operator=(const Interrupts&) = delete;
  // A signal that came meanwhile now takes its course.
  ~Interrupts();

  // Readable once one has come.
  [[nodiscard]] int descriptor() const { return descriptor_.get(); }
  // Lets it take its course on the calling thread.
  void give_way() const;

 private:
  sigset_t held_{};
  sigset_t earlier_{};
  Descriptor descriptor_;
};

}  // namespace faultline::collect
