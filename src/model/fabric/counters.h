// What a port has counted, under one set of names whichever tool read it.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

#include "base/names.h"

namespace faultline::fabric {

enum class Counter : std::uint8_t {
  kSymbolErrors,
  kReceiveErrors,
  kLocalPhysicalErrors,
  kIntegrityErrors,
  kUncorrectableBlocks,
  kRecoveries,
  kLinkDowns,
  kBufferOverruns,
  kDiscards,
  kTransmitWait,
  kTransmitPackets,
};
constexpr auto names_of(Counter) {
  return std::array{"symbol_errors",    "receive_errors",       "local_physical_errors",
                    "integrity_errors", "uncorrectable_blocks", "recoveries",
                    "link_downs",       "buffer_overruns",      "discards",
                    "transmit_wait",    "transmit_packets"};
}
inline constexpr std::size_t kCounterCount = names_of(Counter{}).size();

// One of the names that tools give a counter. Most counters exist twice: narrow, and 64 bits wide.
struct CounterName {
  Counter counter = Counter::kSymbolErrors;
  int bits = 64;
};

// Knows the spellings of db_csv, perfquery, ibqueryerrors and ibdiagnet2.pm; nothing for a counter of no interest.
[[nodiscard]] std::optional<CounterName> counter_named(std::string_view name);

class Counters {
 public:
  // Keeps the larger of a counter's narrow and wide values, since either may be stuck. Drops an underflow.
  void record(CounterName name, std::uint64_t value);
  void set(Counter counter, std::uint64_t value, bool full = false);
  void merge(const Counters& other);

  [[nodiscard]] bool empty() const { return known_ == 0; }
  [[nodiscard]] bool has(Counter counter) const { return (known_ & bit(counter)) != 0; }
  // It has reached its maximum, and counts no more.
  [[nodiscard]] bool is_full(Counter counter) const { return (full_ & bit(counter)) != 0; }
  [[nodiscard]] std::uint64_t operator[](Counter counter) const { return values_[static_cast<std::size_t>(counter)]; }

  // What was counted since `earlier`. A counter that fell was reset, so all of its value is new.
  [[nodiscard]] Counters since(const Counters& earlier) const;
  // Every error counter at zero: what ibqueryerrors means by leaving a port out.
  [[nodiscard]] static Counters without_errors();

 private:
  static unsigned bit(Counter counter) { return 1U << static_cast<unsigned>(counter); }

  std::array<std::uint64_t, kCounterCount> values_{};
  std::uint16_t known_ = 0;
  std::uint16_t full_ = 0;
};

// Bit error rates before error correction, after it, and after retransmission too. 0 is none, or not measured.
struct ErrorRates {
  double raw = 0;
  double effective = 0;
  double symbol = 0;

  bool operator==(const ErrorRates&) const = default;
};

}  // namespace faultline::fabric
