#include "live/detector/protocol/detector.h"

#include "fuzz.h"
#include "live/detector/protocol/judge.h"
#include "live/net/roster.h"

// The input is a series of messages from holders of the secret, each after a pause. It is also tried as a survey's
// states, and as a roster.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace faultline;
  using namespace faultline::detector;
  constexpr int kHosts = 9;
  static const Team team = [] {
    std::vector<Host> hosts;
    for (int i = 0; i < kHosts; ++i) hosts.push_back({.name = std::to_string(i), .ranks = {2 * i, 2 * i + 1}});
    return Team(std::move(hosts), 2 * kHosts + 1, 0);
  }();
  const std::string_view bytes = fuzz::as_text(data, size);

  if (const auto roster = net::decode_roster(bytes)) fuzz::require(net::decode_roster(net::encode(*roster)) == roster);
  if (const auto states = decode_states(bytes, team)) {
    News news{.notices = judge_waits(team, View(team), *states, *states, 0)};
    for (const Notice& notice : judge_pace(team, *states, *states)) news.notices.push_back(notice);
    for (const Notice& notice : news.notices) fuzz::require(encoded_size(notice) <= kRoomInDatagram);
  }

  const Position self = size % 2;
  Time now = 0;
  Detector detector(team, {.self = self}, now);
  net::Reader in(bytes);
  for (std::uint64_t counter = 1; in.ok(); ++counter) {
    Output out;
    const std::uint64_t choice = in.number(127);
    const std::string_view message = in.text();
    detector.step(now, Received{message}, out);
    const std::string header =
        net::Writer().number(1).number(choice % kHosts).number(0).number(self).number(0).number(counter).take();
    detector.step(now, Received{header + std::string(message)}, out);
    for (const Time until = now + static_cast<Duration>(choice / kHosts) * kRetry; out.deadline <= until;) {
      now = out.deadline;
      detector.step(now, Timer{}, out);
    }
    for (const Datagram& datagram : out.datagrams)
      fuzz::require(datagram.to < kHosts && datagram.bytes.size() <= kLongestDatagram);
    fuzz::require(detector.view().is_live(self));
  }
  return 0;
}
