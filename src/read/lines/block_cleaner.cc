#include "read/lines/block_cleaner.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "base/json.h"
#include "base/strings.h"
#include "base/unicode.h"
#include "read/lines/log_line.h"

namespace faultline {
namespace {

std::vector<std::string_view> lines_of(std::string_view block) {
  std::vector<std::string_view> lines = split(block, '\n');
  if (lines.back().empty()) lines.pop_back();
  for (std::string_view& line : lines) {
    if (line.ends_with('\r')) line.remove_suffix(1);
  }
  return lines;
}

// Writes each line, or what `tail` leaves of it straight after the line before if that `continues`.
template <typename Continues, typename Tail>
std::string join_lines(std::string_view block, Continues continues, Tail tail) {
  const std::vector<std::string_view> lines = lines_of(block);
  std::string out;
  std::size_t line_ends = 0;
  for (std::size_t i = 0; i < lines.size(); ++i) {
    out += line_ends == 0 ? lines[i] : tail(lines[i]);
    ++line_ends;
    if (i + 1 < lines.size() && continues(lines[i], lines[i + 1])) continue;
    out.append(std::exchange(line_ends, 0), '\n');
  }
  if (!block.ends_with('\n')) out.pop_back();
  return out;
}

// A terminal pads a line that ends early, and a new record starts with a prefix or a header.
bool is_wrapped(std::string_view line, std::string_view next, std::size_t width) {
  if (display_width(line) != width || line.ends_with("  ") || trim(next).empty()) return false;
  // A box is drawn as wide as the terminal.
  if (line.ends_with("│") || line.ends_with("╮") || line.ends_with("╯")) return false;
  if (line.substr(0, 3) == next.substr(0, 3) || line.find_first_not_of(line[0]) == std::string_view::npos) return false;
  const LogLine record = take_record(next);
  return record.body.size() == record.text.size() && !record.body.starts_with("Traceback");
}

// The width at which the text was wrapped: no line is wider, and several of that width go on in the next.
std::size_t wrap_width(std::string_view head) {
  constexpr std::size_t kNarrowest = 60;
  constexpr std::size_t kWidest = 400;
  const std::string plain = strip_escapes(head.substr(0, 8192));
  const std::vector<std::string_view> lines = lines_of(plain);
  std::size_t width = 0;
  for (const std::string_view line : lines) {
    if (line.size() > width) width = std::max(width, display_width(line));
  }
  if (width < kNarrowest || width > kWidest) return 0;
  std::vector<std::string_view> wrapped;
  for (std::size_t i = 0; i + 1 < lines.size(); ++i) {
    if (is_wrapped(lines[i], lines[i + 1], width)) wrapped.push_back(lines[i]);
  }
  // A message that is merely repeated is as wide each time, and ends alike.
  const bool ends_differ = std::any_of(wrapped.begin(), wrapped.end(), [&](std::string_view line) {
    return !line.ends_with(wrapped[0].substr(wrapped[0].size() - 6));
  });
  return ends_differ ? width : 0;
}

// Docker's {"log": ...} and torchrun's error.json.
std::string unpack_json(std::string_view block) {
  std::string out;
  for (const std::string_view line : lines_of(block)) {
    const Json json = parse_json(line).value_or(Json());
    std::string text(json["log"].is_null() ? json["message"]["extraInfo"]["py_callstack"].string()
                                           : json["log"].string());
    std::replace(text.begin(), text.end(), '\n', '\r');
    (out += text.empty() ? line : text) += '\n';
  }
  return out;
}

// The CRI format: "STAMP stderr P text" is continued by the next line.
std::string_view cri_mark(std::string_view line) { return after(line.substr(0, 64), " std").substr(0, 6); }

}  // namespace

BlockCleaner::BlockCleaner(std::string_view head) {
  const std::string_view mark = cri_mark(head);
  in_json_ = head.starts_with("{\"log\":") || (head.starts_with("{\"message\":") && contains(head, "\"py_callstack\""));
  in_fragments_ = !head.empty() && is_digit(head[0]) && (mark.ends_with(" F ") || mark.ends_with(" P "));
  if (!in_json_ && !in_fragments_ && !head.empty()) wrap_width_ = wrap_width(head);
}

std::string_view BlockCleaner::clean(std::string_view block) {
  const auto keep = [&](std::string text) { block = cleaned_ = std::move(text); };
  if (in_json_) keep(unpack_json(block));
  if (contains(block, "\x1b")) keep(strip_escapes(block));
  if (block.empty()) return block;
  if (in_fragments_ && (contains(block, " stderr P ") || contains(block, " stdout P "))) {
    keep(join_lines(
        block, [](std::string_view line, std::string_view /*next*/) { return cri_mark(line).ends_with(" P "); },
        [](std::string_view line) {
          const std::string_view mark = cri_mark(line);
          return mark.empty() ? line : line.substr(mark.data() + mark.size() - line.data());
        }));
  }
  if (wrap_width_ > 0) {
    keep(join_lines(
        block, [&](std::string_view line, std::string_view next) { return is_wrapped(line, next, wrap_width_); },
        [](std::string_view line) { return line; }));
  }
  return block;
}

}  // namespace faultline
