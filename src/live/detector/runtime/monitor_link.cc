#include "live/detector/runtime/monitor_link.h"

#include <fmt/core.h>
#include <unistd.h>

#include <array>

#include "base/process/helper.h"
#include "base/wait.h"
#include "live/detector/runtime/monitor.h"

namespace faultline::detector {
namespace {

// Within the hold that precedes the ending of a job, and so in time to prevent it.
constexpr Duration kBeforeRestart = 3 * kSecond;
constexpr Duration kTimeToReportExit = 2500 * kMillisecond;
constexpr int kMostLosses = 8;
constexpr int kTriesToConnect = 20;

}  // namespace

MonitorLink::MonitorLink(const RunOptions& options, const Note& hello, int slot)
    : options_(options), hello_(hello), slot_(slot), name_(local_name(options.launch)) {
  connect();
}

void MonitorLink::connect() {
  // Another wrapper may be between taking the name and listening on it.
  for (int tries = 0; tries < kTriesToConnect && !link_.valid(); ++tries) {
    if (tries > 0) usleep(5000);
    const Descriptor listener = listen_local(name_);
    link_ = connect_local(name_);
    if (listener.valid()) start_monitor(options_, listener.get(), memory_.get());
  }
  if (!send_note(fd(), hello_, std::array{slot_, STDERR_FILENO})) {
    lose();
  } else if (told_to_stop_) {
    told_to_stop();
  }
}

void MonitorLink::lose() {
  link_ = Descriptor();
  // One that never greeted us was about to leave.
  next_try_ = steady_now() + (memory_.valid() ? kBeforeRestart : kRetry << losses_);
  if (++losses_ < kMostLosses) return;
  next_try_ = kNever;
  print_warning(STDERR_FILENO,
                {.what = fmt::format("this node's monitor keeps failing, so rank {} runs unwatched", hello_.rank)});
}

bool MonitorLink::advance() {
  if (!link_.valid()) {
    if (steady_now() >= next_try_) connect();
    return false;
  }
  Delivery delivery = receive_note(fd());
  if (delivery.closed) lose();
  if (!delivery.files.empty()) memory_ = std::move(delivery.files.front());
  return delivery.note && delivery.note->kind == Note::Kind::kEndJob;
}

void MonitorLink::told_to_stop() {
  told_to_stop_ = true;
  send_note(fd(), {.kind = Note::Kind::kToldToStop});
}

void MonitorLink::report_exit(Note exit) {
  (void)advance();
  if (!link_.valid() && next_try_ != kNever) connect();
  exit.kind = Note::Kind::kExit;
  if (!send_note(fd(), exit)) return;
  const Time deadline = steady_now() + kTimeToReportExit;
  while (wait_for(fd(), POLLIN, deadline) != 0 && !receive_note(fd()).closed) {
  }
}

}  // namespace faultline::detector
