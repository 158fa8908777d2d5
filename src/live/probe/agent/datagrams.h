// The UDP side of a port: it answers the job's datagrams, and sends echoes and streams of its own.
//
// Datagrams always go from a label to the other side's one fixed port, replies too, because those are the tuples that
// were traced. So the thread that answers also receives the replies, and hands them to whoever is sending.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "live/net/secret.h"
#include "live/net/socket.h"
#include "live/probe/agent/orders.h"

namespace faultline::probe {

inline constexpr std::size_t kDatagramBytes = 64;

struct Datagram {
  enum class Kind : std::uint8_t { kRequest, kSilentRequest, kReply };
  Kind kind = Kind::kRequest;
  std::uint16_t reply_port = 0;  // 0: to wherever it came from
  std::uint16_t reply_label = 0;
  std::uint64_t flow = 0;
  std::uint64_t sequence = 0;
  std::int64_t sent_ns = 0;     // on the sender's clock; a reply repeats it
  std::int64_t arrived_ns = 0;  // of a reply: when the request reached the other kernel, on that clock
  std::uint32_t held_ns = 0;    // of a reply: from then until it left
  std::uint32_t count = 0;      // of a reply: requests of this flow so far
};

[[nodiscard]] std::string seal(const Datagram& datagram, const net::Key& key);
// Whatever follows the first kDatagramBytes is filling.
[[nodiscard]] std::optional<Datagram> open_datagram(std::string_view bytes, const net::Key& key);

class DatagramPort {
 public:
  DatagramPort(net::Binding binding, Descriptor socket, const net::Key& key);

  [[nodiscard]] int fd() const { return socket_.get(); }
  // Handles what has arrived. From one thread.
  void serve();

  // From one other thread.
  [[nodiscard]] Reading echo(const Task& task);
  [[nodiscard]] Reading stream(const Task& task);

 private:
  struct Reply {
    Datagram datagram;
    std::int64_t arrived_ns = 0;
    bool read_late = false;
  };
  class Sender;

  void answer(Datagram request, const net::Address& from, std::int64_t arrived_ns);

  net::Binding binding_;
  Descriptor socket_;
  net::Key key_;
  std::map<std::uint16_t, Descriptor> reply_sockets_;
  std::map<std::uint64_t, std::uint32_t> counts_;

  std::mutex mutex_;
  std::condition_variable replied_;
  std::uint64_t own_flow_ = 0;
  std::vector<Reply> replies_;
};

}  // namespace faultline::probe
