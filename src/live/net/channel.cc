#include "live/net/channel.h"

#include <sodium.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>

#include "base/wait.h"
#include "live/net/wire.h"

namespace faultline::net {
namespace {

constexpr std::size_t kNonceBytes = 16;
constexpr std::size_t kLengthBytes = 8;

std::string binding(std::string_view sender, std::string_view receiver, std::uint64_t count) {
  return Writer().text(sender).text(receiver).fixed(count).take();
}

bool would_block() { return errno == EAGAIN || errno == EINTR; }

}  // namespace

Channel::Channel(Descriptor socket, const Key& key, std::size_t longest)
    : socket_(std::move(socket)),
      key_(key),
      longest_(longest),
      our_nonce_(Writer().fixed(random_number()).fixed(random_number()).take()),
      outgoing_(our_nonce_) {}

std::string Channel::digest_of(std::string_view message) {
  std::string digest(crypto_hash_sha256_BYTES, '\0');
  crypto_hash_sha256(reinterpret_cast<unsigned char*>(digest.data()),
                     reinterpret_cast<const unsigned char*>(message.data()), message.size());
  return digest;
}

void Channel::send(std::string_view message, std::string_view digest) {
  if (!greeted()) {
    before_greeting_.emplace_back(message);
    return;
  }
  std::string sealed(digest);
  key_.seal(sealed, binding(our_nonce_, their_nonce_, sent_++));
  outgoing_.append(Writer().fixed(message.size()).bytes()).append(message).append(sealed, digest.size());
}

Result<void> Channel::transfer() {
  std::array<char, 16384> buffer;
  while (!ended_ && incoming_.size() < kNonceBytes + kLengthBytes + longest_ + kTagBytes) {
    const ssize_t got = recv(fd(), buffer.data(), buffer.size(), 0);
    if (got < 0 && would_block()) break;
    if (got < 0) ended_ = fail_with_errno("", "the connection failed").value();
    if (got == 0) ended_ = Error{.what = "the other side closed the connection"};
    if (got > 0) incoming_.append(buffer.data(), got);
  }
  if (!greeted() && incoming_.size() >= kNonceBytes) {
    if (incoming_.starts_with(our_nonce_)) return fail({.what = "the connection leads back to itself"});
    their_nonce_ = incoming_.substr(0, kNonceBytes);
    incoming_.erase(0, kNonceBytes);
    for (const std::string& message : std::exchange(before_greeting_, {})) send(message);
  }
  while (!ended_ && written_ < outgoing_.size()) {
    const ssize_t put = ::send(fd(), outgoing_.data() + written_, outgoing_.size() - written_, MSG_NOSIGNAL);
    if (put < 0 && would_block()) return {};
    if (put < 0) ended_ = fail_with_errno("", "the connection failed").value();
    if (put > 0) written_ += put;
  }
  if (!ended_) {
    outgoing_ = std::string();
    written_ = 0;
  }
  return {};
}

Result<std::optional<std::string>> Channel::next_message() {
  if (!greeted() || incoming_.size() < kLengthBytes) return std::nullopt;
  const std::uint64_t length = Reader(incoming_).fixed();
  if (length > longest_) return fail({.what = "a message is too long"});
  if (incoming_.size() < kLengthBytes + length + kTagBytes) return std::nullopt;
  std::string message = incoming_.substr(kLengthBytes, length);
  const std::string sealed = digest_of(message).append(incoming_, kLengthBytes + length, kTagBytes);
  if (!key_.open(sealed, binding(their_nonce_, our_nonce_, received_++))) {
    return fail({.what = "a message has the wrong tag", .hint = "both sides need the same secret and job"});
  }
  incoming_.erase(0, kLengthBytes + length + kTagBytes);
  return message;
}

Result<std::optional<std::string>> Channel::advance() {
  if (const Result<void> moved = transfer(); !moved) return fail(moved.error());
  Result<std::optional<std::string>> message = next_message();
  if (message && !*message && ended_) return fail(*ended_);
  return message;
}

bool Channel::wait(Time deadline, bool for_input) const {
  return wait_for(fd(), (for_input ? POLLIN : 0) | (wants_write() ? POLLOUT : 0), deadline) != 0;
}

Result<std::string> Channel::receive(Duration limit) {
  const Time deadline = steady_now() + limit;
  do {
    Result<std::optional<std::string>> message = advance();
    if (!message) return fail(message.error());
    if (*message) return std::move(**message);
  } while (wait(deadline, true));
  return fail({.what = "no answer came in time"});
}

Result<void> Channel::flush(Duration limit) {
  const Time deadline = steady_now() + limit;
  do {
    if (Result<void> moved = transfer(); !moved) return moved;
    if (!wants_write() && before_greeting_.empty()) return {};
    if (ended_) return fail(*ended_);
  } while (wait(deadline, !greeted()));
  return fail({.what = "the other side did not take a message in time"});
}

}  // namespace faultline::net
