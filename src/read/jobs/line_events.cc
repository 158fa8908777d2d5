#include "read/jobs/line_events.h"

#include <algorithm>

#include "base/strings.h"
#include "base/unicode.h"
#include "read/bytes/encoding.h"
#include "read/jobs/error_shapes.h"
#include "read/jobs/fact_sink.h"
#include "read/jobs/fields.h"

namespace faultline {
namespace {

constexpr std::size_t kTemplateBytes = 160;
constexpr std::size_t kCaptureBytes = 200;

std::string capture_of(std::string_view text) { return shorten(to_utf8(trim(text)), kCaptureBytes); }

// Libraries raise these for what happens to them, a lost peer included, so they prove no mistake in the program.
bool says_little(const TracebackPart& part) {
  return !part.has_traceback ||
         contains_any(part.type, {"Runtime", "EOF", "Connection", "BrokenPipe", "Timeout", "Cancel", "Empty", "Dist",
                                  "Ray", "Actor", "Dead", "Process", "SystemExit", "Interrupt", "Rendezvous", "Rpc"}) ||
         part.type == "Exception" || part.type == "OSError";
}

Event exception_event(const LogLine& line, const TracebackPart& part) {
  auto event = stated_by<Event>(line);
  // Servers log an exception that they caught as a warning, and go on.
  const bool was_caught = line.level.starts_with('W') || line.level.starts_with('I');
  event.rule = part.in_side_thread || was_caught ? "python.side-exception"
               : says_little(part)               ? "python.runtime-error"
                                                 : "python.exception";
  const std::string_view from_type = line.body.substr(std::min(line.body.find(part.type), line.body.size()));
  event.captures = {{"key", part.type}, {"message", capture_of(from_type)}};
  // Other types, such as a missing file or a failed assertion, are as often the environment's doing.
  if (contains_any(part.type,
                   {"TypeError", "KeyError", "IndexError", "NameError", "AttributeError", "ZeroDivisionError",
                    "UnboundLocalError", "SyntaxError", "DecodeError", "NotImplementedError"})) {
    event.captures[mark::kInCode] = "yes";
  }
  if (part.has_traceback && !part.in_side_thread && !was_caught) event.captures[mark::kRaised] = part.type;
  if (part.is_handled) event.captures[mark::kHandled] = "yes";
  if (!part.location.empty()) event.captures["message"] += " (" + capture_of(part.location) + ")";
  return event;
}

// The run time's first line only names the type, and the next has the message.
bool is_heading_of_next_line(const LogLine& line, const Surroundings& around) {
  constexpr std::size_t kInterleaved = 8;
  return contains(line.body, "terminate called after") && around && contains(around(kInterleaved), "what():");
}

std::string_view first_keyword(const Rule& rule, std::string_view text) {
  for (const std::vector<std::string>& list : rule.keywords) {
    if (!list.empty() && contains(text, list.front())) return list.front();
  }
  return {};
}

}  // namespace

std::string template_of(std::string_view message) {
  std::string out;
  for (message = trim(message); !message.empty() && out.size() < kTemplateBytes;) {
    const auto in_token = [](char c) { return is_word(c) || c == '/' || c == '.' || c == '-' || c == '%'; };
    std::size_t length = std::find_if_not(message.begin(), message.end(), in_token) - message.begin();
    const std::string_view token = message.substr(0, length);
    bool varies = std::any_of(token.begin(), token.end(), is_digit) || contains(token, "/");
    if (const std::size_t close = message.find(message[0], 1);
        (message[0] == '\'' || message[0] == '"') && close < 80) {
      length = close + 1;
      varies = true;
    }
    length = std::max<std::size_t>(length, 1);
    out += varies ? "#" : message.substr(0, std::min(length, kTemplateBytes));
    message.remove_prefix(length);
  }
  return to_utf8(out);
}

std::vector<Event> events_of(const LogLine& line, Source source, const TracebackPart& part, bool understood,
                             std::span<const std::size_t> candidate_rules, const Knowledge& knowledge,
                             const Surroundings& around) {
  std::vector<Event> events;
  const std::string_view level = source == Source::kCann ? line.level : "";
  bool explained = false;
  for (Match& match : knowledge.match(line.text, level, candidate_rules, around)) {
    for (auto& [name, value] : match.captures) value = capture_of(value);
    if (part.has_traceback && !part.in_side_thread) match.captures[mark::kRaised] = part.type;
    const bool is_retried = source == Source::kService && !part.has_traceback &&
                            match.rule->meaning.role != Role::kHarmless &&
                            match.rule->meaning.severity == Severity::kFatal && says_it_goes_on(line.body);
    if (part.is_handled || is_retried) match.captures[mark::kHandled] = "yes";
    explained |= !match.rule->meaning.imported;
    events.push_back({.who = line.who,
                      .quote = quote_of(line, first_keyword(*match.rule, line.text)),
                      .source = source,
                      .rule = match.rule->id,
                      .captures = std::move(match.captures),
                      .cleared = match.cleared});
  }
  if (explained || understood) return events;
  if (part.kind == TracebackPart::Kind::kException) {
    events.push_back(exception_event(line, part));
  } else if (events.empty() && (source == Source::kCann || source == Source::kService) && looks_like_error(line) &&
             !is_heading_of_next_line(line, around)) {
    events.push_back(stated_by<Event>(line));
    events.back().source = source;
    events.back().captures["template"] = template_of(line.body);
    if (source == Source::kService && sounds_fatal(line)) events.back().captures[mark::kFatal] = "yes";
  }
  return events;
}

}  // namespace faultline
