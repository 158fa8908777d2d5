#include "read/nodes/npu_transcript.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "base/strings.h"
#include "base/unicode.h"
#include "model/state_keys.h"
#include "read/jobs/fields.h"
#include "read/nodes/transcript.h"

namespace faultline {
namespace {

constexpr std::size_t kMostReadings = 20000;
constexpr int kMostCards = 256;
constexpr int kMostChips = 8;
constexpr double kLeastShareOfRatedMemory = 0.95;

struct Block {
  NumberedLine command;
  std::vector<NumberedLine> output;

  [[nodiscard]] bool has(std::string_view word) const {
    return std::ranges::count(split_words(command.text), word) > 0;
  }
  [[nodiscard]] std::optional<int> number_of(std::string_view flag, int limit) const {
    const std::optional<int> number = rank_after(command.text, flag);
    return number && *number < limit ? number : std::nullopt;
  }
  [[nodiscard]] const NumberedLine* line(std::string_view name) const { return line_named(output, name); }
  [[nodiscard]] const NumberedLine& first_line() const { return output.empty() ? command : output.front(); }
};

bool is_command(std::string_view line) {
  if (const std::size_t prompt = line.find("# ");
      prompt != std::string_view::npos && contains(line.substr(0, prompt), "@")) {
    line.remove_prefix(prompt + 2);
  }
  return std::ranges::any_of(
      Names{"/usr/local/", "cat /", "lspci", "pip list", "pip3 list", "npu-smi info", "hccn_tool "},
      [&](std::string_view start) { return line.starts_with(start); });
}

bool is_valid_mask(std::string_view mask) {
  const std::vector<std::string_view> parts = split(mask, '.');
  std::uint32_t bits = 0;
  for (const std::string_view part : parts) {
    const int byte = to_int(part).value_or(-1);
    if (byte < 0 || byte > 255) return false;
    bits = bits << 8 | static_cast<std::uint32_t>(byte);
  }
  return parts.size() == 4 && bits != 0 && std::countl_one(bits) == std::popcount(bits);
}

// In MB; 0 for a chip that is not known.
int rated_memory(std::string_view chip) {
  consume(chip, "Ascend");
  chip = trim(chip);
  if (chip == "910B1" || chip == "910B2" || chip == "910B3" || chip.starts_with("910_939")) return 65536;
  const Names small = {"910A", "910B", "910B4", "910ProA", "910ProB", "300I A2", "300T A2"};
  return std::ranges::count(small, chip) > 0 ? 32768 : 0;
}

std::optional<double> leading_number(const NumberedLine* line) {
  return line == nullptr ? std::nullopt : to_double(before(line->value(), " "));
}

class TranscriptReader {
 public:
  TranscriptReader(const Document& document, Digest& digest) : document_(document), digest_(digest) {}

  Result<void> read(std::string_view text) {
    std::vector<Block> blocks;
    for (const NumberedLine& line : numbered_lines(text)) {
      if (std::string_view stamp = line.value(); line.name() == "Datetime") {
        taken_ = consume_time(stamp);
      } else if (is_command(line.text)) {
        blocks.push_back({line, {}});
      } else if (!blocks.empty()) {
        blocks.back().output.push_back(line);
      }
    }
    for (const Block& block : blocks) learn_layout(block);
    for (const Block& block : blocks) learn_device(block);
    for (const Block& block : blocks) read_block(block);
    if (readings_ > kMostReadings) return fail({.what = fmt::format("it has more than {} readings", kMostReadings)});
    return {};
  }

 private:
  struct Device {
    std::string chip;
    bool has_optics = true;
    bool has_ipv6 = false;
  };

  void learn_layout(const Block& block) {
    if (!contains(block.command.text, "npu-smi")) return;
    chips_a_card_ = std::max(chips_a_card_, block.number_of(" -c ", kMostChips).value_or(0) + 1);
    const std::size_t id_column = contains(block.first_line().text, "Phy") ? 3 : 2;
    for (const NumberedLine& line : block.has("-m") ? std::span(block.output) : std::span<const NumberedLine>()) {
      const std::vector<std::string_view> words = split_words(line.text);
      if (words.size() <= id_column + 1) continue;
      const auto card = to_int(words[0]);
      const auto chip = to_int(words[1]);
      const auto device = to_int(words[id_column]);
      if (!card || !chip || !device) continue;
      device_at_[{*card, *chip}] = *device;
      devices_[*device].chip = line.text.substr(words[id_column + 1].data() - line.text.data());
    }
  }

  // `nth` counts the chips in the output of a command that names none.
  [[nodiscard]] std::optional<int> device_of(const Block& block, int nth = 0) const {
    const std::optional<int> card = block.number_of(" -i ", kMostCards);
    if (!card || !contains(block.command.text, "npu-smi")) return card;
    const int chip = block.number_of(" -c ", kMostChips).value_or(std::min(nth, kMostChips));
    const auto mapped = device_at_.find({*card, chip});
    return mapped != device_at_.end() ? mapped->second : *card * chips_a_card_ + chip;
  }

