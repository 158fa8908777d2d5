#include "model/fabric/counters.h"

#include <algorithm>
#include <string>

#include "base/strings.h"

namespace faultline::fabric {
namespace {

struct Spelling {
  std::string_view name;  // in lower case, without underscores
  CounterName meaning;
};

constexpr std::array<Spelling, 14> kSpellings = {{
    {"symbolerrorcounter", {Counter::kSymbolErrors, 16}},
    {"portrcverrors", {Counter::kReceiveErrors, 16}},
    {"portlocalphysicalerrors", {Counter::kLocalPhysicalErrors, 16}},
    {"locallinkintegrityerrors", {Counter::kIntegrityErrors, 4}},
    {"portfecuncorrectableblockcounter", {Counter::kUncorrectableBlocks, 32}},
    {"linkerrorrecoverycounter", {Counter::kRecoveries, 8}},
    {"linkdownedcounter", {Counter::kLinkDowns, 8}},
    {"linkdowncounter", {Counter::kLinkDowns, 8}},
    {"excessivebufferoverrunerrors", {Counter::kBufferOverruns, 4}},
    {"excessivebuffererrors", {Counter::kBufferOverruns, 4}},
    {"portxmitdiscards", {Counter::kDiscards, 16}},
    {"portxmitdiscard", {Counter::kDiscards, 16}},
    {"portxmitwait", {Counter::kTransmitWait, 32}},
    {"portxmitpkts", {Counter::kTransmitPackets, 32}},
}};

}  // namespace

std::optional<CounterName> counter_named(std::string_view name) {
  std::string plain = lower(trim(name));
  std::erase(plain, '_');
  for (const Spelling& spelling : kSpellings) {
    std::string_view rest = plain;
    if (!consume(rest, spelling.name)) continue;
    if (rest.empty()) return spelling.meaning;
    if (rest == "ext" || rest == "extended") return CounterName{spelling.meaning.counter};
  }
  return std::nullopt;
}

void Counters::record(CounterName name, std::uint64_t value) {
  if (value >> 63 != 0) {
    if (is_full(name.counter)) set(name.counter, 0);  // the narrow counter is that same underflow, clamped
    return;
  }
  if (has(name.counter) && value <= (*this)[name.counter]) return;
  set(name.counter, value, name.bits < 64 && value == (std::uint64_t{1} << name.bits) - 1);
}

void Counters::set(Counter counter, std::uint64_t value, bool full) {
  values_[static_cast<std::size_t>(counter)] = value;
  known_ |= bit(counter);
  full_ = full ? full_ | bit(counter) : full_ & ~bit(counter);
}

void Counters::merge(const Counters& other) {
  for (std::size_t i = 0; i < kCounterCount; ++i) {
    const auto counter = static_cast<Counter>(i);
    if (other.has(counter) && (!has(counter) || other[counter] > values_[i])) {
      set(counter, other[counter], other.is_full(counter));
    }
  }
}

Counters Counters::since(const Counters& earlier) const {
  Counters growth;
  for (std::size_t i = 0; i < kCounterCount; ++i) {
    const auto counter = static_cast<Counter>(i);
    if (!has(counter) || !earlier.has(counter) || earlier.is_full(counter)) {
      if (has(counter) && earlier.has(counter) && values_[i] < earlier[counter]) growth.set(counter, values_[i]);
      continue;
    }
    // A full narrow counter below an earlier wide one was not reset: another tool read it.
    if (is_full(counter) && values_[i] < earlier[counter]) continue;
    growth.set(counter, values_[i] >= earlier[counter] ? values_[i] - earlier[counter] : values_[i]);
  }
  return growth;
}

Counters Counters::without_errors() {
  Counters zeros;
  for (const Counter counter :
       {Counter::kSymbolErrors, Counter::kReceiveErrors, Counter::kIntegrityErrors, Counter::kRecoveries,
        Counter::kLinkDowns, Counter::kBufferOverruns, Counter::kDiscards, Counter::kTransmitWait}) {
    zeros.set(counter, 0);
  }
  return zeros;
}

}  // namespace faultline::fabric
