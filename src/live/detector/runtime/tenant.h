// One rank of this host, as the monitor holds it: its wrapper's link, its slot, and its processes.
#pragma once

#include <optional>

#include "live/detector/runtime/local_link.h"
#include "live/detector/runtime/reporter.h"
#include "live/detector/runtime/shared_slot.h"
#include "live/detector/runtime/vitals.h"

namespace faultline::detector {

class Tenant {
 public:
  Tenant(SharedFile link, const Note& hello, SharedSlot slot, SharedFile stream, int size);

  [[nodiscard]] RankState sample(Time now);
  void told_to_stop(Time now) { told_to_stop_ = now; }
  // With no note, the wrapper has vanished. Nothing, if the rank lives on without it.
  [[nodiscard]] std::optional<RankExit> exit(const std::optional<Note>& note, Time now);

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] const SharedFile& link() const { return link_; }
  [[nodiscard]] const SharedFile& stream() const { return stream_; }
  [[nodiscard]] const SharedSlot& slot() const { return slot_; }

 private:
  void find_program(Time now);
  [[nodiscard]] bool is_told_to_stop(Time now) const;
  [[nodiscard]] std::string stack(Time now, const Vitals& process);

  SharedFile link_;
  SharedFile stream_;
  SharedSlot slot_;
  int rank_;
  int size_;
  bool outlives_wrapper_;
  Time told_to_stop_ = kLongAgo;
  Vitals command_;
  std::optional<Vitals> program_;  // if the command is a script that starts it
  Time next_look_ = 0;
  std::uint64_t mark_ = 0;
  Time moved_ = 0;
  bool was_stopped_ = false;
  bool asked_for_stack_ = false;
};

}  // namespace faultline::detector
