#include "read/lines/byte_vectors.h"

#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <utility>

namespace faultline {
namespace {

using NarrowBytes = signed char __attribute__((vector_size(16)));

template <typename Bytes>
[[gnu::always_inline]] inline std::int64_t count_newlines_in(std::string_view text) {
  constexpr std::size_t kStep = 4 * sizeof(Bytes);
  constexpr std::size_t kMostRounds = 31;  // before a lane could overflow
  std::int64_t count = 0;
  while (text.size() >= kStep) {
    const std::size_t rounds = std::min(text.size() / kStep, kMostRounds);
    Bytes lanes{};
    for (const char* at = text.data(); at != text.data() + rounds * kStep; at += kStep) {
#pragma GCC unroll 4
      for (std::size_t i = 0; i < kStep; i += sizeof(Bytes)) {
        Bytes bytes;
        std::memcpy(&bytes, at + i, sizeof(Bytes));
        lanes -= bytes == '\n';
      }
    }
    for (std::size_t lane = 0; lane < sizeof(Bytes); ++lane) count += lanes[lane];
    text.remove_prefix(rounds * kStep);
  }
  return count + std::count(text.begin(), text.end(), '\n');
}

// Where the literal has the byte that logs have least, other than at `taken`; 0 if there is no other place.
std::size_t rarest_place(std::string_view literal, std::size_t taken) {
  constexpr std::string_view kCommonestFirst = " 0123456789:.,-=_[]()etaoirnsclumdphkfgybvwEINTOFRCSALMDUPxzjqHKGB";
  std::size_t place = 0;
  std::size_t rarity = 0;
  for (std::size_t i = 0; i < literal.size(); ++i) {
    if (i == taken || kCommonestFirst.find(literal[i]) < rarity) continue;
    place = i;
    rarity = kCommonestFirst.find(literal[i]);
  }
  return place;
}

template <typename Bytes>
[[gnu::always_inline]] inline std::size_t find_by_rare_bytes_in(std::string_view text, std::string_view literal,
                                                                std::size_t from) {
  constexpr std::size_t kStep = 8 * sizeof(Bytes);
  if (from + kStep + literal.size() > text.size()) return text.find(literal, from);
  const std::size_t first = rarest_place(literal, literal.size());
  const std::size_t second = rarest_place(literal, first);
  const auto first_byte = static_cast<signed char>(literal[first]);
  const auto second_byte = static_cast<signed char>(literal[second]);
  // The first step is cut short, so that in the later ones half of the loads are aligned.
  std::size_t step = kStep - reinterpret_cast<std::uintptr_t>(text.data() + from + first) % sizeof(Bytes);
  for (; from + kStep + literal.size() <= text.size(); from += std::exchange(step, kStep)) {
    Bytes both{};
#pragma GCC unroll 8
    for (std::size_t i = 0; i < kStep; i += sizeof(Bytes)) {
      Bytes firsts;
      Bytes seconds;
      std::memcpy(&firsts, text.data() + from + i + first, sizeof(Bytes));
      std::memcpy(&seconds, text.data() + from + i + second, sizeof(Bytes));
      both |= (firsts == first_byte) & (seconds == second_byte);
    }
    std::array<std::uint64_t, sizeof(Bytes) / 8> words;
    std::memcpy(words.data(), &both, sizeof(Bytes));
    std::uint64_t any = 0;
    for (const std::uint64_t word : words) any |= word;
    if (any == 0) continue;
    const std::size_t at = text.substr(from, kStep + literal.size() - 1).find(literal);
    if (at != std::string_view::npos) return from + at;
  }
  return text.find(literal, from);
}

constexpr std::size_t kMaskBytes = 64;

// Bit i says whether bytes[i] is '\n'.
std::uint64_t newline_mask(const char* bytes) {
#if defined(__x86_64__)
  const auto part = [&](int at) {
    const __m128i sixteen = _mm_loadu_si128(reinterpret_cast<const __m128i*>(bytes + at));
    return static_cast<std::uint64_t>(_mm_movemask_epi8(_mm_cmpeq_epi8(sixteen, _mm_set1_epi8('\n')))) << at;
  };
  return part(0) | part(16) | part(32) | part(48);
#elif defined(__aarch64__)
  const uint8x16_t bits = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201));
  const auto part = [&](int at) {
    return vandq_u8(vceqq_u8(vld1q_u8(reinterpret_cast<const std::uint8_t*>(bytes + at)), vdupq_n_u8('\n')), bits);
  };
  const uint8x16_t sums = vpaddq_u8(vpaddq_u8(part(0), part(16)), vpaddq_u8(part(32), part(48)));
  return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(sums, sums)), 0);
