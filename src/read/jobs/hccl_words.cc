#include "read/jobs/hccl_words.h"

#include "base/strings.h"
#include "model/attribute_keys.h"
#include "read/jobs/fields.h"

namespace faultline::hccl {

Peer party(std::string_view text) {
  return {.host = std::string(trim(before(before(text, "/"), "%"))), .device = rank_after(text, "/")};
}

Peer party_in_words(std::string_view text) {
  text = before(before(text, ")"), ". ");
  std::string_view address = after(text, "device IP ");
  if (address.ends_with('.')) address.remove_suffix(1);
  const std::optional<int> listed = rank_after(text, "device ID [");
  return {.host = std::string(before(after(text, "server "), ",")),
          .device = listed ? listed : rank_after(text, "device ID "),
          .address = std::string(before(address, " "))};
}

void note_own_place(const LogLine& line, const Peer& own, FactSink& sink) {
  if (!line.who.pid && !line.who.rank) return;
  sink.add_attribute(line, attribute::kHostAddress, own.host);
  sink.add_attribute(line, attribute::kDeviceAddress, own.address);
  if (own.device) sink.add_attribute(line, attribute::kPhysicalDevice, std::to_string(*own.device));
}

std::string operation_of_tag(std::string_view tag) {
  if (tag.starts_with("worldCommSendRecv")) return "sendrecv";
  if (!consume(tag, "Hcom")) consume(tag, "Hccl");
  return contains(tag, "_") ? operation_name(before(tag, "_")) : "";
}

std::string group_name(std::string_view identifier) {
  return std::string(identifier == "hccl_world_group" ? kWholeJob : identifier);
}

}  // namespace faultline::hccl
