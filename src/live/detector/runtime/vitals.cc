#include "live/detector/runtime/vitals.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>

#include "base/kernel_files.h"
#include "base/strings.h"

namespace faultline::detector {
namespace {

constexpr Duration kWindow = 900 * kMillisecond;
// In a window: more than a loop takes that only sleeps and looks again.
constexpr std::int64_t kTicksOfWork = 5;
constexpr std::int64_t kBytesOfWork = 64 * 1024;

std::int64_t number_after(std::string_view text, std::string_view label) {
  std::string_view rest = after(text, label);
  return consume_number(rest).value_or(0);
}

std::string read_about(int pid, const char* name) {
  return read_kernel_file(fmt::format("/proc/{0}/task/{0}/{1}", pid, name));
}

bool file_has(const std::string& path, std::string_view words) { return contains(read_kernel_file(path), words); }

}  // namespace

Vitals::Vitals(int pid)
    : pid_(pid), stat_(open(fmt::format("/proc/{0}/task/{0}/stat", pid).c_str(), O_RDONLY | O_CLOEXEC)) {}

std::optional<int> Vitals::program_of_script() const {
  constexpr int kDeepest = 4;
  std::optional<int> program;
  for (int depth = 0; depth < kDeepest; ++depth) {
    const int pid = program.value_or(pid_);
    const std::string name(trim(read_about(pid, "comm")));
    const bool is_shell = name == "sh" || name == "bash" || name == "dash" || name == "zsh" || name.ends_with(".sh");
    const std::optional<int> child = is_shell ? to_int(read_about(pid, "children")) : std::nullopt;
    if (!child) break;
    program = child;
  }
  return program;
}

// Our own cgroup cannot be frozen while we ask.
bool Vitals::is_frozen() const {
  static const std::string own = read_kernel_file("/proc/self/cgroup");
  const std::string groups = read_about(pid_, "cgroup");
  if (groups == own) return false;
  for (const std::string_view line : split(groups, '\n')) {
    const std::string_view path = after(after(line, ":"), ":");
    if (line.starts_with("0::") && file_has(fmt::format("/sys/fs/cgroup{}/cgroup.events", path), "frozen 1"))
      return true;
    if (contains(line, ":freezer:") && file_has(fmt::format("/sys/fs/cgroup/freezer{}/freezer.state", path), "FROZEN"))
      return true;
  }
  return false;
}

void Vitals::close_window(Time now, bool is_still) {
  std::optional<std::int64_t> bytes;
  if (const std::string io = is_still ? read_about(pid_, "io") : ""; !io.empty())
    bytes = number_after(io, "rchar: ") + number_after(io, "wchar: ");
  // On a crowded machine a thread can want the processor all the time and hardly get it.
  busy_ = ticks_ - window_ticks_ >= kTicksOfWork || 4 * runnable_ > 3 * samples_ ||
          (bytes && window_bytes_ && *bytes - *window_bytes_ >= kBytesOfWork);
  frozen_ = ticks_ == window_ticks_ && is_frozen();
  window_ = now;
  window_ticks_ = ticks_;
  window_bytes_ = bytes;
  samples_ = runnable_ = 0;
}

void Vitals::sample(Time now, bool is_still) {
  std::array<char, 512> buffer;
  const std::string_view line(buffer.data(), std::max<ssize_t>(pread(stat_.get(), buffer.data(), buffer.size(), 0), 0));
  // The program's name, in brackets, may itself hold blanks and brackets.
  std::string_view fields = line.substr(std::min(line.rfind(')'), line.size()));
  const char state = consume(fields, ") ") && !fields.empty() ? fields.front() : 'X';
  alive_ = state != 'X' && state != 'Z';
  constexpr int kFieldsBeforeTimes = 11;
  for (int i = 0; i < kFieldsBeforeTimes; ++i) fields = after(fields, " ");
  const std::int64_t ticks = to_int64(before(fields, " ")).value_or(0) + number_after(fields, " ");
  const bool ran = std::exchange(ticks_, ticks) != ticks;

  ++samples_;
  if (state == 'R') ++runnable_;
  if (now - window_ >= kWindow) close_window(now, is_still);
  // A tracer stops its subject all the time, and lets it go on.
  stopped_ = alive_ && (state == 'T' || (!ran && (frozen_ || (state == 't' && is_still))));
}

}  // namespace faultline::detector
