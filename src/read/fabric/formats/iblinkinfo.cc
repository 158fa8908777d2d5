// The output of iblinkinfo, in blocks or, with -l, a link a line.
#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/strings.h"
#include "read/fabric/formats/reader.h"

namespace faultline::fabric {
namespace {

// "0xb000000000000021  4  1[  ]", where the GUID or, on a port that is down, the LID may be absent.
struct RowEnd {
  Guid guid = 0;
  int lid = 0;
  int number = -1;
  std::string description;
};

RowEnd read_end(std::string_view text) {
  RowEnd end{.description = std::string(trim(quoted_in(text)))};
  text = trim(text);
  if (text.starts_with("0x")) {
    const std::size_t length = std::min(text.find_first_of(" \t\""), text.size());
    end.guid = parse_guid(text.substr(0, length)).value_or(0);
    text = trim(text.substr(length));
  }
  if (text.starts_with('"')) text.remove_prefix(text.rfind('"') + 1);
  const std::vector<std::string_view> words = split_words(before(text, "["));
  if (!words.empty()) end.number = parse_port_number(words.back()).value_or(-1);
  if (words.size() > 1) end.lid = parse_lid(words[words.size() - 2]);
  return end;
}

// "(Could be 4X Could be 53.125 Gbps)". Nothing has been built wider than 4X for long, but simulators claim it.
Rate best_rate_in(std::string_view tail, Rate rate) {
  constexpr int kWidest = 4;
  for (tail = after(tail, "Could be "); !tail.empty(); tail = after(tail, "Could be ")) {
    const std::string_view word = tail.substr(0, tail.find_first_of(" )"));
    if (!word.ends_with('X')) {
      rate.speed = std::max(rate.speed, parse_rate("", word).speed);
    } else if (const std::uint8_t lanes = parse_rate(word, "").lanes; lanes <= kWidest) {
      rate.lanes = std::max(rate.lanes, lanes);
    }
  }
  return rate;
}

class Iblinkinfo {
 public:
  explicit Iblinkinfo(Reader& reader) : reader_(reader), topology_(reader.topology) {}

  void read() {
    while (reader_.next()) {
      std::string_view line = reader_.line();
      if (contains(line, "==(")) {
        if (!read_row(line)) reader_.reject();
      } else if (consume(line, "Switch")) {
        begin_block(NodeKind::kSwitch, line);
      } else if (consume(line, "CA:")) {
        begin_block(NodeKind::kAdapter, line);
      } else if (reader_.is_unfinished() && !line.empty() && is_digit(line[0])) {
        reader_.reject();
      }
    }
    describe_nodes();
    for (const Row& row : rows_) close(row);
  }

 private:
  struct Row {
    PortId port;
    RowEnd peer;
    Origin origin;
  };

  void begin_block(NodeKind kind, std::string_view text) {
    consume(text, ":");
    text = trim(text);
    if (text.ends_with(':')) text.remove_suffix(1);
    node_ = kNone;
    description_ = text;
    if (kind != NodeKind::kSwitch) return;
    if (const std::optional<Guid> guid = parse_guid(before(text, " "))) {
      node_ = topology_.add_node(*guid);
      topology_.describe(node_, kind, after(text, " "));
    }
  }

