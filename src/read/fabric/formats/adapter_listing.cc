// Adapters' GUIDs and PCI addresses, as any usual way of listing /sys/class/infiniband prints them: ls -l, grep,
// head, a shell loop, or two bare columns.
#include <algorithm>
#include <map>
#include <utility>

#include "base/strings.h"
#include "read/fabric/formats/reader.h"

namespace faultline::fabric {
namespace {

constexpr std::size_t kFewestGuidDigits = 13;  // leading zeros may be gone, but a MAC address has only 12

bool is_device_name(std::string_view word) {
  constexpr std::array<std::string_view, 8> kStarts = {"mlx", "hfi1_", "ibp", "ibP", "ibs", "rocep", "HCA-", "bnxt_re"};
  return std::ranges::any_of(kStarts, [&](std::string_view start) { return word.starts_with(start); }) &&
         is_digit(word.back());
}

std::optional<Guid> guid_in(std::string_view word) {
  const bool is_long_enough = word.size() >= (word.starts_with("0x") ? kFewestGuidDigits + 2 : 16);
  return is_long_enough ? parse_guid(word) : std::nullopt;
}

// What one line tells. Of several PCI addresses the last counts: those before it are bridges.
AdapterRecord scan(std::string_view line) {
  AdapterRecord found;
  const bool other_guid = contains(line, "image") || contains(line, "gids") || contains(line, "Port GUID");
  std::string_view previous;
  while (!line.empty()) {
    const std::size_t end = std::min(line.find_first_of(" \t,;/=\"|"), line.size());
    std::string_view word = line.substr(0, end);
    line.remove_prefix(std::min(end + 1, line.size()));
    if (word.ends_with(':')) word.remove_suffix(1);
    if (word.starts_with("node_guid:") || word.starts_with("guid:")) word = after(word, ":");
    if (word.empty()) continue;
    if (const std::optional<PciAddress> pci = parse_pci(word)) {
      found.pci = pci;
    } else if (const std::optional<Guid> guid = guid_in(word)) {
      if (!other_guid && found.guid == 0) found.guid = *guid;
    } else if (found.device.empty() && (is_device_name(word) || (previous == "infiniband" && is_letter(word[0])))) {
      found.device = word;
    }
    previous = word;
  }
  return found;
}

// The first cell of "gpu07 mlx5_0 <guid> <address>".
std::string_view leading_host(std::string_view line) {
  const std::string_view word = line.substr(0, line.find_first_of(" \t,;/="));
  const bool is_value = word.empty() || !is_letter(word[0]) || is_device_name(word) || guid_in(word) ||
                        parse_pci(word) || contains(lower(word), "guid");
  return is_value ? std::string_view{} : word;
}

}  // namespace

bool is_adapter_listing(std::string_view head) {
  std::size_t lines = 0;
  std::size_t telling = 0;
  bool has_pci = false;
  bool has_guid = false;
  bool has_link = false;
  for (const std::string_view line : split(head, '\n')) {
    if (trim(line).empty()) continue;
    const AdapterRecord found = scan(trim(line));
    ++lines;
    telling += static_cast<std::size_t>(found.pci || found.guid != 0);
    has_pci = has_pci || found.pci;
    has_guid = has_guid || found.guid != 0;
    has_link = has_link || (found.pci && contains(line, " -> ") && contains(line, "infiniband/"));
  }
  return has_link || (has_pci && has_guid && (contains(head, "infiniband/") || telling * 2 >= lines));
}

void read_adapter_listing(Reader& reader) {
  std::vector<AdapterRecord>& records = reader.dump.adapters;
  std::map<std::pair<std::string, std::string>, std::size_t> record_of_device;
  std::map<std::string, std::size_t> open_record;  // of each host: where a line that names no device belongs
  std::string current_host;
  bool skips_next = false;
  while (reader.next()) {
    std::string_view line = reader.line();
    if (const std::string_view host = host_announced_by(line); !host.empty()) {
      current_host = host;
      continue;
    }
    // head and tail print a file's name on one line and its content on the next.
    if (std::exchange(skips_next, line.starts_with("==>") && contains(line, "image"))) continue;
    AdapterRecord found = scan(line);
    if (!found.pci && found.guid == 0 && found.device.empty()) continue;
    std::string_view rest = line;
    std::string_view host = leading_host(consume_host_prefix(rest));
    if (host.empty() && found.pci && found.guid != 0 && !found.device.empty()) host = leading_host(line);
    found.host = host.empty() ? current_host : host;

    const auto open = open_record.find(found.host);
    std::size_t index = records.size();
    if (!found.device.empty()) index = record_of_device.try_emplace({found.host, found.device}, index).first->second;
    if (found.device.empty() && open != open_record.end()) index = open->second;
    // A second GUID or address starts another adapter: a listing of many hosts need not name them.
    if (index < records.size() && ((found.guid != 0 && records[index].guid != 0 && records[index].guid != found.guid) ||
                                   (found.pci && records[index].pci && records[index].pci != found.pci))) {
      index = records.size();
      if (!found.device.empty()) record_of_device[{found.host, found.device}] = index;
    }
    if (index == records.size()) records.push_back(found);
    if (found.guid != 0) records[index].guid = found.guid;
    if (found.pci) records[index].pci = found.pci;
    open_record[found.host] = index;
  }
}

}  // namespace faultline::fabric
