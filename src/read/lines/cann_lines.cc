#include "read/lines/cann_lines.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "read/lines/byte_vectors.h"

namespace faultline {
namespace {

static_assert(std::endian::native == std::endian::little);

// Its first eight bytes.
constexpr std::uint64_t word_of(std::string_view text) {
  std::uint64_t word = 0;
  for (std::size_t i = 0; i < 8 && i < text.size(); ++i) word |= static_cast<std::uint64_t>(text[i]) << (8 * i);
  return word;
}

// A module that is not listed is searched in full, so a new or renamed one costs time and loses nothing.
constexpr std::array kChattyModules = {word_of("RUNTIME("), word_of("ASCENDCL"), word_of("OP("),
                                       word_of("GE("),      word_of("FE("),      word_of("TBE("),
                                       word_of("TEFUSION"), word_of("APP("),     word_of("PROFILIN")};

// The modules by their hashes, which a static_assert shows to differ.
constexpr std::size_t slot_of_module(std::uint64_t module) { return module * 0x9E3779B97F4A7C15 >> 58U; }
constexpr auto kChattyBySlot = [] {
  std::array<std::uint64_t, 64> table{};
  table.fill(kChattyModules[0]);
  for (const std::uint64_t module : kChattyModules) table[slot_of_module(module)] = module;
  return table;
}();
static_assert(std::ranges::all_of(kChattyModules, [](std::uint64_t module) {
  return kChattyBySlot[slot_of_module(module)] == module;
}));

bool is_chatter(std::string_view line) {
  if (line.size() < 16) return false;
  const auto word_at = [&line](std::size_t at) {
    std::uint64_t word = 0;
    std::memcpy(&word, line.data() + at, sizeof(word));
    return word;
  };
  constexpr std::uint64_t kDebug = word_of("[DEBUG] ");
  constexpr std::uint64_t kInfo = word_of("[INFO] ");
  const bool is_debug = word_at(0) == kDebug;
  if (!is_debug && word_at(0) << 8U != kInfo << 8U) return false;
  std::uint64_t module = word_at(is_debug ? 8 : 7);
  // Clears what follows the first '('. Modules come in no order, so none of this branches.
  constexpr std::uint64_t kEachByte = 0x0101010101010101;
  const std::uint64_t others = module ^ (kEachByte * '(');
  const std::uint64_t brackets = (others - kEachByte) & ~others & (kEachByte * 0x80);
  module &= brackets ^ (brackets - 1);
  return kChattyBySlot[slot_of_module(module)] == module;
}

// "[INFO] RUNTIME(", and not a script's "[INFO] loading" or "[ERROR] 2025-".
bool starts_as_cann(std::string_view line) {
  const auto is_capital = [](char c) { return c >= 'A' && c <= 'Z'; };
  if (line.size() < 12 || line[0] != '[') return false;
  for (std::size_t end = 5; end <= 8; ++end) {  // from "[INFO]" to "[WARNING]"
    if (line[end] == ']') return line[end + 1] == ' ' && is_capital(line[end + 2]) && is_capital(line[end + 3]);
  }
  return false;
}

}  // namespace

bool CannLines::sort(std::string_view block) {
  const std::span<const std::uint32_t> ends = find_newlines(block, line_ends_);
  newlines_ = std::ssize(ends);
  kept_.clear();
  kept_lines_.clear();
  for (std::size_t i = 0, start = 0; start < block.size(); ++i) {
    const std::size_t end = i < ends.size() ? ends[i] + 1 : block.size();
    const std::string_view line(block.data() + start, end - start);
    start = end;
    if (is_chatter(line) || line == "\n") continue;
    if (!starts_as_cann(line)) return false;
    kept_ += line;
    kept_lines_.push_back({static_cast<std::uint32_t>(kept_.size()), static_cast<std::uint32_t>(end - kept_.size())});
  }
  return true;
}

void CannLines::find_beside_chatter(const LiteralSet& literals, std::vector<Hit>& hits) {
  literals.find(kept_, kept_hits_);
  auto line = kept_lines_.cbegin();
  for (const Hit& hit : kept_hits_) {
    while (line->end_in_kept < hit.end) ++line;
    hits.push_back({hit.end + line->dropped_before, hit.literal});
  }
}

}  // namespace faultline
