// Who this process is in its job and where the job meets, from what torchrun, MPI or Slurm put in the environment.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "base/environment.h"
#include "base/error.h"
#include "live/net/secret.h"
#include "live/net/socket.h"

namespace faultline::net {

inline constexpr int kLargestJob = 1 << 20;  // ranks
inline constexpr std::size_t kLongestNodeName = 128;

// What the user said; each overrides the environment.
struct LaunchOptions {
  std::optional<std::string> node;
  std::optional<std::string> seed;  // "HOST", "HOST:PORT", "[IPV6]:PORT", or a path with a '/' in it
  std::optional<std::string> job;
  std::optional<std::string> secret_file;
};

// Where rank 0 listens.
struct Seed {
  std::string host;
  std::uint16_t port = 0;
  std::string file;  // instead of the two above: rank 0 takes any port and writes it here, in a shared folder
};

struct Launch {
  int rank = 0;
  int size = 1;
  std::string node;  // fit to be a folder's name
  std::string job;
  int attempt = 0;
  std::string purpose;
  Seed seed;
  std::string secret;  // the one that was given, else the user's own key
  // Where sockets may listen. With the user's key, or with a loopback --seed, on loopback only.
  Scope scope = Scope::kLoopback;

  // The same in every process of the job that has this purpose. Put Roster::session in `use` once it is known, so
  // that nothing from another attempt or run is accepted.
  [[nodiscard]] Key key(std::string_view use) const;
};

// A variable's value; nothing if it is unset or empty.
using Environment = std::function<std::optional<std::string>(const char* name)>;
using faultline::process_environment;

// `purpose` ("run", "probe") keeps commands of one job apart. With no launcher the job is this process alone.
[[nodiscard]] Result<Launch> read_launch(const LaunchOptions& options, std::string_view purpose,
                                         const Environment& environment = process_environment);

// `default_port` serves if `text` has none.
[[nodiscard]] Result<Seed> parse_seed(std::string_view text, std::uint16_t default_port);

[[nodiscard]] std::string host_name();

}  // namespace faultline::net
