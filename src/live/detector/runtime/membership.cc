#include "live/detector/runtime/membership.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

namespace faultline::detector {
namespace {

constexpr int kSocketBuffer = 4 << 20;  // the kernel grants what its own limit allows
constexpr std::uint16_t kDeparted = 0;
constexpr std::size_t kMostLastWords = 8;

std::string payload_of(std::uint16_t port, const News& news = {}) {
  std::string payload = net::Writer().number(port).take();
  encode(news, payload);
  return payload;
}

std::string read_all(int fd) {
  struct stat status{};
  fstat(fd, &status);
  std::string bytes(status.st_size, '\0');
  bytes.resize(std::max<ssize_t>(pread(fd, bytes.data(), bytes.size(), 0), 0));
  return bytes;
}

// The start count has a fixed width, so that a successor can overwrite it alone.
void remember(int fd, std::uint32_t start, std::string_view rest = {}) {
  const std::string bytes = net::Writer().fixed(start).take().append(rest);
  [[maybe_unused]] const ssize_t written = pwrite(fd, bytes.data(), bytes.size(), 0);
}

}  // namespace

Result<Membership> Membership::begin(const RunOptions& options, int memory) {
  Membership membership(options, memory);
  const std::string bytes = read_all(memory);
  net::Reader in(bytes);
  const auto start = static_cast<std::uint32_t>(in.fixed());
  const auto port = static_cast<std::uint16_t>(in.number());
  membership.remembered_ = net::decode_roster(in.rest());

  Result<Descriptor> socket = net::bind_udp(options.launch.scope, membership.remembered_ ? port : 0);
  if (!socket) return fail(socket.error());
  net::set_option(socket->get(), SOL_SOCKET, SO_RCVBUF, kSocketBuffer);
  membership.socket_ = std::move(*socket);
  if (membership.remembered_) {
    membership.start_ = start + 1;
    remember(memory, membership.start_);
  } else {
    const std::string payload = payload_of(net::local_address(membership.socket()).port);
    membership.rendezvous_ = std::make_unique<net::Rendezvous>(options.launch, payload, options.patience);
  }
  return membership;
}

void Membership::add_rank(int rank) {
  if (!first_rank_) first_rank_ = rank;
  if (rendezvous_) rendezvous_->add_rank(rank);
}

Result<std::optional<Admission>> Membership::admit(const net::Roster& roster) const {
  std::vector<Host> hosts;
  for (const net::Attendee& attendee : roster.attendees) {
    hosts.push_back(
        {attendee.node, attendee.ranks, attendee.address.with_port(net::Reader(attendee.payload).number())});
  }
  const net::Launch& launch = options_->launch;
  const bool has_us = std::ranges::any_of(hosts, [&](const Host& host) {
    return host.name == launch.node && std::ranges::binary_search(host.ranks, *first_rank_);
  });
  if (roster.size != launch.size || !has_us) return fail({.what = "the others have gone on without this node"});

  Team team(std::move(hosts), roster.size, roster.session);
  News earlier;
  for (const net::Attendee& attendee : roster.attendees) {
    net::Reader in(attendee.payload);
    if (in.number() != kDeparted) continue;
    const Position host = team.host_of(attendee.ranks.front());
    earlier.records.push_back({.host = host, .standing = Standing::kLeft});
    std::optional<Message> last_words = decode_message(in.rest(), team);
    if (!last_words || !std::holds_alternative<News>(*last_words)) continue;
    for (Notice& notice : std::get<News>(*last_words).notices) {
      notice.alert.host = host;
      earlier.notices.push_back(std::move(notice));
    }
  }
  const Position self = team.host_of(*first_rank_);
  return Admission{std::move(team), self, start_, launch.key(std::to_string(roster.session)), std::move(earlier)};
}

Result<std::optional<Admission>> Membership::advance() {
  if (!first_rank_ || !is_pending()) return std::nullopt;
  if (remembered_) return admit(*std::exchange(remembered_, std::nullopt));
  const Result<std::optional<net::Roster>> roster = rendezvous_->advance();
  if (roster && !*roster) return std::nullopt;
  rendezvous_.reset();
  if (!roster) return fail(roster.error());
  remember(memory_, start_, net::Writer().number(net::local_address(socket()).port).take() + net::encode(**roster));
  return admit(**roster);
}

void Membership::depart(const News& last_words) {
  if (!rendezvous_) return;
  News news = last_words;
  news.notices.resize(std::min(news.notices.size(), kMostLastWords));
  rendezvous_->set_payload(payload_of(kDeparted, news));
  (void)rendezvous_->advance();
  rendezvous_.reset();
}

}  // namespace faultline::detector
