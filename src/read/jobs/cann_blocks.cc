#include "read/jobs/cann_blocks.h"

#include "base/strings.h"
#include "read/jobs/fields.h"

namespace faultline {
namespace {

constexpr std::int64_t kLongestBlock = 60;

// "EI0002", "E30003" or "EZ9999", then ':' or '['.
bool starts_with_code(std::string_view text) {
  return text.size() > 6 && text[0] == 'E' && is_word(text[1]) && to_int(text.substr(2, 4)) &&
         (text[6] == ':' || text[6] == '[');
}

// "(PID:324036, Device:2, RankID:6)"
void read_tag(std::string_view text, Who& who) {
  const std::string_view tag = after(text, "(PID:");
  who.pid = pid_after(text, "(PID:");
  if (const auto device = rank_after(tag, "Device:")) who.device = device;
  if (!who.rank) who.rank = rank_after(tag, "RankID:");
}

bool continues_block(std::string_view body) {
  return body.starts_with(' ') || body.starts_with('\t') || body.starts_with("]") || body.starts_with("[Error]") ||
         body.starts_with("there are") || starts_with_code(body);
}

}  // namespace

std::string_view without_fixed_advice(std::string_view text) {
  for (const std::string_view heading : {"Possible Cause:", "Solution:", "Possible Reason:"})
    text = before(text, heading);
  return text;
}

void CannBlocks::attribute(LogLine& line, const Candidate& candidate) {
  const std::string_view body = line.body;
  const bool is_unnamed = !line.who.pid && !line.who.rank;
  if (contains(body, "(PID:")) {
    read_tag(body, line.who);
  } else if (const auto pid = pid_after(body, "[PID: ")) {
    if (is_unnamed && pid == speaker_.pid) line.who = speaker_;
    line.who.pid = pid;
    std::string_view stamp = after(after(body, "[PID: "), "] ");
    if (const std::optional<Time> time = consume_time(stamp)) line.time = time;
  } else if (continues_block(body)) {
    if (is_unnamed && line.header == Header::kNone && line.number - last_line_ < kLongestBlock) line.who = speaker_;
    std::string_view stamp = starts_with_code(body) ? trim(body.substr(7)) : "";
    if (const std::optional<Time> time = consume_time(stamp)) line.time = time;
    return;
  } else if (line.level == "E" ||
             (line.header != Header::kCann && contains_any(before(body, " "), {"Error", "Exception"}))) {
    // torch_npu's tag comes on the line after the exception that it belongs to.
    for (std::string_view next : candidate.lines_after(1)) {
      const LogLine tagged = take_record(next);
      const std::optional<int> rank = tagged.who.rank ? tagged.who.rank : rank_after(tagged.body, "RankID:");
      const bool is_another = (line.who.rank && rank && rank != line.who.rank) || line.who.pid;
      if (!tagged.body.starts_with("(PID:") || is_another) continue;
      read_tag(tagged.body, line.who);
      if (!line.time) line.time = tagged.time;
    }
    if (!line.who.pid) last_line_ = -kLongestBlock;
  } else {
    return;
  }
  if (!line.who.pid) return;
  speaker_ = line.who;
  last_line_ = line.number;
}

}  // namespace faultline
