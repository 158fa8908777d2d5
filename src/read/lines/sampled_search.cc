#include "read/lines/sampled_search.h"

#include <algorithm>
#include <cstring>

namespace faultline {
namespace {

std::uint64_t eight_bytes(const char* at) {
  std::uint64_t bytes = 0;
  std::memcpy(&bytes, at, sizeof bytes);
  return bytes;
}

std::size_t hash(std::uint64_t bytes, unsigned shift) { return bytes * 0x9E3779B97F4A7C15U >> shift; }

}  // namespace

SampledSearch::SampledSearch(std::size_t literals)
    : shift_(literals <= 64 ? 64 - 15 : 64 - 18), is_piece_(std::size_t{1} << (64 - shift_)) {}

void SampledSearch::add(std::string_view literal, std::uint32_t id) {
  for (std::uint32_t offset = 0; offset < kStride; ++offset) {
    const std::uint64_t bytes = eight_bytes(literal.data() + offset);
    is_piece_[hash(bytes, shift_)] = 1;
    pieces_.insert(std::ranges::upper_bound(pieces_, bytes, {}, &Piece::bytes), {bytes, literal, offset, id});
  }
}

void SampledSearch::confirm(std::string_view text, std::size_t at, std::vector<Hit>& hits) const {
  const std::uint64_t bytes = eight_bytes(text.data() + at);

  for (const Piece& piece : std::ranges::equal_range(pieces_, bytes, {}, &Piece::bytes)) {
    if (at < piece.offset || !text.substr(at - piece.offset).starts_with(piece.literal)) continue;
    hits.push_back({static_cast<std::uint32_t>(at - piece.offset + piece.literal.size()), piece.id});
  }
}

void SampledSearch::find(std::string_view text, std::vector<Hit>& hits) const {
  constexpr std::size_t kBatch = 8;  // samples to one branch
  const std::uint8_t* const is_piece = is_piece_.data();
  const unsigned shift = shift_;
  const auto try_at = [&](std::size_t sample) {
    if (is_piece[hash(eight_bytes(text.data() + sample), shift)] != 0) confirm(text, sample, hits);
  };
  std::size_t at = 0;
  for (; at + kBatch * kStride + sizeof(std::uint64_t) <= text.size(); at += kBatch * kStride) {
    unsigned any = 0;
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kBatch; ++i) any |= is_piece[hash(eight_bytes(text.data() + at + i * kStride), shift)];
    if (any == 0) continue;
    for (std::size_t i = 0; i < kBatch; ++i) try_at(at + i * kStride);
  }
  for (; at + sizeof(std::uint64_t) <= text.size(); at += kStride) try_at(at);
}

}  // namespace faultline
