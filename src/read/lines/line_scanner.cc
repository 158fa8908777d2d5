#include "read/lines/line_scanner.h"

#include <algorithm>

#include "base/strings.h"
#include "read/lines/byte_vectors.h"

namespace faultline {
namespace {

bool is_line_end(char c) { return c == '\n' || c == '\r'; }

}  // namespace

std::vector<std::string_view> Candidate::lines_before(std::size_t count) const {
  std::vector<std::string_view> lines;
  std::string_view rest = block.substr(0, text.data() - block.data());
  while (!rest.empty() && lines.size() < count) {
    const std::size_t start = rest.find_last_of("\r\n") + 1;
    if (!trim(rest.substr(start)).empty()) lines.insert(lines.begin(), rest.substr(start));
    rest = rest.substr(0, start == 0 ? 0 : start - 1);
  }
  return lines;
}

std::vector<std::string_view> Candidate::lines_after(std::size_t count) const {
  std::vector<std::string_view> lines;
  std::string_view rest = block.substr(text.data() + text.size() - block.data());
  while (!rest.empty() && lines.size() < count) {
    const std::size_t length = std::find_if(rest.begin(), rest.end(), is_line_end) - rest.begin();
    if (!trim(rest.substr(0, length)).empty()) lines.push_back(rest.substr(0, length));
    rest.remove_prefix(std::min(length + 1, rest.size()));
  }
  return lines;
}

void LineScanner::scan(std::string_view block, std::span<const Hit> hits, std::int64_t newlines, const Visit& visit,
                       std::size_t all_from) {
  const std::int64_t first_number = number_;
  auto hit = hits.begin();
  std::size_t counted = 0;   // line ends before this are in number_
  std::size_t next = 0;      // where the next unvisited line starts
  std::size_t line_end = 0;  // the next '\n'; kept, since one line may hold a million progress bars
  while (next < block.size() && (following_ || hit != hits.end() || all_from < block.size())) {
    std::size_t start = next;
    if (!following_) {
      start = std::max(std::min<std::size_t>(hit == hits.end() ? all_from : hit->end - 1, all_from), next);
      while (start > next && !is_line_end(block[start - 1])) --start;
    }
    if (line_end <= start) line_end = std::min(block.find('\n', start), block.size());
    const std::string_view line = block.substr(start, line_end - start);
    const std::string_view text = line.substr(0, line.find('\r'));
    next = start + text.size() + 1;
    const auto last_hit = std::find_if(hit, hits.end(), [&](const Hit& later) { return later.end > next; });
    number_ += count_newlines(block.substr(counted, start - counted));
    counted = start;
    if (!text.empty()) following_ = visit({.text = text, .number = number_, .hits = {hit, last_hit}, .block = block});
    hit = last_hit;
  }
  number_ = first_number + newlines;
}

}  // namespace faultline
