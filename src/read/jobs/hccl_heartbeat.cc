// What HCCL's heartbeat noticed about other ranks, and the RoCE completion errors that it passes on.
#include "base/strings.h"
#include "read/jobs/dialect.h"
#include "read/jobs/fields.h"
#include "read/jobs/hccl_words.h"

namespace faultline {
namespace {

// "ERROR CQE" and "INCONSISTENT" are left out: they name the rank that noticed, which is often the healthy end.
std::optional<Charge> charge_of(std::string_view status) {
  if (status == "LOST" || status == "Heartbeat Lost Occurred") return Charge::kLost;
  if (status == "STUCK" || status == "Stuck Occurred") return Charge::kStuck;
  return std::nullopt;
}

class HcclHeartbeat final : public Dialect {
 public:
  bool read(LogLine& line, FactSink& sink) override {
    const std::string_view body = line.body;
    auto accusation = stated_by<Accusation>(line);
    std::optional<Charge> charge;
    std::string_view informer;
    if (contains(body, "Cluster Exception Location")) {
      charge = charge_of(field(body, {"ExceptionType"}));
      accusation.subjects = {hccl::party(field(body, {"Location[IP/ID]"}))};
      informer = field(body, {"Discoverer"});
      std::string_view arrival = field(body, {"Arrival Time"});
      accusation.when = consume_time(arrival);
    } else if (contains(body, "] status[")) {
      charge = charge_of(field(body, {"status"}));
      accusation.subjects = {hccl::party(field(after(body, "]: "), {"rank"}))};
      informer = field(after(body, "] by "), {"rank"});
      hccl::note_own_place(line, hccl::party(field(body, {"rank"})), sink);
    } else if (const std::optional<Peer> peer = far_end(body)) {
      charge = Charge::kUnreachable;
      accusation.phase = Phase::kExecution;
      accusation.subjects = {*peer};
      hccl::note_own_place(line, near_end(body), sink);
    } else {
      return false;
    }
    if (!charge) return true;
    accusation.charge = *charge;
    if (!informer.empty()) accusation.accuser = hccl::party(informer);
    sink.add(std::move(accusation));
    return true;
  }

 private:
  // "server[10.0.0.2],deviceId[1],deviceIp[29.0.0.4]"
  static Peer party_in_fields(std::string_view text) {
    return {.host = std::string(before(field(text, {"server"}), "%")),
            .device = rank_field(text, {"deviceId"}),
            .address = std::string(field(text, {"deviceIp"}))};
  }

  static Peer near_end(std::string_view body) {
    if (contains(body, "Local information: ")) return hccl::party_in_words(after(body, "Local information: "));
    if (contains(body, "localInfo{")) return party_in_fields(after(body, "localInfo{"));
    return {.address = std::string(field(body, {"localIP"}))};
  }

  static std::optional<Peer> far_end(std::string_view body) {
    if (contains(body, "Peer information: ")) return hccl::party_in_words(after(body, "Peer information: "));
    // Other statuses follow from an earlier failure of the queue pair, or are local.
    if (number_field(body, {"status"}) != 12) return std::nullopt;
    if (contains(body, "remoteIP{")) return party_in_fields(after(body, "remoteIP{"));
    const std::string_view address = field(body, {"remoteIP", "ip"});
    return address.empty() ? std::nullopt : std::optional(Peer{.address = std::string(address)});
  }
};

}  // namespace

DialectKind hccl_heartbeat() {
  return {.sources = {Source::kCann, Source::kService},
          .keywords = {"] status[LOST]", "] status[STUCK]"},
          .error_keywords = {"Cluster Exception Location", "cqe err", "An error CQE occurred"},
          .only_from_hccl = true,
          .make = make_dialect<HcclHeartbeat>};
}

}  // namespace faultline
