// HCCL's reports from before a collective runs: the root-info exchange, link set-up, and the checks between peers.
#include "base/strings.h"
#include "model/attribute_keys.h"
#include "read/jobs/dialect.h"
#include "read/jobs/fields.h"
#include "read/jobs/hccl_words.h"
#include "read/jobs/open_reports.h"

namespace faultline {
namespace {

// All that one process says about one failed set-up, which its threads tell in parts.
struct SetupReport {
  static constexpr bool kByThread = false;
  Wait wait;
  bool timed_out = false;
  std::optional<Accusation> difference;  // until the line that names its other end
  bool found_difference = false;

  void close_difference(FactSink& sink) {
    if (difference) sink.add(*std::exchange(difference, std::nullopt));
  }

  void close(FactSink& sink) {
    close_difference(sink);
    if (!wait.phase || (found_difference && !timed_out)) return;
    wait.end = timed_out ? WaitEnd::kTimedOut : WaitEnd::kPeerGone;
    if (!wait.timeout) wait.timeout = hccl::kDefaultConnectTimeout;
    sink.add(std::move(wait));
  }
};

Accusation accusation_of(const LogLine& line, Charge charge, Phase phase) {
  auto accusation = stated_by<Accusation>(line);
  accusation.charge = charge;
  accusation.phase = phase;
  return accusation;
}

std::vector<Peer> members_in(std::string_view list) {
  std::vector<Peer> peers;
  for (const int rank : ranks_in(list)) peers.push_back({.rank = rank});
  return peers;
}

// "[10.0.0.1/0,1];[10.0.0.2/8]": servers and their ranks.
std::vector<Peer> members_by_server(std::string_view list) {
  std::vector<Peer> peers;
  for (const std::string_view server : split(before(list, "rankList"), '[')) {
    for (Peer& peer : members_in(before(after(server, "/"), "]"))) peers.push_back(std::move(peer));
  }
  return peers;
}

// Checks of the whole cluster: every rank prints them, and the text names the odd ones.
bool read_cluster_check(const LogLine& line, FactSink& sink) {
  const std::string_view body = line.body;
  Accusation odd = accusation_of(line, Charge::kDifferent, Phase::kInit);
  odd.category = Category::kConfig;
  if (contains(body, "rankList for enabled tls")) {
    std::vector<Peer> on = members_by_server(after(body, "rankList for enabled tls"));
    std::vector<Peer> off = members_by_server(after(body, "rankList for disabled tls"));
    const bool fewer_on = on.size() < off.size();
    odd.field = "TLS";
    odd.theirs = fewer_on ? "on" : "off";
    if (on.size() != off.size()) odd.subjects = std::move(fewer_on ? on : off);
  } else if (contains(body, "device ip family[")) {
    odd.field = "device IP family";
    odd.theirs = field(body, {"family"}) == "2" ? "IPv4" : "IPv6";
    odd.subjects = members_in(field(body, {"rank"}));
  } else if (contains(body, "have same superDeviceId")) {
    odd.field = "superDeviceId";
    odd.theirs = field(body, {"superDeviceId"});
    odd.subjects = members_in(fmt::format("{} {}", field(body, {"rankId"}), field(after(body, "Another"), {"rankId"})));
  } else {
    return false;
  }
  sink.add(std::move(odd));
  return true;
}

bool read_roll_call(const LogLine& line, FactSink& sink) {
  Accusation roll = accusation_of(line, Charge::kAbsent, Phase::kInit);
  if (contains(line.body, "connected rankinfo[")) {
    roll.charge = Charge::kPresent;
    roll.subjects = members_in(after(after(line.body, "connected rankinfo["), "]:"));
  } else {
    std::string_view list = field(line.body, {"connect agent", "connect rankList"});
    if (list.empty()) list = after(line.body, "List of unconnected ranks");
    roll.subjects = members_in(list);
  }
  if (roll.subjects.empty()) return false;
  sink.add(std::move(roll));
  return true;
}

// Results of HCCL's own probing, which any rank may print.
bool read_probe_result(const LogLine& line, FactSink& sink) {
  const std::string_view body = line.body;
  if (!contains(body, "srcRank") || !contains_any(body, {"destRank[", "dstRank ("})) return false;
  const bool in_words = contains(body, "dstRank (");
  Accusation probe = accusation_of(line, Charge::kNoConnect, Phase::kLinkSetup);
  probe.accuser = in_words ? hccl::party_in_words(after(body, "srcRank (")) : hccl::party(field(body, {"srcRank"}));
  const Peer subject =
      in_words ? hccl::party_in_words(after(body, "dstRank (")) : hccl::party(field(body, {"destRank"}));
  probe.subjects = {subject};
  for (const int device : ranks_in(field(before(after(body, "dstRank ("), ")"), {"device ID"}))) {
    if (device != subject.device) probe.subjects.push_back({.host = subject.host, .device = device});
  }
  sink.add(std::move(probe));
  return true;
}

std::optional<Accusation> difference_in(const LogLine& line) {
  const std::string_view body = line.body;
  const auto word_after = [&](Names markers) {
    for (const std::string_view marker : markers) {
      std::string_view word = after(body, marker);
      word = word.substr(0, word.find_first_of(", "));
      if (word.ends_with('.')) word.remove_suffix(1);
      if (!word.empty()) return word;
    }
    return std::string_view();
  };
  Accusation found = accusation_of(line, Charge::kDifferent, Phase::kLinkSetup);
  found.ours = field(body, {"local"});
  found.theirs = field(body, {"remote"});
  if (contains(body, "check fail. local[")) {
    found.field =
        contains(body, "CRC for ") ? before(after(body, "CRC for "), " check fail") : word_after({"CMD information "});
  } else if (contains(body, "inconsistent between ranks")) {
    found.field = found.ours.empty() ? word_after({"parameter "}) : field(body, {"parameter"});
  } else if (contains(body, " mismatch: ") && contains(body, "RankConsistencyChecker")) {
    // "env var mismatch: [HCCL_BUFFSIZE], local[..." or "CANN version mismatch: local[..."
    const std::string_view what = before(body, " mismatch: ");
    found.field = contains(body, "mismatch: [") ? before(after(body, "mismatch: ["), "]")
                                                : trim(what.substr(what.rfind(']') + 1));
  } else if (contains(body, "Inconsistent ") && contains(body, " Versions.")) {
    found.field = "version";
  } else {
    return std::nullopt;
  }
  if (found.ours.empty()) {
    found.ours = word_after({"local end ", "local rank ", "local_version ", "The local "});
    found.theirs = word_after({"remote end ", "remote rank ", "remote_version ", "the remote "});
  }
  if (found.ours.empty()) return std::nullopt;
  const std::string name = " " + found.field + " ";
  const bool by_script = contains(" tag cmdType count dataType op root group opType srTag srRank ", name);
  found.category = by_script ? Category::kCollectiveMismatch : Category::kConfig;
  return found;
}

// "|  29.0.0.3(10)  |  16666  |  29.0.0.2(9)  |  0  |  client  | time out |  ENABLE  |", the peer first.
bool read_table_row(const LogLine& line, Wait& wait, FactSink& sink) {
  std::vector<std::string_view> ends;
  for (const std::string_view cell : split(line.body, '|')) {
    const std::string_view text = trim(cell);
    if (text.ends_with(')') && contains(text, "(")) ends.push_back(text);
    if (text == "ENABLE" || text == "DISABLE")
      sink.add_attribute(line, attribute::kTls, text == "ENABLE" ? "on" : "off");
  }
  if (ends.size() != 2) return false;
  add_peer(wait, {.rank = rank_after(ends[0], "("), .address = std::string(before(ends[0], "("))});
  wait.rank = rank_after(ends[1], "(");
  return true;
}

class HcclSetup final : public Dialect {
 public:
  bool read(LogLine& line, FactSink& sink) override {
    if (line.header == Header::kCann && line.level != "ERROR") return false;
    if (read_cluster_check(line, sink) || contains_any(line.body, {"ConnectionedRank]total", "ConnectionedRank]need"}))
      return true;
    const bool told_of_others = read_roll_call(line, sink) || read_probe_result(line, sink);
    SetupReport& report = reports_.of(line, false, sink);
    return read_exchange(line, report, sink) || read_comparison(line, report, sink) || read_link(line, report, sink) ||
           told_of_others;
  }

