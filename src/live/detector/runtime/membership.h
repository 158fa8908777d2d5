// How a monitor gets its team: from the rendezvous, or from what its predecessor left with the wrappers.
#pragma once

#include <memory>
#include <optional>

#include "live/detector/protocol/message.h"
#include "live/detector/runtime/run_options.h"

namespace faultline::detector {

struct Admission {
  Team team;
  Position self;
  std::uint32_t start;
  net::Key key;
  News earlier;  // of hosts that had left before the roster was complete
};

class Membership {
 public:
  // `memory` is a file that outlives the monitor; it is empty the first time. Both arguments must outlive this object.
  [[nodiscard]] static Result<Membership> begin(const RunOptions& options, int memory);

  [[nodiscard]] int socket() const { return socket_.get(); }
  // Readable when advance() has work; -1 if there is no rendezvous.
  [[nodiscard]] int fd() const { return rendezvous_ ? rendezvous_->fd() : -1; }
  [[nodiscard]] bool is_restart() const { return start_ > 0; }
  [[nodiscard]] bool is_pending() const { return rendezvous_ || remembered_; }

  void add_rank(int rank);
  // Gives the admission, or an error, once.
  [[nodiscard]] Result<std::optional<Admission>> advance();
  // We go before the roster is complete. The seed will pass on `last_words`, if we have reached it.
  void depart(const News& last_words);

 private:
  Membership(const RunOptions& options, int memory) : options_(&options), memory_(memory) {}
  [[nodiscard]] Result<std::optional<Admission>> admit(const net::Roster& roster) const;

  const RunOptions* options_;
  int memory_;
  Descriptor socket_;
  std::uint32_t start_ = 0;
  std::optional<int> first_rank_;
  std::unique_ptr<net::Rendezvous> rendezvous_;
  std::optional<net::Roster> remembered_;
};

}  // namespace faultline::detector
