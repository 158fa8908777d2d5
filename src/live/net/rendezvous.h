// How a job's processes find each other: each enrols with the seed, which is whoever speaks for rank 0, and gets the
// roster once every rank has come or the seed's patience has run out.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/time.h"
#include "live/net/channel.h"
#include "live/net/launch.h"
#include "live/net/roster.h"

namespace faultline::net {

inline constexpr Duration kDefaultPatience = 120 * kSecond;

// Enrols `launch.rank` and waits for the roster. Fails if the seed cannot be reached within `patience`, or refuses.
[[nodiscard]] Result<Roster> meet(const Launch& launch, std::string payload, Duration patience = kDefaultPatience);

class SeedServer;

// The same without blocking, for a process that learns over time which ranks it speaks for.
class Rendezvous {
 public:
  Rendezvous(Launch launch, std::string payload, Duration patience);
  ~Rendezvous();

  void add_rank(int rank);
  void set_payload(std::string payload);

  // Call when fd() is readable, and every kPollPeriod. Gives the roster once, after which the object has no use.
  [[nodiscard]] Result<std::optional<Roster>> advance();
  [[nodiscard]] int fd() const { return poller_.get(); }
  static constexpr Duration kPollPeriod = 20 * kMillisecond;

 private:
  [[nodiscard]] Result<void> serve(Time now);
  [[nodiscard]] Result<void> dial(Time now);
  [[nodiscard]] Result<std::vector<Address>> seed_addresses() const;
  [[nodiscard]] Result<std::optional<Roster>> read_answer(std::string_view answer) const;
  [[nodiscard]] std::string enrolment() const;
  void enrol_again();
  void retry_later(Time now, Error why);

  Launch launch_;
  Attendee self_;
  Duration patience_;
  Time began_;
  Descriptor poller_;
  std::unique_ptr<SeedServer> server_;
  std::optional<Channel> channel_;
  Address seed_address_;
  Time dialled_ = 0;
  Time next_dial_ = 0;
  std::size_t dials_ = 0;
  Error last_failure_;
};

}  // namespace faultline::net