  void learn_device(const Block& block) {
    const std::optional<int> id = device_of(block);
    if (!id) return;
    Device& device = devices_[*id];
    if (const NumberedLine* chip = block.line("Chip Name"); chip != nullptr && rated_memory(device.chip) == 0) {
      device.chip = chip->value();
    }
    if (const NumberedLine* board = block.line("Board ID")) {
      const Names without_optics = {"0x30", "0x31", "0x32", "0x34"};
      device.has_optics = device.has_optics && std::ranges::count(without_optics, board->value()) == 0;
    }
    device.has_ipv6 = device.has_ipv6 || block.line("ipv6_address") != nullptr;
  }

  void add(std::optional<int> device, const NumberedLine& line, std::string_view key, std::string_view value,
           std::optional<Time> time = std::nullopt) {
    if (++readings_ > kMostReadings) return;
    Attribute& attribute = digest_.attributes.emplace_back(attribute_at(document_, line, key, value));
    attribute.who.device = device;
    attribute.quote.time = time ? time : taken_;
  }

  // An empty `fault` means that the check passed.
  void check(std::optional<int> device, const NumberedLine& line, const char* rule, std::string_view fault) {
    add(device, line, std::string(state::kCheck) + rule, fault.empty() ? state::kSound : fault);
  }

  void check_value(const Block& block, const char* name, const char* rule, Names faults) {
    const NumberedLine* line = block.line(name);
    if (line != nullptr) check(device_of(block), *line, rule, contains_any(line->value(), faults) ? line->value() : "");
  }

  void read_block(const Block& block) {
    const std::string_view command = block.command.text;
    if (contains(command, "hccn_tool")) return read_network(block);
    if (contains(command, "npu-smi")) return read_smi(block);
    if (contains(command, "lspci")) return read_pci(block);
    read_versions(block);
  }

  void read_versions(const Block& block) {
    for (const auto& [file, key] : {std::pair{"driver/version.info", "version.driver"},
                                    {"firmware/version.info", "version.firmware"},
                                    {"ascend_toolkit_install.info", "version.cann"},
                                    {"ascend_nnae_install.info", "version.nnae"}}) {
      if (!contains(block.command.text, file)) continue;
      for (const NumberedLine& line : block.output) {
        if (lower(before(line.text, "=")) == "version") add({}, line, key, trim(after(line.text, "=")));
      }
    }
    if (!block.has("list")) return;
    for (const NumberedLine& line : block.output) {
      const std::vector<std::string_view> words = split_words(line.text);
      if (words.size() < 2) continue;
      const std::string_view package = words[0] == "torch_npu" ? "torch-npu" : words[0];
      if (std::ranges::count(Names{"torch", "torch-npu", "mindspore", "vllm", "vllm-ascend"}, package) > 0) {
        add({}, line, fmt::format("version.{}", package), words[1]);
      }
    }
  }

  void read_pci(const Block& block) {
    if (contains(block.first_line().text, "not found")) return;
    add({}, block.command, state::kPciList, "listed");
    for (const NumberedLine& line : block.output) {
      // A card that stopped answering is still listed, with every register reading as ones.
      if (contains(line.text, "accelerators") && !contains(line.text, "(rev ff)")) {
        add({}, line, state::kPciDevice, before(line.text, " "));
      }
    }
  }

  void read_smi(const Block& block) {
    const std::optional<int> device = device_of(block);
    if (block.command.text.ends_with(" info")) {
      const bool answered =
          std::ranges::any_of(block.output, [](const auto& line) { return contains(line.text, "Version:"); });
      return check({}, block.first_line(), "driver-silent", answered ? "" : "no status table");
    }
    if (block.has("board")) {
      check(device, block.first_line(), "card-rejected",
            contains(block.first_line().text, "Invalid card id") ? "rejected" : "");
      if (const NumberedLine* bus = block.line("PCIe Bus Info")) add(device, *bus, state::kBusId, bus->value());
    }
    if (block.has("health")) read_health(block);
    int chips = 0;
    for (const NumberedLine& line : block.output) {
      const std::string_view name = line.name();
      if (name == "HBM Capacity(MB)") read_memory(device_of(block, chips), line);
      if (block.has("ecc") && name.ends_with(" Count") && contains(name, " Bit ")) count(device_of(block, chips), line);
      if (name == "Chip ID") ++chips;  // it ends that chip's part
    }
  }

  void read_health(const Block& block) {
    for (const char* name : {"Health Status", "Health"})
      check_value(block, name, "health-alarm", {"Alarm", "Critical", "UNKNOWN"});
    if (const NumberedLine* codes = block.line("Error Code"))
      add(device_of(block), *codes, state::kHealthCodes, codes->value());
  }

  void read_memory(std::optional<int> device, const NumberedLine& line) {
    const int rated = device ? rated_memory(devices_[*device].chip) : 0;
    const std::optional<int> size = to_int(line.value());
    if (rated == 0 || !size) return;
    check(device, line, "memory-shrunk",
          *size < rated * kLeastShareOfRatedMemory ? fmt::format("{} / {} MB", *size, rated) : "");
  }

