#include "read/jobs/exits.h"

#include <algorithm>
#include <array>

#include "base/strings.h"
#include "read/jobs/fact_sink.h"
#include "read/lines/prefixes.h"

namespace faultline {
namespace {

struct Signal {
  int number;
  std::array<std::string_view, 5> names;
};

constexpr std::array kSignals = std::to_array<Signal>({
    {1, {"sighup", "hangup"}},
    {2, {"sigint", "interrupt"}},
    {4, {"sigill", "illegal ", "非法指令"}},
    {5, {"sigtrap", "trace/"}},
    {kAbort, {"sigabrt", "abort", "iot ", "已放弃", "已中止"}},
    {7, {"sigbus", "bus error", "总线错误"}},
    {8, {"sigfpe", "floating point exception"}},
    {kKill, {"sigkill", "killed", "已杀死"}},
    {10, {"sigusr1", "user defined signal 1"}},
    {11, {"sigsegv", "segmentation fault", "段错误"}},
    {12, {"sigusr2", "user defined signal 2"}},
    {kTerminate, {"sigterm", "terminated", "已终止"}},
    {24, {"sigxcpu", "cpu time limit"}},
});

}  // namespace

Life life_of(const LogLine& line, Who subject, Change change) {
  return {.who = std::move(subject), .quote = quote_of(line), .change = change};
}

Life exit_of(const LogLine& line, Who subject, std::string_view text) {
  Life life = life_of(line, std::move(subject), Change::kExited);
  text = trim(text);
  const bool by_signal = consume(text, "-");
  (by_signal ? life.signal : life.status) = take_pid(text);
  for (const Signal& signal : kSignals) {
    if (life.status != 128 + signal.number && life.status != 256 + signal.number) continue;
    life.signal = signal.number;
    life.status.reset();
  }
  return life;
}

bool asks_to_stop(std::optional<int> signal) {
  constexpr std::array kRequests = {1, 2, 10, 12, kTerminate, 24};
  return signal && std::ranges::count(kRequests, *signal) > 0;
}

std::optional<int> signal_named(std::string_view text) {
  const std::string start = lower(text.substr(0, 40));
  for (const Signal& signal : kSignals) {
    const auto starts = [&](std::string_view name) { return !name.empty() && start.starts_with(name); };
    if (std::ranges::any_of(signal.names, starts)) return signal.number;
  }
  return std::nullopt;
}

}  // namespace faultline
