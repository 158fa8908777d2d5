#include "read/jobs/tracebacks.h"

#include <algorithm>
#include <utility>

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

// Where a process begins, or where its framework catches everything only to log it and exit.
bool is_outermost_frame(std::string_view frame) {
  const std::string_view function = trim(after(after(frame, ", line "), ", in "));
  return contains_any(frame, {"runpy", "/multiprocessing/", "concurrent/futures/process", "/ray/", "/hydra/"}) ||
         std::ranges::count(Names{"", "<module>", "_worker_loop", "run_engine_core", "worker_main", "worker_busy_loop",
                                  "run_mp_engine", "run_scheduler_process", "run_data_parallel_controller_process",
                                  "run_detokenizer_process"},
                            function) > 0;
}

// Removes "  | " or "  + " from a line of an exception group; a rule between its members becomes empty.
bool take_margin(std::string_view& body) {
  std::string_view rest = trim(body);
  if (rest.starts_with("+-")) {
    rest = rest.substr(rest.size());
  } else if (!consume(rest, "| ") && !consume(rest, "+ ") && !consume(rest, "|")) {
    return false;
  }
  body = rest;
  return true;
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
  const Open& open = entry->second;
  part.is_handled = open.frames > 0 && !open.is_outermost;
  constexpr std::size_t kLongestChain = 256;
  if (chains_.size() > kMostOpen) chains_.clear();
  std::vector<std::int64_t>& chain = chains_[entry->first].lines;
  if (!part.is_handled) part.led_here = std::exchange(chain, {});
  if (part.is_handled && chain.size() < kLongestChain) chain.push_back(open.last_line);
  // Ray goes on with the frames and the exception of the task, under no heading of their own.
  if (part.type != "RayTaskError" && !open.is_group && --entry->second.depth == 0) open_.erase(entry);
  return part;
}

void Tracebacks::note_end(const LogLine& line) {
  if (end_announced_.size() > kMostOpen) end_announced_.clear();
  end_announced_[writer_of(line)] = line.number;
}

TracebackPart Tracebacks::begin(const LogLine& line, const Who& writer) {
  Open& open = open_[writer];
  if (const auto chain = chains_.find(writer); chain != chains_.end()) {
    if (chain->second.links == 0 && open.depth == 0) chain->second.lines.clear();
    chain->second.links = std::max(chain->second.links - 1, 0);
  }
  constexpr std::int64_t kRightAfter = 20;
  const auto end = end_announced_.extract(writer);
  // vLLM's and SGLang's workers log what ends them.
  const bool ends_process =
      (end && line.number - end.mapped() <= kRightAfter) ||
      contains_any(line.text, {"[core.py:", "executor.py:", "[worker_base.py:", " hit an exception: "});
  open = {.depth = open.depth + 1,
          .in_side_thread = side_thread_announced_.erase(writer) > 0,
          .last_line = line.number,
          .is_outermost = open.is_outermost || ends_process,
          .is_group = open.is_group || contains(line.body, "+ Exception Group ")};
  // A message may wrap another process's traceback: "RuntimeError: Caught KeyError ... Traceback".
  const bool is_heading = trim(line.body).size() < 2 * kTracebackKeyword.size();
  return {.kind = is_heading ? TracebackPart::Kind::kFrame : TracebackPart::Kind::kNone};
}

TracebackPart Tracebacks::read(LogLine& line) {
  const Who writer = writer_of(line);
  if (const auto group = open_.find(writer); group != open_.end() && group->second.is_group) {
    if (!take_margin(line.body)) {
      open_.erase(group);
    } else if (line.body.empty() || contains_any(line.body, {" sub-exception", kTracebackKeyword})) {
      return {.kind = TracebackPart::Kind::kFrame};
    }
  }
  const std::string_view body = line.body;
  if (line.number % 256 == 0 || open_.size() > kMostOpen) {
    std::erase_if(open_, [&](const auto& entry) { return line.number - entry.second.last_line > kLongestSilence; });
  }
  // Ray Train and Hydra leave their own frames out.
  if (body.starts_with("Error in training function:") || body.starts_with("Error executing job with")) {
    note_end(line);
    return {.kind = TracebackPart::Kind::kFrame};
  }
  if (body.starts_with("Exception ignored ") ||
      (body.starts_with("Exception in thread ") && !contains(body, "\"main\" ")) ||
      body.starts_with("--- Logging error ---")) {
    if (side_thread_announced_.size() > kMostOpen) side_thread_announced_.clear();
    side_thread_announced_[writer] = line.number;
    return {.kind = TracebackPart::Kind::kFrame};
  }
  if (contains(body, kTracebackKeyword)) return begin(line, writer);
  if (body.starts_with("During handling of the above") || body.starts_with("The above exception was")) {
    if (const auto chain = chains_.find(writer); chain != chains_.end()) ++chain->second.links;
    return {.kind = TracebackPart::Kind::kFrame};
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
    if (!file.empty()) {
      open.strangers = 0;
      // Where writers share an entry, any frame may be the first of one of them.
      if (open.frames++ == 0 || open.depth > 1) open.is_outermost |= is_outermost_frame(body);
    }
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
