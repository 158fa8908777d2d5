// The output of ibnetdiscover, with or without -p, and ibdiagnet's copy of it, which adds port labels.
#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "read/fabric/formats/reader.h"

namespace faultline::fabric {
namespace {

// Removes "[...]" or "(...)" and gives what was inside.
std::optional<std::string_view> consume_bracketed(std::string_view& text, char open, char close) {
  if (!text.starts_with(open)) return std::nullopt;
  const std::size_t end = text.find(close, 1);
  if (end == std::string_view::npos) return std::nullopt;
  const std::string_view inside = text.substr(1, end - 1);
  text.remove_prefix(end + 1);
  return inside;
}

struct NodeName {
  NodeKind kind;
  Guid guid;
};

// Removes "S-<guid>" with its quotes.
std::optional<NodeName> consume_node_name(std::string_view& text) {
  text = trim(text);
  const std::optional<std::string_view> name = consume_bracketed(text, '"', '"');
  if (!name || name->size() < 3 || (*name)[1] != '-') return std::nullopt;
  const Guid guid = to_hex(name->substr(2)).value_or(0);
  if (guid == 0) return std::nullopt;
  const char type = name->front();
  return NodeName{type == 'S' ? NodeKind::kSwitch : type == 'H' ? NodeKind::kAdapter : NodeKind::kService, guid};
}

struct PortName {
  int number = 0;
  std::string_view label;
  Guid guid = 0;
};

// Removes "[3]", "[3](1/2/1)", "[1](<guid>)" or "[1](B9D0F0/0/0/1)(<guid>)".
std::optional<PortName> consume_port_name(std::string_view& text, NodeKind kind) {
  const std::optional<int> number = parse_port_number(consume_bracketed(text, '[', ']').value_or(""));
  if (!number) return std::nullopt;
  PortName port{.number = *number};
  consume_bracketed(text, '[', ']');  // "[ext 5]", in a chassis
  const std::string_view first = consume_bracketed(text, '(', ')').value_or("");
  const std::optional<std::string_view> second = consume_bracketed(text, '(', ')');
  if (kind == NodeKind::kSwitch || second || contains(first, "/")) port.label = first;
  if (kind != NodeKind::kSwitch) port.guid = to_hex(second.value_or(first)).value_or(0);
  return port;
}

// The text after the description is "lid 647 4xNDR", and with -f more.
Rate rate_in(std::string_view tail) {
  const std::size_t cross = tail.find('x');
  if (cross == std::string_view::npos) return {};
  return parse_rate(before(tail.substr(tail.rfind(' ', cross) + 1), " "));
}

class Ibnetdiscover {
 public:
  explicit Ibnetdiscover(Reader& reader) : reader_(reader), topology_(reader.topology) {}

  void read() {
    while (reader_.next()) {
      std::string_view line = reader_.line();
      bool intact = true;
      if (line.starts_with('[')) {
        // Shell prompts start with a bracket too.
        if (line.size() > 1 && is_digit(line[1])) intact = read_link(line);
      } else if (consume(line, "vendid=")) {
        awaits_link_ = true;
        node_ = kNone;
      } else if (consume(line, "devid=")) {
        device_id_ = static_cast<int>(to_hex(line).value_or(0) & 0xffff);
      } else if (consume(line, "sysimgguid=")) {
        system_guid_ = to_hex(before(line, "#")).value_or(0);
      } else if (consume(line, "Switch") || consume(line, "Ca") || consume(line, "Hca") || consume(line, "Rt")) {
        line = trim(line);
        if (!line.empty() && is_digit(line[0])) intact = read_node(line);
      } else if (line.starts_with("SW ") || line.starts_with("CA ") || line.starts_with("RT ")) {
        intact = read_port_row(line);
      }
      if (!intact) reader_.reject();
    }
    if (awaits_link_ && links_listed_ > 0) reader_.mark_cut_off();
    // Each link is listed from both of its ends.
    const auto linked = std::ranges::count_if(topology_.ports(), [](const Port& port) { return port.peer != kNone; });
    if (links_listed_ < linked && reader_.dump.damaged_lines == 0) reader_.mark_cut_off();
    if (reader_.ended_early()) reader_.mark_cut_off();
    // The switches come first, and their blocks hold every cable.
    const auto lacks_block = [](const Node& node) { return node.kind == NodeKind::kSwitch && node.port_count == 0; };
    if (past_switches_ && std::ranges::none_of(topology_.nodes(), lacks_block)) reader_.dump.lost_cables = false;
  }

