#include "read/lines/prefix_hosts.h"

#include "base/strings.h"

namespace faultline {
namespace {

constexpr std::size_t kMostSeries = 1000;

bool is_label(std::string_view host, std::string_view text) { return consume(text, host) && text.starts_with(": "); }

std::string_view letters_of(std::string_view host) { return host.substr(0, host.find_first_of("0123456789")); }

}  // namespace

// A label wraps whole lines of others, and has siblings that differ in a number; a device's has an underscore.
void PrefixHosts::note(const LogLine& line) {
  const std::string& host = line.who.host;
  auto known = by_letters_.find(letters_of(host));
  if (known == by_letters_.end() && by_letters_.size() < kMostSeries)
    known = by_letters_.emplace(letters_of(host), Series{host}).first;
  if (known == by_letters_.end()) return;
  known->second.are_hosts |= !is_label(host, line.text) || line.time || line.who.rank || line.who.local_rank ||
                             line.who.pid || line.header == Header::kKernel || line.body.starts_with("  ") ||
                             line.body.starts_with("Traceback") || line.body.starts_with("rank ") ||
                             is_digit(host[0]) || (host != known->second.first && !contains(host, "_"));
}

bool PrefixHosts::is_doubtful(std::string_view host, std::string_view text) const {
  if (before(host, ".") == "localhost") return true;
  const auto known = by_letters_.find(letters_of(host));
  return known != by_letters_.end() && !known->second.are_hosts && is_label(host, text);
}

}  // namespace faultline