#else
  std::uint64_t mask = 0;
  for (std::size_t i = 0; i < kMaskBytes; ++i) mask |= std::uint64_t{bytes[i] == '\n'} << i;
  return mask;
#endif
}

template <auto mask_at>
[[gnu::always_inline]] inline std::span<const std::uint32_t> find_newlines_with(std::string_view text,
                                                                                std::vector<std::uint32_t>& storage) {
  constexpr std::size_t kStretch = 32 * kMaskBytes;  // between two checks for room
  constexpr std::uint64_t kTopBit = std::uint64_t{1} << 63U;
  std::size_t count = 0;
  for (std::size_t at = 0; at < text.size();) {
    if (storage.size() <= count + kStretch) storage.resize(2 * (count + kStretch));
    std::uint32_t* const found = storage.data();
    const std::size_t end = std::min(at + kStretch, text.size());
    for (; at + kMaskBytes <= end; at += kMaskBytes) {
      // Whether a line ends here cannot be predicted, so the first end is written without asking.
      std::uint64_t mask = mask_at(text.data() + at);
      found[count] = static_cast<std::uint32_t>(at + std::countr_zero(mask | kTopBit));
      count += mask != 0 ? 1 : 0;
      while ((mask &= mask - 1) != 0) found[count++] = static_cast<std::uint32_t>(at + std::countr_zero(mask));
    }
    for (; at < end; ++at) {
      if (text[at] == '\n') found[count++] = static_cast<std::uint32_t>(at);
    }
  }
  return {storage.data(), count};
}

#if defined(__x86_64__)
using WideBytes = signed char __attribute__((vector_size(32)));

[[gnu::target("avx2")]] std::int64_t count_newlines_wide(std::string_view text) {
  return count_newlines_in<WideBytes>(text);
}

[[gnu::target("avx2")]] std::size_t find_by_rare_bytes_wide(std::string_view text, std::string_view literal,
                                                            std::size_t from) {
  return find_by_rare_bytes_in<WideBytes>(text, literal, from);
}

[[gnu::target("avx2")]] inline std::uint64_t newline_mask_wide(const char* bytes) {
  const auto* const halves = reinterpret_cast<const __m256i*>(bytes);
  const __m256i newlines = _mm256_set1_epi8('\n');
  const std::uint32_t low = _mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256(halves), newlines));
  const std::uint32_t high = _mm256_movemask_epi8(_mm256_cmpeq_epi8(_mm256_loadu_si256(halves + 1), newlines));
  return std::uint64_t{high} << 32U | low;
}

[[gnu::target("avx2")]] std::span<const std::uint32_t> find_newlines_wide(std::string_view text,
                                                                          std::vector<std::uint32_t>& storage) {
  return find_newlines_with<newline_mask_wide>(text, storage);
}
#endif

}  // namespace

std::int64_t count_newlines(std::string_view text) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2")) return count_newlines_wide(text);
#endif
  return count_newlines_in<NarrowBytes>(text);
}

std::size_t find_by_rare_bytes(std::string_view text, std::string_view literal, std::size_t from) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2")) return find_by_rare_bytes_wide(text, literal, from);
#endif
  return find_by_rare_bytes_in<NarrowBytes>(text, literal, from);
}

std::span<const std::uint32_t> find_newlines(std::string_view text, std::vector<std::uint32_t>& storage) {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2")) return find_newlines_wide(text, storage);
#endif
  return find_newlines_with<newline_mask>(text, storage);
}

}  // namespace faultline
