// How fabric tools spell GUIDs, PCI addresses, rates and names.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace faultline::fabric {

using Guid = std::uint64_t;

// "0x0002c90300000118"
[[nodiscard]] std::string format_guid(Guid guid);
// From hex digits, with "0x", or in groups as sysfs has them ("0002:c903:0000:0118"). Nothing for 0.
[[nodiscard]] std::optional<Guid> parse_guid(std::string_view text);

struct PciAddress {
  std::uint32_t domain = 0;
  std::uint8_t bus = 0;
  std::uint8_t device = 0;
  std::uint8_t function = 0;

  auto operator<=>(const PciAddress&) const = default;
};

// "0000:b8:00.0"
[[nodiscard]] std::string format_pci(const PciAddress& address);
// From "0000:b8:00.0" or "b8:00.0".
[[nodiscard]] std::optional<PciAddress> parse_pci(std::string_view text);
// From an adapter port's label, "B184D0F0/0/0/1", whose numbers are decimal.
[[nodiscard]] std::optional<PciAddress> pci_in_label(std::string_view label);

// Of one lane, slowest first.
enum class Speed : std::uint8_t { kUnknown, kSdr, kDdr, kQdr, kFdr10, kFdr, kEdr20, kEdr, kHdr, kNdr, kXdr };

struct Rate {
  std::uint8_t lanes = 0;
  Speed speed = Speed::kUnknown;

  [[nodiscard]] bool known() const { return lanes > 0 && speed != Speed::kUnknown; }
  [[nodiscard]] double gigabits() const;
  auto operator<=>(const Rate&) const = default;
};

// The widths and speeds that a port supports: bit n stands for n lanes, or for the n-th Speed.
struct RateSet {
  std::uint16_t lanes = 0;
  std::uint16_t speeds = 0;

  void add(Rate rate);
  [[nodiscard]] Rate best() const;
  friend RateSet operator&(RateSet a, RateSet b) {
    return {static_cast<std::uint16_t>(a.lanes & b.lanes), static_cast<std::uint16_t>(a.speeds & b.speeds)};
  }
};

// From the width and speed masks of PortInfo, as ibdiagnet extends them.
[[nodiscard]] RateSet rates_in_masks(std::uint64_t widths, std::uint64_t speeds);
// "4xNDR"
[[nodiscard]] std::string format_rate(Rate rate);
[[nodiscard]] Rate parse_rate(std::string_view text);
// From a width such as "4x" and a lane's speed, by name or in Gb/s: "100", "53.125", "FDR10".
[[nodiscard]] Rate parse_rate(std::string_view width, std::string_view speed);

// Whether the description is the one that the vendor burnt in, and so names no machine.
[[nodiscard]] bool is_factory_description(std::string_view description);
// "leaf-1" from "MF0;leaf-1:MQM9700/U1"; "core/L03" from a director's "MF0;core:MCS8500/L03/U1".
[[nodiscard]] std::string switch_name_in(std::string_view description);
// Orders runs of digits by value: "mlx5_2" comes before "mlx5_10".
[[nodiscard]] bool natural_less(std::string_view a, std::string_view b);

}  // namespace faultline::fabric
