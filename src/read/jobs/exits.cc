#include "read/jobs/exits.h"

#include <array>

#include "base/strings.h"
#include "read/jobs/fact_sink.h"
#include "read/lines/prefixes.h"

namespace faultline {

Life life_of(const LogLine& line, Who subject, Change change) {
  return {.who = std::move(subject), .quote = quote_of(line), .change = change};
}

Life exit_of(const LogLine& line, Who subject, std::string_view text) {
  Life life = life_of(line, std::move(subject), Change::kExited);
  text = trim(text);
  const bool by_signal = consume(text, "-");
  (by_signal ? life.signal : life.status) = take_pid(text);
  return life;
}

std::optional<int> signal_named(std::string_view text) {
  struct Signal {
    int number;  // on Linux, where the log was written
    std::string_view name;
    std::string_view words;
  };
  constexpr std::array kSignals = std::to_array<Signal>({{1, "SIGHUP", "Hangup"},
                                                         {2, "SIGINT", "Interrupt"},
                                                         {4, "SIGILL", "Illegal instruction"},
                                                         {6, "SIGABRT", "Aborted"},
                                                         {7, "SIGBUS", "Bus error"},
                                                         {8, "SIGFPE", "Floating point exception"},
                                                         {9, "SIGKILL", "Killed"},
                                                         {11, "SIGSEGV", "Segmentation fault"},
                                                         {15, "SIGTERM", "Terminated"}});
  for (const Signal& signal : kSignals) {
    if (text.starts_with(signal.name) || text.starts_with(signal.words)) return signal.number;
  }
  return std::nullopt;
}

}  // namespace faultline
