#include "read/jobs/tracebacks.h"

#include <algorithm>

#include "base/strings.h"
#include "read/jobs/fields.h"

namespace faultline {
namespace {

// A traceback that was cut off is given up after this many lines that are no part of it.
constexpr int kMostStrangers = 50;
constexpr std::int64_t kLongestSilence = 2000;
constexpr std::size_t kMostOpen = 4096;

bool sounds_like_exception(std::string_view name) {
  return std::ranges::any_of(Names{"Error", "Exception", "Interrupt", "SystemExit"},
                             [&](std::string_view ending) { return name.ends_with(ending); });
}

// The dotted name that `text` starts with, if ':', '(' or the end follows and its last part is a class's.
std::string_view class_at(std::string_view text) {
  const auto end = std::find_if(text.begin(), text.end(), [](char c) { return !is_word(c) && c != '.'; });
  const std::string_view name = text.substr(0, end - text.begin());
  const std::string_view rest = trim(text.substr(name.size()));
  const std::string_view last = name.substr(name.rfind('.') + 1);
  const bool is_class = last.size() > 2 && last[0] >= 'A' && last[0] <= 'Z' && last[1] != '0' && !is_digit(last.back());
  return is_class && (rest.empty() || rest[0] == ':' || (rest[0] == '(' && sounds_like_exception(last))) ? name : "";
}

// Behind a prefix that nothing could peel.
std::string_view exception_within(std::string_view text) {
  for (const std::string_view word : split_words(text.substr(0, 300))) {
    if (word.ends_with(':') && sounds_like_exception(class_at(word))) return class_at(word);
  }
  return {};
}

Who writer_of(const LogLine& line) {
  Who who = line.who;
  who.device.reset();
  if (who.rank) who.pid.reset();
  return who;
}

}  // namespace

TracebackPart Tracebacks::close(std::map<Who, Open>::iterator entry, std::string_view type) {
  TracebackPart part{.kind = TracebackPart::Kind::kException,
                     .type = std::string(type.substr(type.rfind('.') + 1)),
                     .location = entry->second.location,
                     .has_traceback = true,
                     .in_side_thread = entry->second.in_side_thread};
  // Ray goes on with the frames and the exception of the task, under no heading of their own.
  if (part.type != "RayTaskError" && --entry->second.depth == 0) open_.erase(entry);
  return part;
}

TracebackPart Tracebacks::read(const LogLine& line) {
  const std::string_view body = line.body;
  const Who writer = writer_of(line);
  if (line.number % 256 == 0 || open_.size() > kMostOpen) {
    std::erase_if(open_, [&](const auto& entry) { return line.number - entry.second.last_line > kLongestSilence; });
  }
  if (body.starts_with("Exception ignored ") || body.starts_with("Exception in thread ") ||
      body.starts_with("--- Logging error ---")) {
    if (side_thread_announced_.size() > kMostOpen) side_thread_announced_.clear();
    side_thread_announced_[writer] = line.number;
    return {.kind = TracebackPart::Kind::kFrame};
  }
  if (contains(body, kTracebackKeyword)) {
    Open& open = open_[writer];
    open = {
        .depth = open.depth + 1, .in_side_thread = side_thread_announced_.erase(writer) > 0, .last_line = line.number};
    // A message may wrap another process's traceback: "RuntimeError: Caught KeyError ... Traceback".
    return {.kind = trim(body).size() < 2 * kTracebackKeyword.size() ? TracebackPart::Kind::kFrame
                                                                     : TracebackPart::Kind::kNone};
  }

  auto entry = open_.find(writer);
  const std::string_view name = class_at(body);
  if (entry == open_.end() && writer == Who{} && open_.size() == 1 &&
      line.number - open_.begin()->second.last_line < 3) {
    entry = open_.begin();  // the prefix was lost on this line
  }
  if (entry == open_.end()) {
    if (!sounds_like_exception(name) || !contains(body, ": ") || name == "Error") return {};
    return {.kind = TracebackPart::Kind::kException, .type = std::string(name.substr(name.rfind('.') + 1))};
  }

  Open& open = entry->second;
  const bool follows_frame = open.strangers == 0;
  open.last_line = line.number;
  if (body.starts_with(' ') || body.starts_with('\t')) {
    const std::string_view file = before(after(body, "File \""), "\"");
    if (!file.empty() && (open.location.empty() || !contains_any(file, {"-packages/", "/lib/python", "<frozen"}))) {
      open.location = fmt::format("{}:{}", base_name(file), number_after(body, ", line ").value_or(0));
    }
    if (!file.empty()) open.strangers = 0;
    if (open.strangers == 0) return {.kind = TracebackPart::Kind::kFrame};
  }
  const bool has_lower_case = std::ranges::any_of(name, [](char c) { return c >= 'a' && c <= 'z'; });
  if (sounds_like_exception(name) || (follows_frame && has_lower_case && !name.ends_with("Warning"))) {
    return close(entry, name);
  }
  if (const std::string_view within = exception_within(body); !within.empty()) return close(entry, within);
  if (++open.strangers > kMostStrangers) open_.erase(entry);
  return {};
}

}  // namespace faultline