  bool read_row(std::string_view line) {
    const std::string_view far = after(line, ")==>");
    const RowEnd mine = read_end(before(line, "==("));
    if (mine.number < 0 || !contains(far, ")")) return false;
    const bool is_own_line = contains(before(line, "==("), "\"");
    if (mine.guid != 0 && (is_own_line || node_ == kNone)) {
      node_ = topology_.add_node(mine.guid);
      undescribed_.try_emplace(node_, is_own_line ? mine.description : description_, is_own_line);
    }
    if (node_ == kNone) return false;
    const PortId id = topology_.add_port(node_, mine.number);
    topology_.set_port_guid(id, mine.guid);
    topology_.node(node_).port_count = std::max(topology_.node(node_).port_count, mine.number);
    if (mine.lid != 0) node_of_lid_.emplace(mine.lid, node_);

    const std::string_view state = before(after(line, "==("), ")==>");
    const std::vector<std::string_view> words = split_words(state);
    Port& port = topology_.port(id);
    port.lid = mine.lid;
    RowEnd peer = read_end(far);
    if (peer.number < 0 || words.size() < 2) return true;
    port.rate = parse_rate(words[0], contains(state, "FDR10") ? "FDR10" : words[1]);
    port.inactive = contains(state, "Init") || contains(state, "Armed");
    const Rate best = best_rate_in(far.substr(far.rfind('"') + 1), port.rate);
    if (best != port.rate) port.supported.add(best);
    rows_.push_back({id, std::move(peer), reader_.origin()});
    return true;
  }

  // With -l nothing says what is a switch, but only a switch has several ports under one GUID.
  void describe_nodes() {
    for (const auto& [id, entry] : undescribed_) {
      const auto& [description, kind_unknown] = entry;
      const bool is_switch = kind_unknown && topology_.node(id).ports.size() > 1;
      topology_.describe(id, is_switch ? NodeKind::kSwitch : NodeKind::kAdapter, description);
      lists_adapters_ = lists_adapters_ || !is_switch;
    }
    for (NodeId id = 0; id < topology_.nodes().size(); ++id) {
      const auto [entry, is_new] = node_of_description_.try_emplace(topology_.node(id).description, id);
      if (!is_new) entry->second = kNone;
    }
  }

  [[nodiscard]] NodeId find_listed(const RowEnd& end) const {
    if (end.guid != 0) return topology_.find_node(end.guid);
    if (const auto found = node_of_lid_.find(end.lid); found != node_of_lid_.end()) return found->second;
    const auto found = node_of_description_.find(end.description);
    return end.lid != 0 || found == node_of_description_.end() ? kNone : found->second;
  }

  // Leaving out all adapters is an option of the tool; leaving out anything else is a cut.
  NodeId add_unlisted(const RowEnd& end) {
    const NodeKind kind = kind_suggested_by(end.description);
    if (lists_adapters_ || kind == NodeKind::kSwitch) reader_.mark_cut_off();
    const std::string lid = fmt::format("LID {}", end.lid);
    if (end.guid != 0) {
      const NodeId id = topology_.add_node(end.guid);
      topology_.describe(id, kind, end.description);
      return id;
    }
    if (kind == NodeKind::kSwitch) return topology_.add_switch(end.description, lid);
    if (!is_factory_description(end.description)) {
      return topology_.add_adapter(before(end.description, " "), after(end.description, " "));
    }
    const NodeId id = topology_.add_adapter("", lid);
    if (contains(end.description, "Aggregation Node")) topology_.node(id).kind = NodeKind::kService;
    return id;
  }

  void close(const Row& row) {
    NodeId peer = find_listed(row.peer);
    if (peer == kNone) {
      peer = add_unlisted(row.peer);
    } else if (topology_.find_port(peer, row.peer.number) == kNone) {
      reader_.mark_cut_off();
    }
    const PortId far = topology_.add_port(peer, row.peer.number);
    Port& port = topology_.port(far);
    port.lid = row.peer.lid;
    port.rate = topology_.port(row.port).rate;
    port.supported = topology_.port(row.port).supported;
    if (!topology_.connect(row.port, far, row.origin)) note_damage(reader_.dump, row.origin.line);
  }

  Reader& reader_;
  Topology& topology_;
  NodeId node_ = kNone;
  std::string description_;
  bool lists_adapters_ = false;
  std::vector<Row> rows_;
  std::map<NodeId, std::pair<std::string, bool>> undescribed_;
  std::unordered_map<int, NodeId> node_of_lid_;
  std::unordered_map<std::string, NodeId> node_of_description_;  // kNone for one that several have
};

}  // namespace

void read_iblinkinfo(Reader& reader) { Iblinkinfo(reader).read(); }

}  // namespace faultline::fabric
