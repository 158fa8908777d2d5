// Between a host's wrappers and their monitor. The socket has an abstract name, which serves as the lock that
// elects the monitor, and leaves nothing behind. Each side accepts its own user only.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/files.h"
#include "live/net/launch.h"

namespace faultline::detector {

struct Note {
  enum class Kind : std::uint8_t {
    kHello,  // with the slot and the rank's standard error
    kToldToStop,
    kExit,
    kMemory,  // from the monitor: a file to hand to its successor
    kEndJob,  // from the monitor
  };
  Kind kind = Kind::kHello;
  bool clean = false;
  bool outlives_wrapper = false;  // the rank is not the wrapper's child
  std::uint8_t unused = 0;
  std::int32_t rank = 0;
  std::int32_t pid = 0;
  std::int32_t status = 0;
  std::int32_t signal = 0;
};

// The same for all ranks of one attempt on one node.
[[nodiscard]] std::string local_name(const net::Launch& launch);

// These give a descriptor that is not valid if the name is taken, nobody listens, or nobody waits.
[[nodiscard]] Descriptor listen_local(const std::string& name);
[[nodiscard]] Descriptor connect_local(const std::string& name);
[[nodiscard]] Descriptor accept_local(int listener);

// Never waits.
bool send_note(int socket, const Note& note, std::span<const int> files = {});

struct Delivery {
  bool closed = false;
  std::optional<Note> note;
  std::vector<Descriptor> files;
};
[[nodiscard]] Delivery receive_note(int socket);

}  // namespace faultline::detector