 private:
  bool read_node(std::string_view line) {
    node_ = kNone;
    awaits_link_ = true;
    const std::int64_t port_count = consume_number(line).value_or(0);
    const std::optional<NodeName> name = consume_node_name(line);
    if (!name || port_count > kMaxPortNumber) return false;
    node_ = topology_.add_node(name->guid);
    topology_.describe(node_, name->kind, quoted_in(line));
    Node& node = topology_.node(node_);
    node.port_count = static_cast<int>(port_count);
    node.device_id = std::exchange(device_id_, 0);
    node.system_guid = std::exchange(system_guid_, 0);
    past_switches_ = name->kind != NodeKind::kSwitch && has_switch_block_;
    if (name->kind == NodeKind::kSwitch) {
      has_switch_block_ = true;
      topology_.port(topology_.add_port(node_, 0)).lid = parse_lid(word_after(line.substr(line.rfind('"') + 1), "lid"));
    }
    return true;
  }

  bool read_link(std::string_view line) {
    if (node_ == kNone) return false;
    const std::optional<PortName> mine = consume_port_name(line, topology_.node(node_).kind);
    const std::optional<NodeName> peer_name = consume_node_name(line);
    const std::optional<PortName> theirs = peer_name ? consume_port_name(line, peer_name->kind) : std::nullopt;
    if (!mine || !theirs) return false;
    const Rate rate = rate_in(line.substr(line.rfind('"') + 1));
    if (reader_.is_unfinished() && !rate.known()) return false;

    const PortId a = add(node_, *mine, rate);
    if (topology_.node(node_).kind != NodeKind::kSwitch) {
      topology_.port(a).lid = parse_lid(word_after(before(line, "\""), "lid"));
    }
    const NodeId peer = topology_.add_node(peer_name->guid);
    topology_.describe(peer, peer_name->kind, quoted_in(line));
    reader_.connect(a, add(peer, *theirs, rate));
    ++links_listed_;
    awaits_link_ = false;
    return true;
  }

  // SW  2  1 0xa000000000000001 4x HDR - CA  3  1 0xb000000000000011 ( 'leaf0' - 'node1 mlx5_0' )
  bool read_port_row(std::string_view line) {
    const std::vector<std::string_view> words = split_words(before(line, "'"));
    const auto dash = static_cast<std::size_t>(std::ranges::find(words, "-") - words.begin());
    if (!line.ends_with(')') && !line.ends_with('\'')) return false;
    if (dash == words.size()) return true;  // a port without a cable
    if (dash < 6 || dash + 4 >= words.size()) return false;
    const std::string_view names = before(after(line, "( '"), "' )");
    const auto end = [&](std::size_t first, std::string_view description) {
      const std::optional<int> number = parse_port_number(words[first + 2]);
      const std::optional<Guid> guid = parse_guid(words[first + 3]);
      if (!number || !guid) return kNone;
      const NodeId node = topology_.add_node(*guid);
      const NodeKind kind = words[first] == "SW"   ? NodeKind::kSwitch
                            : words[first] == "CA" ? NodeKind::kAdapter
                                                   : NodeKind::kService;
      topology_.describe(node, kind, description);
      const PortId id = add(node, {.number = *number}, parse_rate(words[4], words[5]));
      topology_.port(id).lid = parse_lid(words[first + 1]);
      return id;
    };
    const PortId a = end(0, before(names, "' - '"));
    const PortId b = end(dash + 1, after(names, "' - '"));
    if (a == kNone || b == kNone) return false;
    reader_.connect(a, b);
    ++links_listed_;
    return true;
  }

  PortId add(NodeId node, const PortName& name, Rate rate) {
    const PortId id = topology_.add_port(node, name.number);
    topology_.set_label(id, name.label);
    topology_.set_port_guid(id, name.guid);
    topology_.port(id).rate = rate;
    return id;
  }

  Reader& reader_;
  Topology& topology_;
  NodeId node_ = kNone;
  int device_id_ = 0;
  Guid system_guid_ = 0;
  bool awaits_link_ = false;  // a block has begun, and every block has a link
  bool has_switch_block_ = false;
  bool past_switches_ = false;
  std::ptrdiff_t links_listed_ = 0;
};

}  // namespace

void read_ibnetdiscover(Reader& reader) { Ibnetdiscover(reader).read(); }

}  // namespace faultline::fabric
