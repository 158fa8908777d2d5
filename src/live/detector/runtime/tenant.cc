#include "live/detector/runtime/tenant.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <csignal>

#include "base/unicode.h"
#include "knowledge/secrets/mask.h"

namespace faultline::detector {
namespace {

// Longer than schedulers wait for a rank to obey. One that lives on has taken the signal for something else.
constexpr Duration kLongestShutdown = 10 * kMinute;
constexpr Duration kStill = 500 * kMillisecond;
constexpr Duration kTimeForOwnStack = 2 * kSecond;

}  // namespace

Tenant::Tenant(SharedFile link, const Note& hello, SharedSlot slot, SharedFile stream, int size)
    : link_(std::move(link)),
      stream_(std::move(stream)),
      slot_(std::move(slot)),
      rank_(hello.rank),
      size_(size),
      outlives_wrapper_(hello.outlives_wrapper),
      command_(hello.pid) {}

// A rank that stands still writes its stack by itself, unless its interpreter is locked. Only then is it sent a
// signal: one that is ignored by default, to a thread that is there for the purpose, while nothing else runs.
std::string Tenant::stack(Time now, const Vitals& process) {
  std::string text = slot_.text();
  const int thread = slot_->stack_thread;
  if (text.empty() && thread > 0 && !process.busy() && now - moved_ >= kTimeForOwnStack && !asked_for_stack_) {
    asked_for_stack_ = true;
    syscall(SYS_tgkill, process.pid(), thread, SIGURG);
  }
  if (const std::string pause = slot_.overrun_pause(now); !pause.empty()) {
    text = fmt::format("past the budget of its pause '{}'\n{}", pause, text);
  }
  return shorten(text, kLongestDetail);
}

bool Tenant::is_told_to_stop(Time now) const { return now - told_to_stop_ < kLongestShutdown; }

void Tenant::find_program(Time now) {
  int pid = slot_->pid;
  if (pid == 0 && now >= next_look_ && !(program_ && program_->alive())) {
    pid = command_.program_of_script().value_or(0);
    next_look_ = now + 2 * kSecond;
  }
  if (pid > 0 && pid != command_.pid() && (!program_ || program_->pid() != pid)) program_.emplace(pid);
}

RankState Tenant::sample(Time now) {
  RankState state = slot_.read(rank_, size_, now);
  if (state.mark != mark_ || moved_ == 0) {
    mark_ = state.mark;
    moved_ = now;
    if (std::exchange(asked_for_stack_, false) && !state.failing) slot_.clear_text();
  }
  const bool is_still = state.instrumented && now - moved_ >= kStill;
  find_program(now);
  command_.sample(now, is_still);
  if (program_) program_->sample(now, is_still);
  const Vitals& process = program_ && program_->alive() ? *program_ : command_;
  state.stopped = process.stopped() || (!state.instrumented && command_.stopped());
  // A stopped rank that is killed, or woken only to be ended, has not resumed.
  state.stopped = state.stopped || (was_stopped_ && (!process.alive() || is_told_to_stop(now)));
  was_stopped_ = state.stopped;
  state.busy = process.busy();
  if (state.failing) {
    state.detail = without_secrets(slot_.text());
    state.failing = !is_told_to_stop(now);
  } else if (is_still && !state.paused) {
    state.detail = stack(now, process);
  }
  return state;
}

std::optional<RankExit> Tenant::exit(const std::optional<Note>& note, Time now) {
  if (note) return RankExit{rank_, note->clean, is_told_to_stop(now), note->status & 0xff, note->signal & 0xff};
  command_.sample(now, false);
  if (outlives_wrapper_ && command_.alive()) return std::nullopt;
  return RankExit{.rank = rank_, .clean = slot_->finished && !slot_->failing, .told_to_stop = is_told_to_stop(now)};
}

}  // namespace faultline::detector