  void finish(FactSink& sink) override { reports_.close_all(sink); }

 private:
  // The report is quoted by the first line that shows a wait.
  static void note_wait(const LogLine& line, SetupReport& report, Phase phase, bool timed_out) {
    if (!report.wait.phase) report.wait.quote = quote_of(line);
    // A socket that falls silent belongs to link set-up, until a later line shows that it was the root's.
    if (!report.wait.phase || phase == Phase::kInit) report.wait.phase = phase;
    report.timed_out |= timed_out;
    if (const auto seconds = number_field(line.body, {"timeout"}); seconds && *seconds < kDay / kSecond) {
      report.wait.timeout = *seconds * kSecond;
    }
  }

  static bool read_exchange(const LogLine& line, SetupReport& report, FactSink& sink) {
    const std::string_view body = line.body;
    if (contains_any(body, {"agent get socket timeout", "is disconnected from the host of the root"})) {
      Accusation cut_off = accusation_of(line, Charge::kUnreachable, Phase::kInit);
      cut_off.subjects = {{.rank = 0}};
      sink.add(std::move(cut_off));
    } else if (!contains_any(
                   body, {"server get socket timeout", "Failed to connect agent", "from fdhandle failed", "EI0015"})) {
      return false;
    }
    note_wait(line, report, Phase::kInit, !contains(body, "from fdhandle failed"));
    add_detail(report.wait, line);
    return true;
  }

