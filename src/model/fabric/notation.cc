#include "model/fabric/notation.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "base/strings.h"

namespace faultline::fabric {
namespace {

struct SpeedFacts {
  std::string_view name;
  double gigabits;
  std::uint64_t mask;
};

// In the order of Speed. QDR and slower lose a fifth to their coding, which the nominal rates hide.
constexpr std::array<SpeedFacts, 11> kSpeeds = {{{"", 0, 0},
                                                 {"SDR", 2.5, 0x1},
                                                 {"DDR", 5, 0x2},
                                                 {"QDR", 10, 0x4},
                                                 {"FDR10", 10.3, 0x10000},
                                                 {"FDR", 14, 0x100},
                                                 {"EDR20", 20, 0x20000},
                                                 {"EDR", 25, 0x200},
                                                 {"HDR", 50, 0x400},
                                                 {"NDR", 100, 0x800},
                                                 {"XDR", 200, 0x1000000}}};
constexpr std::array<int, 5> kLanesOfWidthBit = {1, 4, 8, 12, 2};
constexpr int kMostLanes = 12;

Speed parse_speed(std::string_view text) {
  for (std::size_t i = 1; i < kSpeeds.size(); ++i) {
    if (text == kSpeeds[i].name) return static_cast<Speed>(i);
  }
  // Tools print either the nominal rate or the signalling rate, which is up to 7% above it.
  const double gigabits = to_double(text).value_or(0);
  for (std::size_t i = kSpeeds.size() - 1; i > 0; --i) {
    if (gigabits >= kSpeeds[i].gigabits && gigabits < kSpeeds[i].gigabits * 1.1) return static_cast<Speed>(i);
  }
  return Speed::kUnknown;
}

std::optional<PciAddress> make_pci(std::uint64_t domain, std::uint64_t bus, std::uint64_t device,
                                   std::uint64_t function) {
  if (domain > 0xfffff || bus > 0xff || device > 0x1f || function > 0xff) return std::nullopt;
  return PciAddress{static_cast<std::uint32_t>(domain), static_cast<std::uint8_t>(bus),
                    static_cast<std::uint8_t>(device), static_cast<std::uint8_t>(function)};
}

std::string_view digits_at(std::string_view text, std::size_t& at) {
  while (at + 1 < text.size() && text[at] == '0' && is_digit(text[at + 1])) ++at;
  const std::size_t start = at;
  while (at < text.size() && is_digit(text[at])) ++at;
  return text.substr(start, at - start);
}

}  // namespace

std::string format_guid(Guid guid) { return fmt::format("0x{:016x}", guid); }

std::optional<Guid> parse_guid(std::string_view text) {
  std::string plain;
  if (contains(text, ":")) {
    plain = text;
    std::erase(plain, ':');
    if (trim(plain).size() != 16) return std::nullopt;
    text = plain;
  }
  const std::optional<Guid> guid = to_hex(text);
  return guid == Guid{0} ? std::nullopt : guid;
}

std::string format_pci(const PciAddress& address) {
  return fmt::format("{:04x}:{:02x}:{:02x}.{:x}", address.domain, address.bus, address.device, address.function);
}

std::optional<PciAddress> parse_pci(std::string_view text) {
  text = trim(text);
  constexpr std::size_t kShortForm = 7;
  if (text.size() < kShortForm) return std::nullopt;
  const std::string_view tail = text.substr(text.size() - kShortForm);
  std::string_view head = text.substr(0, text.size() - kShortForm);
  if (tail[2] != ':' || tail[5] != '.' || (!head.empty() && head.back() != ':')) return std::nullopt;
  const auto domain = head.empty() ? std::optional<std::uint64_t>(0) : to_hex(head.substr(0, head.size() - 1));
  const auto bus = to_hex(tail.substr(0, 2));
  const auto device = to_hex(tail.substr(3, 2));
  const auto function = to_hex(tail.substr(6));
  return domain && bus && device && function ? make_pci(*domain, *bus, *device, *function) : std::nullopt;
}

std::optional<PciAddress> pci_in_label(std::string_view label) {
  const auto field = [&](std::string_view letter) {
    return consume(label, letter) ? consume_number(label) : std::nullopt;
  };
  const auto bus = field("B");
  const auto device = field("D");
  const auto function = field("F");
  return bus && device && function ? make_pci(0, *bus, *device, *function) : std::nullopt;
}

double Rate::gigabits() const { return lanes * kSpeeds[static_cast<std::size_t>(speed)].gigabits; }

void RateSet::add(Rate rate) {
  if (rate.lanes > 0) lanes |= 1U << rate.lanes;
  if (rate.speed != Speed::kUnknown) speeds |= 1U << static_cast<unsigned>(rate.speed);
}

Rate RateSet::best() const {
  if (lanes == 0 || speeds == 0) return {};
  return {static_cast<std::uint8_t>(std::bit_width(lanes) - 1), static_cast<Speed>(std::bit_width(speeds) - 1)};
}

RateSet rates_in_masks(std::uint64_t widths, std::uint64_t speeds) {
  RateSet set;
  for (std::size_t bit = 0; bit < kLanesOfWidthBit.size(); ++bit) {
    if ((widths >> bit & 1) != 0) set.add({.lanes = static_cast<std::uint8_t>(kLanesOfWidthBit[bit])});
  }
  for (std::size_t i = 1; i < kSpeeds.size(); ++i) {
    if ((speeds & kSpeeds[i].mask) != 0) set.add({.speed = static_cast<Speed>(i)});
  }
  return set;
}

std::string format_rate(Rate rate) {
  return fmt::format("{}x{}", rate.lanes, kSpeeds[static_cast<std::size_t>(rate.speed)].name);
}

Rate parse_rate(std::string_view text) {
  const std::size_t cross = text.find_first_of("xX");
  return cross == std::string_view::npos ? Rate{} : parse_rate(text.substr(0, cross), text.substr(cross + 1));
}

Rate parse_rate(std::string_view width, std::string_view speed) {
  width = trim(width);
  const std::int64_t lanes = consume_number(width).value_or(0);
  return {static_cast<std::uint8_t>(lanes <= kMostLanes ? lanes : 0), parse_speed(trim(speed))};
}

bool is_factory_description(std::string_view description) {
  constexpr std::array<std::string_view, 7> kMarks = {"Mellanox Tech", "ConnectX", "BlueField", "Infiniscale",
                                                      "InfiniHost",    "QLogic ",  "Connect-IB"};
  // "gpu07 ConnectX-7" names its host; "MT4129 ConnectX7" and "NVIDIA ConnectX-8" do not.
  const std::string_view first = before(description, " ");
  if (first.empty() || first == "NVIDIA" || first == "Nvidia" || description.ends_with("Technologies")) return true;
  if (first.size() > 4 && first.starts_with("MT") && to_int(first.substr(2))) return true;
  return std::ranges::any_of(kMarks, [&](std::string_view mark) { return description.starts_with(mark); });
}

std::string switch_name_in(std::string_view description) {
  if (!description.starts_with("MF0;")) return std::string(description);
  const std::string_view rest = after(description, ";");
  std::string_view boards = after(after(rest, ":"), "/");
  if (boards == "U1") boards = {};
  if (boards.ends_with("/U1")) boards.remove_suffix(3);
  return boards.empty() ? std::string(before(rest, ":")) : fmt::format("{}/{}", before(rest, ":"), boards);
}

bool natural_less(std::string_view a, std::string_view b) {
  std::size_t i = 0;
  std::size_t j = 0;
  while (i < a.size() && j < b.size()) {
    if (is_digit(a[i]) && is_digit(b[j])) {
      const std::string_view x = digits_at(a, i);
      const std::string_view y = digits_at(b, j);
      if (x != y) return x.size() != y.size() ? x.size() < y.size() : x < y;
    } else if (a[i++] != b[j++]) {
      return a[i - 1] < b[j - 1];
    }
  }
  return i == a.size() && j == b.size() ? a < b : i == a.size();
}

}  // namespace faultline::fabric
