#include "live/net/rendezvous.h"

#include <fmt/core.h>
#include <sys/epoll.h>

#include <algorithm>
#include <array>

#include "base/output/output.h"
#include "base/strings.h"
#include "base/wait.h"
#include "live/net/seed_server.h"

namespace faultline::net {
namespace {

constexpr std::size_t kLongestAnswer = std::size_t{1} << 30;
constexpr std::size_t kLongestSeedFile = 1024;
constexpr Duration kTimeToConnect = 5 * kSecond;
constexpr Duration kTimeToAnswer = 10 * kSecond;

}  // namespace

Rendezvous::Rendezvous(Launch launch, std::string payload, Duration patience)
    : launch_(std::move(launch)),
      self_{.node = launch_.node, .payload = std::move(payload)},
      patience_(patience),
      began_(steady_now()),
      poller_(epoll_create1(EPOLL_CLOEXEC)),
      last_failure_{.what = "nobody answered"} {}

Rendezvous::~Rendezvous() = default;

std::string Rendezvous::enrolment() const {
  Writer out;
  encode(out.number(kRendezvousVersion).number(launch_.size), self_);
  return out.take();
}

void Rendezvous::add_rank(int rank) {
  const auto place = std::ranges::lower_bound(self_.ranks, rank);
  if (place != self_.ranks.end() && *place == rank) return;
  self_.ranks.insert(place, rank);
  if (rank == 0) {
    channel_.reset();
    next_dial_ = 0;
  }
  enrol_again();
}

void Rendezvous::set_payload(std::string payload) {
  self_.payload = std::move(payload);
  enrol_again();
}

void Rendezvous::enrol_again() {
  if (server_) server_->enrol_self(self_);
  if (channel_) channel_->send(enrolment());
}

// The jitter keeps thousands of nodes from knocking in step.
void Rendezvous::retry_later(Time now, Error why) {
  channel_.reset();
  last_failure_ = std::move(why);
  const Duration pause = std::clamp((now - began_) / 8, kPollPeriod, kSecond);
  next_dial_ = now + pause / 2 + static_cast<Duration>(random_number() % pause);
}

Result<void> Rendezvous::serve(Time now) {
  Result<Descriptor> listener = listen_tcp(launch_.scope, launch_.seed.port);
  if (!listener) {
    // The seed of the attempt before may hold the port a little longer.
    if (now - began_ > kTimeToConnect)
      return fail({listener.error().where, listener.error().what, listener.error().why,
                   "choose a free port with --seed HOST:PORT"});
    retry_later(now, listener.error());
    return {};
  }
  if (!launch_.seed.file.empty()) {
    const std::string host = launch_.scope == Scope::kLoopback ? "127.0.0.1" : host_name();
    const std::string line = fmt::format("{}:{}\n", host, local_address(listener->get()).port);
    if (Result<void> written = write_output(launch_.seed.file, output::kSeed, line); !written) return written;
  }
  server_ = std::make_unique<SeedServer>(std::move(*listener), launch_.key("meet"), launch_.size, now + patience_);
  server_->enrol_self(self_);
  watch_edges(poller_, server_->fd());
  return {};
}

Result<std::vector<Address>> Rendezvous::seed_addresses() const {
  if (launch_.seed.file.empty()) return resolve(launch_.seed.host, launch_.seed.port);
  return read_file(launch_.seed.file, kLongestSeedFile)
      .and_then([](const std::string& line) { return parse_seed(trim(line), 0); })
      .and_then([](const Seed& seed) { return resolve(seed.host, seed.port); });
}

Result<void> Rendezvous::dial(Time now) {
  const Result<std::vector<Address>> addresses = seed_addresses();
  if (!addresses) {
    retry_later(now, addresses.error());
    return {};
  }
  seed_address_ = (*addresses)[dials_++ % addresses->size()];
  if (launch_.scope == Scope::kLoopback) {
    if (std::ranges::none_of(*addresses, is_own)) {
      return fail({.where = seed_address_.text(),
                   .what = "rank 0 is on another machine, and there is no secret",
                   .why = "without a secret faultline uses loopback only",
                   .hint = "give every rank the same FAULTLINE_SECRET, or --secret-file"});
    }
    seed_address_ = Address::loopback(seed_address_.port);
  }
  Result<Descriptor> socket = connect_tcp(seed_address_);
  if (!socket) {
    retry_later(now, socket.error());
    return {};
  }
  watch_edges(poller_, socket->get());
  channel_.emplace(std::move(*socket), launch_.key("meet"), kLongestAnswer);
  channel_->send(enrolment());
  dialled_ = now;
  return {};
}

Result<std::optional<Roster>> Rendezvous::read_answer(std::string_view answer) const {
  Reader in(answer);
  const bool refused = in.number() == static_cast<int>(Answer::kRefusal);
  const std::string_view body = in.text();
  if (refused) return fail({.where = seed_address_.text(), .what = "rank 0 refused", .why = std::string(body)});
  std::optional<Roster> roster = decode_roster(body);
  if (!roster) return fail({.where = seed_address_.text(), .what = "cannot read the roster"});
  // Those that the seed saw on its own loopback are wherever we reached the seed.
  for (Attendee& attendee : roster->attendees) {
    if (attendee.address.is_loopback() && !seed_address_.is_loopback()) attendee.address = seed_address_.with_port(0);
  }
  return roster;
}

Result<std::optional<Roster>> Rendezvous::advance() {
  std::array<epoll_event, 4> seen{};
  epoll_wait(poller_.get(), seen.data(), seen.size(), 0);
  if (self_.ranks.empty()) return std::nullopt;
  if (self_.payload.size() > kLongestPayload) return fail({.what = "this node's description is too long"});
  if (std::cmp_equal(self_.ranks.size(), launch_.size)) {
    self_.address = Address::loopback(0);
    return Roster{.session = random_number(), .size = launch_.size, .attendees = {self_}};
  }

  const Time now = steady_now();
  if (!server_ && !channel_ && now >= next_dial_) {
    if (Result<void> begun = self_.ranks.front() == 0 ? serve(now) : dial(now); !begun) return fail(begun.error());
  }
  if (server_) {
    server_->advance(now);
    return server_->finished(now);
  }
  if (channel_) {
    const Result<std::optional<std::string>> answer = channel_->advance();
    if (answer && *answer) return read_answer(**answer);
    if (!answer && channel_->greeted()) {
      retry_later(now, {.what = "it closed the connection, as it does if the secret or the job differs"});
    } else if (!answer) {
      retry_later(now, answer.error());
    } else if (now - dialled_ > (channel_->greeted() ? patience_ + kTimeToAnswer : kTimeToConnect)) {
      retry_later(now, {.what = "it did not answer"});
    }
  }
  if (channel_ || now - began_ < patience_) return std::nullopt;
  const Seed& seed = launch_.seed;
  return fail(
      {.where = seed.file.empty() ? fmt::format("{}:{}", seed.host, seed.port) : seed.file,
       .what = fmt::format("could not meet rank 0 within {}", format_duration(patience_).en),
       .why = reason(last_failure_),
       .hint = "check that rank 0 runs there, and that all ranks have the same FAULTLINE_SECRET, --job and --seed"});
}

Result<Roster> meet(const Launch& launch, std::string payload, Duration patience) {
  Rendezvous rendezvous(launch, std::move(payload), patience);
  rendezvous.add_rank(launch.rank);
  for (;;) {
    Result<std::optional<Roster>> roster = rendezvous.advance();
    if (!roster) return fail(roster.error());
    if (*roster) return std::move(**roster);
    wait_for(rendezvous.fd(), POLLIN, steady_now() + Rendezvous::kPollPeriod);
  }
}

}  // namespace faultline::net
