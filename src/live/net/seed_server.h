// The seed's side of the rendezvous.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "live/net/channel.h"
#include "live/net/roster.h"

namespace faultline::net {

inline constexpr std::uint64_t kRendezvousVersion = 1;
enum class Answer { kRoster, kRefusal };

class SeedServer {
 public:
  SeedServer(Descriptor listener, const Key& key, int size, Time deadline);

  // The seed's own entry; a later call replaces it.
  void enrol_self(const Attendee& self);
  void advance(Time now);

  // The roster, once everybody who came has it or has had time to take it.
  [[nodiscard]] std::optional<Roster> finished(Time now) const;
  [[nodiscard]] int fd() const { return poller_.get(); }

 private:
  struct Guest {
    Channel channel;
    std::optional<std::size_t> entry;
    bool answered = false;
  };
  struct Entry {
    Attendee attendee;  // without ranks if it was replaced
    bool connected = true;
  };

  void admit();
  void attend(int fd);
  [[nodiscard]] Result<void> enrol(Guest& guest, std::string_view message);
  [[nodiscard]] Result<void> claim(std::size_t entry, Attendee attendee);
  void release(std::size_t entry);
  void close_roster(Time now);

  Descriptor listener_;
  Descriptor poller_;
  Key key_;
  int size_;
  Time deadline_;
  std::map<int, Guest> guests_;
  std::vector<Entry> entries_{1};  // the first is the seed's own
  std::map<int, std::size_t> entry_of_rank_;
  std::optional<Roster> roster_;
  std::string answer_;
  std::string answer_digest_;
  std::vector<int> to_answer_;
  std::size_t answers_under_way_ = 0;
  Time last_answer_ = 0;
};

// Makes `poller`, an epoll descriptor, readable at each change of `fd`.
void watch_edges(const Descriptor& poller, int fd);

}  // namespace faultline::net
