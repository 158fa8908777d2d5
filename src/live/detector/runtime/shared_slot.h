// The monitor's and the wrapper's side of a Slot. A rank can write anything there, so nothing is taken on trust.
#pragma once

#include <memory>
#include <span>
#include <string>

#include "base/files.h"
#include "live/detector/protocol/rank_state.h"
#include "live/detector/runtime/slot.h"

namespace faultline::detector {

class SharedSlot {
 public:
  // In a file that has no name, and so goes with its last user.
  [[nodiscard]] static Result<SharedSlot> create(int rank, int size);
  [[nodiscard]] static Result<SharedSlot> map(Descriptor file);

  [[nodiscard]] int fd() const { return file_.get(); }
  [[nodiscard]] Slot* operator->() const { return slot_.get(); }

  // The fields that come from the slot, but for `detail`.
  [[nodiscard]] RankState read(int rank, int size, Time now) const;
  // The text after the slot, innermost frame first.
  [[nodiscard]] std::string text() const;
  // The name of a pause that has outlasted its budget; else empty.
  [[nodiscard]] std::string overrun_pause(Time now) const;
  void clear_text() const;
  void publish_failed(std::span<const int> ranks, int size) const;

 private:
  struct Unmap {
    void operator()(Slot* slot) const;
  };
  SharedSlot(Descriptor file, Slot* slot) : file_(std::move(file)), slot_(slot) {}

  Descriptor file_;
  std::unique_ptr<Slot, Unmap> slot_;
};

[[nodiscard]] Descriptor nameless_file(const char* label);

}  // namespace faultline::detector
