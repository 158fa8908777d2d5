#include "live/detector/runtime/local_link.h"

#include <fmt/core.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstddef>
#include <cstring>

#include "live/net/wire.h"

namespace faultline::detector {
namespace {

constexpr std::size_t kMostFiles = 2;
constexpr int kLinkVersion = 1;

struct alignas(cmsghdr) Control {
  std::array<char, CMSG_SPACE(kMostFiles * sizeof(int))> bytes{};
};

Descriptor open_at(const std::string& name, int (*operation)(int, const sockaddr*, socklen_t)) {
  Descriptor local(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  sockaddr_un address{.sun_family = AF_UNIX};
  const std::size_t length = name.copy(&address.sun_path[1], sizeof(address.sun_path) - 1);
  const socklen_t size = offsetof(sockaddr_un, sun_path) + 1 + length;
  return operation(local.get(), reinterpret_cast<sockaddr*>(&address), size) == 0 ? std::move(local) : Descriptor();
}

bool is_own_user(const Descriptor& socket) {
  ucred peer{};
  socklen_t size = sizeof(peer);
  return getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

}  // namespace

std::string local_name(const net::Launch& launch) {
  net::Writer facts;
  facts.number(kLinkVersion).number(geteuid()).text(launch.node).number(launch.attempt).number(launch.size);
  std::string sealed = facts.text(launch.seed.host).number(launch.seed.port).text(launch.seed.file).take();
  launch.key("local").seal(sealed);
  return fmt::format("faultline-{:016x}", net::stable_hash(sealed));
}

Descriptor listen_local(const std::string& name) {
  Descriptor listener = open_at(name, bind);
  return listener.valid() && listen(listener.get(), SOMAXCONN) == 0 ? std::move(listener) : Descriptor();
}

Descriptor connect_local(const std::string& name) {
  Descriptor link = open_at(name, connect);
  return is_own_user(link) ? std::move(link) : Descriptor();
}

Descriptor accept_local(int listener) {
  Descriptor link(accept4(listener, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
  return is_own_user(link) ? std::move(link) : Descriptor();
}

bool send_note(int socket, const Note& note, std::span<const int> files) {
  Note copy = note;
  iovec content{&copy, sizeof(copy)};
  Control control;
  msghdr message{.msg_iov = &content, .msg_iovlen = 1};
  if (!files.empty() && files.size() <= kMostFiles) {
    message.msg_control = &control;
    message.msg_controllen = CMSG_SPACE(files.size_bytes());
    cmsghdr* header = CMSG_FIRSTHDR(&message);
    header->cmsg_len = CMSG_LEN(files.size_bytes());
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    std::memcpy(CMSG_DATA(header), files.data(), files.size_bytes());
  }
  return sendmsg(socket, &message, MSG_NOSIGNAL) >= 0;
}

Delivery receive_note(int socket) {
  Note note;
  iovec content{&note, sizeof(note)};
  Control control;
  msghdr message{.msg_iov = &content, .msg_iovlen = 1, .msg_control = &control, .msg_controllen = sizeof(control)};
  ssize_t size = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
  // A peer that ended without reading all that we sent is reported first. Its own last notes follow.
  if (size < 0 && errno == ECONNRESET) size = recvmsg(socket, &message, MSG_CMSG_CLOEXEC);
  if (size <= 0) return {.closed = size == 0 || (errno != EAGAIN && errno != EINTR)};

  Delivery delivery;
  if (const cmsghdr* header = CMSG_FIRSTHDR(&message); header != nullptr && header->cmsg_type == SCM_RIGHTS) {
    for (std::size_t at = 0; CMSG_LEN(at) < header->cmsg_len; at += sizeof(int)) {
      int fd = -1;
      std::memcpy(&fd, CMSG_DATA(header) + at, sizeof(fd));
      delivery.files.emplace_back(fd);
    }
  }
  if (size == sizeof(note)) delivery.note = note;
  return delivery;
}

}  // namespace faultline::detector
