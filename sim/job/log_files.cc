#include "sim/job/log_files.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <algorithm>

#include "base/files.h"
#include "base/output/output.h"
#include "base/strings.h"

namespace faultline::sim {

void LogFiles::add(const std::string& path, Time time, std::string lines) {
  files_[path].push_back({.time = time, .lines = std::move(lines += '\n')});
}

void LogFiles::add_routine(const std::string& path, Time time, std::int64_t bytes, Routine append) {
  files_[path].push_back({.time = time, .routine_bytes = bytes, .routine = std::move(append)});
}

bool LogFiles::write(int fd, const std::vector<Entry>& entries) {
  constexpr std::size_t kBufferBytes = 1 << 20;
  std::string buffer;
  for (const Entry& entry : entries) {
    buffer += entry.lines;
    for (std::int64_t done = 0; done < entry.routine_bytes;) {
      const std::size_t size = buffer.size();
      entry.routine(buffer, static_cast<double>(done) / static_cast<double>(entry.routine_bytes));
      done += static_cast<std::int64_t>(buffer.size() - size);
      if (buffer.size() < kBufferBytes) continue;
      if (!write_all(fd, buffer)) return false;
      buffer.clear();
    }
  }
  return write_all(fd, buffer);
}

Result<void> LogFiles::store() {
  for (auto& [name, entries] : files_) {
    const std::string path = folder_ + "/" + name;
    if (Result<void> made = make_folder(path.substr(0, path.rfind('/'))); !made) return made;
    std::ranges::stable_sort(entries, {}, &Entry::time);
    const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
    if (!file.valid() || !write(file.get(), entries)) return fail_with_errno(path, "cannot write this file");
  }
  files_.clear();
  return {};
}

std::string stamp(const Node& node, Time time, const char* pattern) {
  constexpr std::string_view kDays = "ThuFriSatSunMonTueWed";  // from 1 January 1970
  constexpr std::string_view kMonths = "JanFebMarAprMayJunJulAugSepOctNovDec";
  const Time local = time + node.clock_offset;
  const CivilTime t = to_civil(local);
  std::string out;
  const auto digits = [&](int value, int width) { out += std::to_string(100'000 + value).substr(6 - width); };
  for (std::string_view rest = pattern; !rest.empty();) {
    if (!consume(rest, "{")) {
      out += rest.front();
      rest.remove_prefix(1);
      continue;
    }
    const std::string_view field = before(rest, "}");
    rest.remove_prefix(field.size() + 1);
    if (field == "Y") digits(t.year, 4);
    if (field == "m") digits(t.month, 2);
    if (field == "d") digits(t.day, 2);
    if (field == "H") digits(t.hour, 2);
    if (field == "M") digits(t.minute, 2);
    if (field == "S") digits(t.second, 2);
    if (field == "ms") digits(t.microsecond / 1000, 3);
    if (field == "us") digits(t.microsecond % 1000, 3);
    if (field == "n") out += std::to_string(t.month);
    if (field == "a") out += kDays.substr(local / kDay % 7 * 3, 3);
    if (field == "b") out += kMonths.substr(static_cast<std::size_t>(t.month - 1) * 3, 3);
  }
  return out;
}

}  // namespace faultline::sim