  static bool read_comparison(const LogLine& line, SetupReport& report, FactSink& sink) {
    std::optional<Accusation> difference = difference_in(line);
    if (!difference) return false;
    report.close_difference(sink);
    report.difference = std::move(difference);
    report.found_difference = true;
    return true;
  }

  static bool read_link(const LogLine& line, SetupReport& report, FactSink& sink) {
    const std::string_view body = line.body;
    Wait& wait = report.wait;
    if (const std::string_view tag = field(body, {"tag"}); !tag.empty() && wait.tag.empty()) {
      wait.tag = tag;
      wait.operation = hccl::operation_of_tag(tag);
      if (wait.phase && !contains(body, "createLink")) add_detail(wait, line);
    }
    if (contains(body, "createLink")) {
      Peer peer = hccl::party(field(body, {"remoteIpAddr", "remote_ip_addr"}));
      peer.rank = rank_field(body, {"remoteRank", "dst_rank"});
      hccl::note_own_place(line, hccl::party(field(body, {"localIpAddr"})), sink);
      wait.rank = rank_field(after(body, "para:"), {"rank"});
      if (report.difference) {
        report.difference->subjects = {peer};
        report.difference->tag = wait.tag;
        report.close_difference(sink);
        return true;
      }
      add_peer(wait, std::move(peer));
      note_wait(line, report, Phase::kLinkSetup, contains(body, "[Timeout]"));
    } else if (contains_any(body, {"connected p2p timeout", "Wait Enable P2P Failed"})) {
      add_peer(wait, {.device = rank_field(body, {"remote physic id", "dst devicePhyId"})});
      note_wait(line, report, Phase::kLinkSetup, true);
    } else if (contains(body, "|") && read_table_row(line, wait, sink)) {
      note_wait(line, report, Phase::kLinkSetup, true);
    } else {
      const bool timed_out = contains_any(body, {"socket establish timeout", "get socket timeout",
                                                 "channel connect timeout", "Wait timeout for sockets recv", "EI0006"});
      if (!timed_out && !contains(body, "recv fail")) return false;
      note_wait(line, report, Phase::kLinkSetup, timed_out);
      return true;
    }
    add_detail(wait, line);
    return true;
  }

  OpenReports<SetupReport> reports_;
};

}  // namespace

DialectKind hccl_setup() {
  return {.sources = {Source::kCann, Source::kService},
          .error_keywords = {"get socket timeout",
                             "connected rankinfo[",
                             "ConnectionedRank]",
                             "Failed to connect agent",
                             "connect rankList",
                             "from fdhandle failed",
                             "EI0015",
                             "EI0006",
                             "rankList for enabled tls",
                             "device ip family[",
                             "have same superDeviceId",
                             "srcRank",
                             "check fail. local[",
                             "[RankConsistencyCheckerV2::Compare",
                             "inconsistent between ranks",
                             " Versions.",
                             "createLink para",
                             "connected p2p timeout",
                             "Wait Enable P2P Failed",
                             "| time out |",
                             "| no connect |",
                             "| connecting |",
                             "| connect failed |",
                             "socket establish timeout",
                             "channel connect timeout",
                             "Wait timeout for sockets recv",
                             "]recv fail",
                             "] recv fail",
                             " error, tag[",
                             "[Create][InnerComm]",
                             "Alloc transports failed"},
          .make = make_dialect<HcclSetup>};
}

}  // namespace faultline
