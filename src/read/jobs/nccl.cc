// NCCL's own log: who a process is, and which peer it lost or could not reach.
#include <map>

#include "base/strings.h"
#include "model/attribute_keys.h"
#include "read/jobs/dialect.h"
#include "read/jobs/fields.h"

namespace faultline {
namespace {

// "10.0.0.2<43210>"
Peer peer_after(std::string_view body, Names markers) {
  for (const std::string_view marker : markers) {
    const std::string_view word = before(after(body, marker), " ");
    if (contains(word, "<")) return {.host = std::string(before(word, "<"))};
  }
  return {};
}

class Nccl final : public Dialect {
 public:
  bool read(LogLine& line, FactSink& sink) override {
    const std::string_view body = line.body;
    if (contains(body, " - Init ")) return read_membership(line, sink);
    if (contains(body, "Mismatched NCCL version")) return read_versions(line, sink);
    if (body.starts_with("NCCL version ")) {
      sink.add_attribute(line, "version.nccl", before(after(body, "NCCL version "), " "));
      return true;
    }
    if (line.header == Header::kNccl && line.level == "INFO" && !contains(body, "onnect"))
      return read_address(line, sink);
    return read_failure(line, sink);
  }

 private:
  static bool read_address(const LogLine& line, FactSink& sink) {
    const std::string_view used = contains(line.body, "OOB ") ? after(line.body, "OOB ") : after(line.body, "Using ");
    if (!contains(used, "<")) return false;
    sink.add_attribute(line, attribute::kInterface, before(used, ":"));
    sink.add_attribute(line, attribute::kHostAddress, before(after(used, ":"), "<"));
    return true;
  }

  // "rank 0 version 22005 rank 8 version 22105"
  static bool read_versions(const LogLine& line, FactSink& sink) {
    const std::vector<std::string_view> words = split_words(after(line.body, "detected :"));
    if (words.size() < 8) return false;
    auto difference = stated_by<Accusation>(line);
    difference.charge = Charge::kDifferent;
    difference.phase = Phase::kInit;
    difference.category = Category::kConfig;
    difference.field = "NCCL version";
    difference.accuser = Peer{.rank = rank_after(after(line.body, "detected :"), "rank ")};
    difference.ours = words[3];
    difference.subjects = {{.rank = rank_after(after(after(line.body, "detected :"), "version "), "rank ")}};
    difference.theirs = words[7];
    sink.add(std::move(difference));
    return true;
  }

  bool read_membership(LogLine& line, FactSink& sink) {
    const std::string_view body = line.body;
    line.who.device = rank_after(body, " cudaDev ");
    auto member = stated_by<Member>(line);
    member.rank = rank_after(body, " rank ");
    member.size = rank_after(body, " nranks ");
    if (!member.rank || !member.size || *member.rank >= *member.size) return false;
    // Without an id, members can be matched only in a process's first communicator, which is the whole job's.
    member.alias = before(after(body, " commId "), " ");
    const std::string pointer(before(after(body, "comm 0x"), " "));
    const bool is_first = first_communicators_.try_emplace(line.who, pointer).first->second == pointer;
    if (member.alias.empty() && !is_first) return true;
    member.group = member.alias.empty() ? fmt::format("first of {}", *member.size) : member.alias;
    member.stage = contains(body, "Init COMPLETE") ? Stage::kJoined : Stage::kEntered;
    if (member.stage == Stage::kJoined) member.joined = line.time;
    sink.add(std::move(member));
    sink.add_attribute(line, attribute::kBusId, before(after(body, " busId "), " "));
    sink.add_attribute(line, attribute::kPhysicalDevice, before(after(body, " nvmlDev "), " "));
    return true;
  }

  static bool read_failure(const LogLine& line, FactSink& sink) {
    const std::string_view body = line.body;
    const Peer peer = peer_after(body, {"from peer ", "remote peer ", "onnect to "});
    const bool is_connect = contains(body, "onnect to ");
    if (peer.host.empty() || contains(body, "retrying")) return false;
    const bool retries_ran_out = contains_any(body, {"with error 12,", "status=12 ", "RETRY_EXC_ERR(12)"});
    const Phase phase = is_connect ? Phase::kLinkSetup : Phase::kExecution;
    if (retries_ran_out || (is_connect && !contains(body, "refused"))) {
      auto accusation = stated_by<Accusation>(line);
      accusation.charge = Charge::kUnreachable;
      accusation.phase = phase;
      accusation.subjects = {peer};
      sink.add(std::move(accusation));
      return true;
    }
    auto wait = stated_by<Wait>(line);
    wait.phase = phase;
    wait.end = WaitEnd::kPeerGone;
    wait.peers = {peer};
    sink.add(std::move(wait));
    return true;
  }

  std::map<Who, std::string> first_communicators_;
};

}  // namespace

DialectKind nccl() {
  return {.sources = {Source::kService},
          .keywords = {" - Init START", " - Init COMPLETE", "NCCL INFO Bootstrap", "; OOB ", "NCCL version ",
                       "Got completion from peer", "closed by remote peer", "Connect to ", ": connect to "},
          .make = make_dialect<Nccl>};
}

}  // namespace faultline
