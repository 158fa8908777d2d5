// Spreads records and notices over the repaired overlay, keeps the view, and says what each change means.
#pragma once

#include <map>
#include <vector>

#include "live/detector/protocol/jury.h"

namespace faultline::detector {

class Gossip {
 public:
  Gossip(Context& context, Jury& jury) : context_(context), jury_(jury) {}

  // Applies our own conclusions, and floods those that are new.
  void announce(const News& news) { absorb(context_.self, news); }
  void on_news(Position from, const News& news);
  // Sends all that we hold, for a host whose digest differs.
  void exchange(Position with, bool wants_reply);
  // We have slept so long that what waits in the socket may be out of date.
  void distrust_backlog();

  // Floods our own record again, with the notices about this host.
  void repeat_own();
  void flush();
  [[nodiscard]] Time deadline() const { return flush_at_; }

 private:
  void absorb(Position from, const News& news);
  [[nodiscard]] bool absorb(Position from, const Record& record, bool hearsay);
  [[nodiscard]] bool absorb(const Notice& notice);
  [[nodiscard]] bool refute(Position from, const Record& record);
  void tell_change(const Record& old, const Record& record);
  void flood(const News& news, Position except);

  Context& context_;
  Jury& jury_;
  Time distrust_until_ = kLongAgo;
  std::map<Position, std::vector<Time>> returns_;
  News departures_;
  Time flush_at_ = kNever;
};

// With so many hosts gone the job is ending, and their farewells may overflow a socket.
[[nodiscard]] bool is_winding_down(const Context& context);

[[nodiscard]] Alert alert_about_host(const Context& context, State state, Position host);

}  // namespace faultline::detector