  void count(std::optional<int> device, const NumberedLine& line) {
    if (to_int64(line.value()).value_or(-1) >= 0)
      add(device, line, state::kCounter + std::string(line.name()), line.value());
  }

  void read_network(const Block& block) {
    const std::optional<int> device = device_of(block);
    if (!device) return;
    check_value(block, "fec mode", "no-fec", {"no FEC mode"});
    check_value(block, "net health status", "net-unhealthy",
                {"Socket failed", "Receive timeout", "Unreachable", "Detect ip set"});
    check_value(block, "link status", "link-down", {"DOWN"});
    for (const char* name :
         {"roce_rx_err_pkt_num", "roce_tx_err_pkt_num", "mac_rx_bad_pkt_num", "mac_tx_bad_pkt_num"}) {
      if (const NumberedLine* line = block.line(name)) count(device, *line);
    }
    if (block.has("-link_stat")) read_link_changes(*device, block);
    if (block.has("-optical") && devices_[*device].has_optics) read_optics(*device, block);
    if (block.has("-ip")) read_address(*device, block);
    for (const NumberedLine& line : block.output) {
      if (const auto on = number_after(line.text, "tls switch["))
        add(device, line, state::kTls, *on == 0 ? "off" : "on");
    }
  }

  void read_address(int device, const Block& block) {
    if (const NumberedLine* address = block.line("ipv6_address"))
      add(device, *address, state::kAddress, address->value());
    if (block.has("-inet6") || devices_[device].has_ipv6) return;
    const NumberedLine* address = block.line("ipaddr");
    const NumberedLine* mask = block.line("netmask");
    if (address == nullptr || address->value() == "0.0.0.0")
      return check(device, block.first_line(), "no-address", "none");
    add(device, *address, state::kAddress, address->value());
    if (mask != nullptr) check(device, *mask, "no-address", is_valid_mask(mask->value()) ? "" : mask->text);
  }

  // The device keeps a clock of its own, often in UTC. Its reading beside the host's gives the difference.
  void read_link_changes(int device, const Block& block) {
    constexpr double kZoneStep = 15.0 * kMinute;
    Duration offset = 0;
    for (const NumberedLine& line : block.output) {
      const bool is_clock = contains(line.text, "current time");
      std::string_view stamp = is_clock ? line.value() : trim(after(line.text, "]"));
      const std::optional<Time> time = consume_time(stamp);
      if (!time) continue;
      if (is_clock && taken_)
        offset = static_cast<Duration>(std::round(static_cast<double>(*taken_ - *time) / kZoneStep) * kZoneStep);
      if (std::abs(offset) > kDay) offset = 0;
      if (contains(stamp, "LINK "))
        add(device, line, state::kLinkChange, contains(stamp, "DOWN") ? "down" : "up", *time + offset);
    }
  }

  void read_optics(int device, const Block& block) {
    check_value(block, "present", "optics-absent", {"not present"});
    for (const std::string_view way : {"Tx", "Rx"}) {
      const auto high = leading_number(block.line(fmt::format("{}Power High Thres", way)));
      const auto low = leading_number(block.line(fmt::format("{}Power Low Thres", way)));
      for (const NumberedLine& line : block.output) {
        const std::string_view name = line.name();
        if (!name.starts_with(way)) continue;
        const std::optional<double> power = leading_number(&line);
        if (contains(name, " Power") && power && high && low && *high > *low) {
          const bool sound = *power >= *low && *power <= *high;
          check(device, line, "optics-power", sound ? "" : fmt::format("{} {} mW, {} - {}", name, *power, *low, *high));
        } else if (name.ends_with(" Los Flag") || name.ends_with(" LoL Flag")) {
          const bool raised = to_hex(line.value()).value_or(0) != 0;
          check(device, line, contains(name, "Los") ? "optics-no-signal" : "optics-no-lock", raised ? name : "");
        }
      }
    }
  }

  const Document& document_;
  Digest& digest_;
  std::optional<Time> taken_;
  std::map<std::pair<int, int>, int> device_at_;  // by card and chip
  std::map<int, Device> devices_;
  int chips_a_card_ = 1;
  std::size_t readings_ = 0;
};

bool recognises(const Document& document) {
  const std::string_view head = trim(document.head);
  if (!document.is_text ||
      !contains_any(head, {"hccn_tool ", "npu-smi info", "Ascend/driver/version.info", "lspci | grep acce"})) {
    return false;
  }
  if (base_name(document.path).starts_with("npu_info")) return true;
  // A job's script may print the same commands before its log.
  return (head.starts_with("Datetime:") || head.starts_with("/usr/local/") || head.starts_with("cat /usr/local/")) &&
         !contains_any(head, {"[ERROR]", "[INFO]", "Traceback", "[rank"});
}

Result<void> read(Document& document, Digest& digest) {
  return read_whole(document, kLargestTranscript).and_then([&](const std::string& text) {
    return TranscriptReader(document, digest).read(strip_escapes(text));
  });
}

}  // namespace

FileFormat npu_transcript_format() { return {"npu-transcript", recognises, read}; }

}  // namespace faultline
