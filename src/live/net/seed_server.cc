#include "live/net/seed_server.h"

#include <fmt/core.h>
#include <sys/epoll.h>

#include <algorithm>
#include <array>

namespace faultline::net {
namespace {

constexpr std::size_t kLongestEnrolment = kLongestPayload + 16384;
// Each answer under way holds a copy of the roster.
constexpr std::size_t kAnswersAtOnce = 256;
constexpr Duration kTimeToTakeAnswer = 5 * kSecond;

}  // namespace

void watch_edges(const Descriptor& poller, int fd) {
  epoll_event event{.events = EPOLLIN | EPOLLOUT | EPOLLET, .data = {.fd = fd}};
  epoll_ctl(poller.get(), EPOLL_CTL_ADD, fd, &event);
}

SeedServer::SeedServer(Descriptor listener, const Key& key, int size, Time deadline)
    : listener_(std::move(listener)),
      poller_(epoll_create1(EPOLL_CLOEXEC)),
      key_(key),
      size_(size),
      deadline_(deadline) {
  allow_many_sockets();
  watch_edges(poller_, listener_.get());
}

void SeedServer::enrol_self(const Attendee& self) {
  Attendee entry = self;
  entry.address = Address::loopback(0);
  // A rank that a guest has claimed stays the guest's.
  std::erase_if(entry.ranks, [&](int rank) { return entry_of_rank_.contains(rank) && entry_of_rank_.at(rank) != 0; });
  if (!roster_) (void)claim(0, std::move(entry));
}

void SeedServer::release(std::size_t entry) {
  for (const int rank : std::exchange(entries_[entry].attendee.ranks, {})) entry_of_rank_.erase(rank);
}

Result<void> SeedServer::claim(std::size_t entry, Attendee attendee) {
  for (const int rank : attendee.ranks) {
    const auto held = entry_of_rank_.find(rank);
    if (held == entry_of_rank_.end() || held->second == entry) continue;
    const Entry& holder = entries_[held->second];
    if (holder.connected) return fail({.what = fmt::format("rank {} is already on {}", rank, holder.attendee.node)});
    release(held->second);
  }
  release(entry);
  for (const int rank : attendee.ranks) entry_of_rank_[rank] = entry;
  entries_[entry].attendee = std::move(attendee);
  return {};
}

Result<void> SeedServer::enrol(Guest& guest, std::string_view message) {
  if (roster_ && guest.entry) return {};
  if (roster_) return fail({.what = "the others have gone on without this rank"});
  Reader in(message);
  if (in.number() != kRendezvousVersion) return fail({.what = "it runs another version of faultline"});
  if (const std::uint64_t size = in.number(); std::cmp_not_equal(size, size_)) {
    return fail({.what = fmt::format("its job has {} ranks, not {}", size_, size)});
  }
  Attendee attendee = decode_attendee(in, size_);
  if (!in.finished()) return fail({.what = "it cannot read the enrolment"});
  attendee.address = peer_address(guest.channel.fd()).with_port(0);
  const std::size_t entry = guest.entry.value_or(entries_.size());
  if (!guest.entry) entries_.emplace_back();
  guest.entry = entry;
  return claim(entry, std::move(attendee));
}

void SeedServer::admit() {
  for (Descriptor socket; (socket = accept_tcp(listener_.get())).valid();) {
    const int fd = socket.get();
    watch_edges(poller_, fd);
    guests_.emplace(fd, Guest{.channel = Channel(std::move(socket), key_, kLongestEnrolment)});
  }
}

// A guest closes the connection when it has its answer. One that closes earlier stays on the roster, since its
// absence is then for the others to find.
void SeedServer::attend(int fd) {
  const auto found = guests_.find(fd);
  if (found == guests_.end()) return;
  Guest& guest = found->second;
  for (;;) {
    const Result<std::optional<std::string>> message = guest.channel.advance();
    if (!message) break;
    if (!*message) return;
    if (const Result<void> enrolled = enrol(guest, **message); !enrolled) {
      guest.channel.send(Writer().number(static_cast<int>(Answer::kRefusal)).text(enrolled.error().what).bytes());
    }
  }
  if (guest.entry) entries_[*guest.entry].connected = false;
  if (guest.answered) --answers_under_way_;
  guests_.erase(found);
}

void SeedServer::close_roster(Time now) {
  roster_ = Roster{.session = random_number(), .size = size_};
  for (const auto& [rank, entry] : entry_of_rank_) {
    const Attendee& attendee = entries_[entry].attendee;
    if (attendee.ranks.front() == rank) roster_->attendees.push_back(attendee);
  }
  answer_ = Writer().number(static_cast<int>(Answer::kRoster)).text(encode(*roster_)).take();
  answer_digest_ = Channel::digest_of(answer_);
  for (const auto& [fd, guest] : guests_) {
    if (guest.entry) to_answer_.push_back(fd);
  }
  last_answer_ = now;
}

void SeedServer::advance(Time now) {
  admit();
  std::array<epoll_event, 256> events{};
  for (int ready = 0; (ready = epoll_wait(poller_.get(), events.data(), events.size(), 0)) > 0;) {
    admit();
    for (int i = 0; i < ready; ++i) attend(events[i].data.fd);
  }
  if (!roster_ && (std::cmp_equal(entry_of_rank_.size(), size_) || now >= deadline_)) close_roster(now);
  while (!to_answer_.empty() && (answers_under_way_ < kAnswersAtOnce || now > last_answer_ + kSecond)) {
    const auto found = guests_.find(to_answer_.back());
    to_answer_.pop_back();
    if (found == guests_.end() || !found->second.entry) continue;
    found->second.channel.send(answer_, answer_digest_);
    found->second.answered = true;
    ++answers_under_way_;
    last_answer_ = now;
    attend(found->first);
  }
}

std::optional<Roster> SeedServer::finished(Time now) const {
  if (!roster_ || !to_answer_.empty()) return std::nullopt;
  const bool all_sent = std::ranges::none_of(
      guests_, [](const auto& guest) { return guest.second.answered && guest.second.channel.wants_write(); });
  return all_sent || now > last_answer_ + kTimeToTakeAnswer ? roster_ : std::nullopt;
}

}  // namespace faultline::net
