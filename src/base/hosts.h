// Names of hosts, and lists of them as Slurm, pdsh and ClusterShell write them: "gpu[01-04,9],rack[1-2]-n[1-8]".
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"

namespace faultline {

// Safe as a file's name, and as a word of a command line.
[[nodiscard]] bool is_host_name(std::string_view name);

// Tells an IPv4 or IPv6 address from a name, which may start with a digit too. It does not check the address.
[[nodiscard]] bool is_address(std::string_view host);

// "GPU7" for "GPU7.cluster.local". An address stays whole.
[[nodiscard]] std::string_view short_host(std::string_view host);
// Equal for the spellings of one machine's name, which differ in case and in whether they carry the domain.
[[nodiscard]] std::string host_key(std::string_view host);

// In the list's order, each once. Commas and blanks separate. The error has no `where`.
[[nodiscard]] Result<std::vector<std::string>> expand_hosts(std::string_view list);

}  // namespace faultline
