// Authenticated messages over TCP. Each tag covers both sides' nonces and a count, so no message can be replayed,
// reordered or reflected. One Channel serves one thread.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "base/time.h"
#include "live/net/secret.h"

namespace faultline::net {

class Channel {
 public:
  // `socket` is from connect_tcp() or accept_tcp(). A message of more than `longest` bytes ends the channel.
  Channel(Descriptor socket, const Key& key, std::size_t longest);

  // Only queues; the other calls do the sending.
  void send(std::string_view message) { send(message, digest_of(message)); }
  // For a long message that goes to many, and so is hashed once.
  void send(std::string_view message, std::string_view digest);
  [[nodiscard]] static std::string digest_of(std::string_view message);
  // Writes and reads what it can without waiting, and gives the next message if one is whole. Call it until it gives
  // none, and again when fd() is readable or, if wants_write(), writable. After an error the channel is useless.
  [[nodiscard]] Result<std::optional<std::string>> advance();

  // These wait, and fail once `limit` has passed.
  [[nodiscard]] Result<std::string> receive(Duration limit);
  [[nodiscard]] Result<void> flush(Duration limit);

  [[nodiscard]] int fd() const { return socket_.get(); }
  [[nodiscard]] bool wants_write() const { return !outgoing_.empty(); }
  // Whether the other side has spoken at all.
  [[nodiscard]] bool greeted() const { return !their_nonce_.empty(); }

 private:
  [[nodiscard]] Result<void> transfer();
  [[nodiscard]] Result<std::optional<std::string>> next_message();
  [[nodiscard]] bool wait(Time deadline, bool for_input) const;

  Descriptor socket_;
  Key key_;
  std::size_t longest_;
  std::string our_nonce_;
  std::string their_nonce_;
  std::vector<std::string> before_greeting_;
  std::string outgoing_;
  std::size_t written_ = 0;
  std::string incoming_;
  std::uint64_t sent_ = 0;
  std::uint64_t received_ = 0;
  std::optional<Error> ended_;
};

}  // namespace faultline::net
