#include "read/lines/log_line.h"

#include <algorithm>
#include <array>
#include <tuple>

#include "base/strings.h"
#include "read/lines/prefixes.h"

namespace faultline {
namespace {

constexpr std::size_t kLongestField = 200;

void skip_blanks(std::string_view& text) { text.remove_prefix(std::min(text.find_first_not_of(' '), text.size())); }

// Removes everything up to and including `end`, if that comes soon.
bool skip_through(std::string_view& text, std::string_view end) {
  const std::size_t at = text.substr(0, kLongestField).find(end);
  if (at == std::string_view::npos) return false;
  text.remove_prefix(at + end.size());
  return true;
}

bool take_time(std::string_view& text, LogLine& line) {
  const std::optional<ZonedTime> stamp = consume_zoned_time(text);
  line.time = stamp ? std::optional(stamp->time) : std::nullopt;
  if (stamp && stamp->utc_offset) line.zone = static_cast<int>(*stamp->utc_offset / kMinute);
  return stamp.has_value();
}

bool take_level(std::string_view& text, std::string_view& level) {
  for (const std::string_view name :
       {"INFO", "ERROR", "WARNING", "WARN", "DEBUG", "EVENT", "TRACE", "CRITICAL", "FATAL", "EXCEPTION"}) {
    if (!text.starts_with(name) || (text.size() > name.size() && is_word(text[name.size()]))) continue;
    level = text.substr(0, name.size());
    text.remove_prefix(name.size());
    return true;
  }
  return false;
}

// "[ERROR]", "[INFO|trainer.py:2889]" or "ERROR".
bool take_any_level(std::string_view& text, std::string_view& level) {
  using Name = std::pair<std::string_view, std::string_view>;
  for (const auto& [written, name] :
       {Name{"[error]", "ERROR"}, Name{"[错误]", "ERROR"}, Name{"[警告]", "WARNING"}, Name{"[信息]", "INFO"}}) {
    if (!consume(text, written)) continue;
    level = name;
    return true;
  }
  std::string_view rest = text;
  const bool bracketed = consume(rest, "[");
  if (!take_level(rest, level) || (bracketed && !skip_through(rest, "]"))) return false;
  text = rest;
  return true;
}

// MindSpore writes the same header, with a thread among the brackets' fields.
bool cann(std::string_view& text, LogLine& line) {
  if (!consume(text, "[") || !take_level(text, line.level) || !consume(text, "]")) return false;
  consume(text, " ");
  line.module = text.substr(0, std::find_if_not(text.begin(), text.end(), is_word) - text.begin());
  text.remove_prefix(line.module.size());
  if (line.module.empty() || !consume(text, "(")) return false;
  consume(text, "-");
  const std::optional<int> pid = take_pid(text);
  const std::string_view fields = before(text.substr(0, kLongestField), "):");
  if (!pid || !skip_through(text, "):")) return false;
  skip_blanks(text);
  line.time = consume_time(text);
  line.who.pid = pid;
  line.header = fields.starts_with(',') && fields.rfind(',') == 0 ? Header::kCann : Header::kLogger;
  skip_blanks(text);
  if (text.starts_with("[status:") && skip_through(text, "]")) skip_blanks(text);
  if (text.starts_with('[') && contains(before(text, "]"), ":")) skip_through(text, "]");
  consume(text, " ");
  if (std::string_view rest = text; consume(rest, "[")) {
    if (const std::optional<int> thread = take_pid(rest); thread && consume(rest, "]")) {
      line.thread = *thread;
      text = rest;
    }
  }
  return true;
}

// glog's "E1225 09:05:06.814000 14560 file.py:1002] ", and PyTorch's bracketed form with no padding or no time.
bool glog(std::string_view& text, LogLine& line) {
  const bool is_torch = consume(text, "[");
  if (text.size() < 8 || !contains("IWEF", text.substr(0, 1))) return false;
  line.level = text.substr(0, 1);
  text.remove_prefix(1);
  const std::optional<std::int64_t> date = consume_number(text);
  if (!consume(text, " ") || (date ? *date % 10'000 > 1231 || (*date > 1231 && *date / 1'000'000 != 20) : !is_torch))
    return false;
  if (date) {
    const std::string stamp = fmt::format("{}-{} {}", *date / 100 % 100, *date % 100, before(text.substr(0, 20), " "));
    std::string_view view = stamp;
    line.time = consume_time(view);
    if (!line.time) return false;
  } else if (!contains(before(text, "]"), ".cpp:")) {
    return false;
  }
  if (!skip_through(text, "]")) return false;
  consume(text, " ");
  line.header = is_torch ? Header::kTorch : Header::kLogger;
  return true;
}

bool nccl(std::string_view& text, LogLine& line) {
  if (std::string_view rest = text; consume(rest, "[") && take_time(rest, line) && consume(rest, "] ")) {
    text = rest;
  }
  const std::string_view host = before(text.substr(0, kLongestField), ":");
  if (host.empty() || contains(host, " ")) return false;
  text.remove_prefix(host.size());
  const std::optional<int> pid = consume(text, ":") ? take_pid(text) : std::nullopt;
  const std::optional<int> thread = pid && consume(text, ":") ? take_pid(text) : std::nullopt;
  if (!thread || !consume(text, " [") || !skip_through(text, "] ") || !skip_through(text, "NCCL ")) {
    return false;
  }
  take_level(text, line.level);
  consume(text, " ");
  line.who.host = host;
  line.who.pid = pid;
  line.thread = *thread;
  line.header = Header::kNccl;
  return true;
}

// Open MPI's "[n1:4411] " and UCX's "[n1:4411:0] ", before which UCX's logger puts the seconds since 1970. The pid is
// passed over: launchers report the same process without it.
bool host_and_pid(std::string_view& text, LogLine& line) {
  if (std::string_view rest = text;
      consume(rest, "[") && consume_number(rest) && consume(rest, ".") && consume_number(rest) && consume(rest, "] ")) {
    text = rest;
  }
  if (!consume(text, "[") || text.empty() || !is_letter(text[0])) return false;
  const std::string_view host = before(text.substr(0, kLongestField), ":");
  text.remove_prefix(host.size());
  const std::string_view ids = before(text.substr(0, kLongestField), "]");
  // A host has a digit, unlike "[PID:44110]", and Open MPI pads a pid to five, unlike "[v2.py:120]".
  const bool is_name = std::ranges::any_of(host, is_digit) &&
                       std::ranges::all_of(host, [](char c) { return is_word(c) || c == '-' || c == '.'; });
  if (!is_name || ids.size() < 6 || ids.find_first_not_of(":0123456789 ") != std::string_view::npos ||
      !skip_through(text, "] ")) {
    return false;
  }
  line.who.host = host;
  line.header = Header::kLogger;
  if (std::string_view rest = text; skip_through(rest, " UCX ")) {
    skip_blanks(rest);
    if (take_level(rest, line.level)) text = trim(rest);
  }
  return true;
}

// "[proxy:0:6@n13] ", where Hydra's helper on a node speaks.
bool hydra(std::string_view& text, LogLine& line) {
  const std::string_view host = after(before(text.substr(0, kLongestField), "] "), "@");
  if (!text.starts_with("[proxy:") || host.empty() || !skip_through(text, "] ")) return false;
  line.who.host = host;
  line.header = Header::kLogger;
  return true;
}

bool take_uptime(std::string_view& text) {
  std::string_view rest = text;
  if (std::string_view tail = rest; consume(tail, "<") && consume_number(tail) && consume(tail, ">")) rest = tail;
  if (!consume(rest, "[")) return false;
  skip_blanks(rest);
  const std::optional<std::int64_t> seconds = consume_number(rest);
  constexpr std::int64_t kLongestUptime = 1'000'000'000;  // more seconds are counted from 1970
  if (!seconds || *seconds >= kLongestUptime || !consume(rest, ".") || rest.find_first_not_of("0123456789") != 6 ||
      !consume_number(rest) || !consume(rest, "]")) {
    return false;
  }
  consume(rest, " ");
  text = rest;
  return true;
}

bool dmesg(std::string_view& text, LogLine& line) {
  if (!take_uptime(text)) {
    if (text.size() < 2 || !is_letter(text[1]) || !consume(text, "[")) return false;
    if (!take_time(text, line) || !consume(text, "]")) return false;
    consume(text, " ");
  }
  line.header = Header::kKernel;
  return true;
}

// "Mar 10 11:10:00 node1 kernel: ", the same with an RFC 3339 stamp, and "STAMP|warning|kernel[-]|".
bool syslog(std::string_view& text, LogLine& line) {
  if (text.size() < 20 || (is_digit(text[0]) && text[10] != 'T') || !take_time(text, line)) return false;
  std::string_view host;
  if (consume(text, "|")) {
    if (!skip_through(text, "|")) return false;
  } else {
    if (!consume(text, " ")) return false;
    host = before(text.substr(0, kLongestField), " ");
    std::string_view word = host;
    if (take_any_level(word, line.level) || !skip_through(text, " ")) return false;
  }
  const std::size_t end = text.substr(0, kLongestField).find_first_of(": |");
  if (end == std::string_view::npos || end == 0 || text[end] == ' ') return false;
  line.header = text.starts_with("kernel") ? Header::kKernel : Header::kSyslog;
  line.who.host = host;
  text.remove_prefix(end + 1);
  consume(text, " ");
  take_uptime(text);
  return true;
}

// What follows the stamp in MindIE's " [pid] [thread] [module] [ERROR]" and MindIO's "[pid][ERROR]".
bool take_pid_and_level(std::string_view& text, LogLine& line) {
  constexpr int kMostFieldsBetween = 2;
  std::string_view rest = text;
  skip_blanks(rest);
  const std::optional<int> pid = consume(rest, "[") ? take_pid(rest) : std::nullopt;
  if (!pid || !consume(rest, "]")) return false;
  for (int field = 0; field <= kMostFieldsBetween; ++field) {
    skip_blanks(rest);
    if (!rest.starts_with('[')) return false;
    if (take_any_level(rest, line.level)) {
      line.who.pid = pid;
      text = rest;
      return true;
    }
    if (!skip_through(rest, "]")) return false;
  }
  return false;
}

// A stamp and a level in either order, bracketed or not, as most logging libraries write them.
bool logger(std::string_view& text, LogLine& line) {
  const bool level_first = take_any_level(text, line.level);
  std::string_view rest = text;
  if (level_first || rest.starts_with(" [")) skip_blanks(rest);
  const bool bracketed = consume(rest, "[");
  const bool is_stamped = take_time(rest, line);
  line.header = Header::kLogger;
  if (!is_stamped) return level_first && (consume(text, ": ") || consume(text, " "));
  // SGLang names its worker inside the brackets.
  if (bracketed && !skip_through(rest, "]")) return false;
  text = rest;
  if (!level_first && !(bracketed && take_pid_and_level(text, line))) {
    rest.remove_prefix(std::min(rest.find_first_not_of(" -|:"), rest.size()));
    if (take_any_level(rest, line.level)) {
      text = rest;
      // Loguru and its like pad the level to a column.
      if (skip_blanks(rest); consume(rest, "| ") || consume(rest, "- ")) text = rest;
    }
    // TensorFlow's "STAMP: W dir/file.cc:566] ".
    if (text.starts_with(": ") && rest.size() > 2 && contains("IWEF", rest.substr(0, 1)) && rest[1] == ' ') {
      const std::string_view level = rest.substr(0, 1);
      if (skip_through(rest, "]")) std::tie(line.level, text) = std::tie(level, rest);
    }
  }
  consume(text, " ");
  if (text.starts_with('[') && contains(before(text.substr(0, kLongestField), "]"), ".py:")) {
    skip_through(text, "]");
    consume(text, " ");
  }
  return true;
}

void take_header(std::string_view& text, LogLine& line) {
  for (const auto read : {cann, glog, nccl, host_and_pid, hydra, dmesg, syslog, logger}) {
    std::string_view rest = text;
    if (read(rest, line)) {
      text = rest;
      return;
    }
    line.time.reset();
    line.zone.reset();
    line.level = line.module = {};
    line.header = Header::kNone;
  }
}

// A script's own "[rank 3]". With a capital it is PyTorch's, and then counts within a group.
void take_rank_label(std::string_view& text, LogLine& line) {
  std::string_view rest = text;
  if (!consume(rest, "[rank ") && !consume(rest, "[RANK ") && !consume(rest, "[rank=")) return;
  const std::optional<int> rank = take_rank(rest);
  if (!rank || !consume(rest, "]")) return;
  if (!line.who.rank) line.who.rank = rank;
  consume(rest, ":");
  consume(rest, " ");
  text = rest;
}

bool starts_record(std::string_view text) {
  if (text.starts_with("[rank") || text.starts_with("[default")) {
    Who who;
    peel_prefixes(text, who);
    return who.rank || who.local_rank;
  }
  LogLine line;
  return text.starts_with("[ERROR]") && cann(text, line);
}

// Where the record that `body` belongs to ends.
std::size_t record_length(std::string_view body) {
  std::size_t length = body.size();
  for (std::size_t at = body.find('[', 1); at != std::string_view::npos; at = body.find('[', at + 1)) {
    if (starts_record(body.substr(at, kLongestField))) {
      length = at;
      break;
    }
  }
  // A progress bar ends at the bracket that closes its rate.
  if (const std::size_t bar = body.substr(0, length).find("%|"); bar != std::string_view::npos) {
    const std::size_t end = body.substr(0, length).find(']', bar);
    if (end != std::string_view::npos) length = end + 1;
  }
  return length;
}

}  // namespace

LogLine take_record(std::string_view& text) {
  LogLine line;
  std::string_view rest = text;
  peel_prefixes(rest, line.who);
  take_header(rest, line);
  // A platform that stamps every line puts its header outside PyTorch's prefix, and mpirun outside its own.
  if (line.header != Header::kNone &&
      (rest.starts_with("[rank") || (rest.starts_with('[') && contains(rest.substr(0, 24), "]<std"))))
    peel_prefixes(rest, line.who);
  take_rank_label(rest, line);
  line.body = rest.substr(0, record_length(rest));
  line.text = text.substr(0, text.size() - rest.size() + line.body.size());
  text.remove_prefix(line.text.size());
  return line;
}

}  // namespace faultline
