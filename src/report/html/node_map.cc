// A card for each node and a cell for each rank. A large run gets a tile for each node, and cards for those that
// differ.
#include <algorithm>
#include <bitset>
#include <map>

#include "base/strings.h"
#include "report/html/parts.h"

namespace faultline::html {
namespace {

constexpr std::size_t kMostCards = 12;
constexpr std::size_t kMostCellsOfACard = 32;
constexpr std::size_t kMostCardsOfAKind = 7;
constexpr std::size_t kMostLargeTiles = 256;
constexpr std::size_t kMostTiles = 2048;
constexpr std::size_t kTileNameBytes = 60;
constexpr Bound kCards = {96, 250'000};
constexpr Bound kCulpritsElsewhere = {8, 10'000};
constexpr std::size_t kStandings = names_of(Standing{}).size();

struct NodeCard {
  const RunPicture::Machine* machine = nullptr;  // none for the members whose node is unknown
  const Place* blamed = nullptr;
  std::vector<std::uint32_t> members;
  std::bitset<kStandings> present;

  [[nodiscard]] Standing standing() const {
    std::size_t first = 0;
    while (first + 1 < kStandings && !present[first]) ++first;
    return static_cast<Standing>(first);
  }
  [[nodiscard]] Text name() const {
    return machine == nullptr || machine->node.empty() ? Text{"node not known", "节点未知"} : verbatim(machine->node);
  }
};

class NodeMap {
 public:
  NodeMap(Markup& page, const RunPicture& picture, const Standings& standings)
      : page_(page), picture_(picture), standings_(standings) {}

  void write() {
    const std::vector<NodeCard> cards = make_cards();
    std::vector<std::uint32_t> all;
    for (const NodeCard& card : cards) all.insert(all.end(), card.members.begin(), card.members.end());
    write_legend(all);
    if (cards.size() > kMostCards) write_tiles(std::span(cards).first(cards.size() - (cards.back().machine ? 0 : 1)));
    page_.add("<div class='nodes'>");
    const std::vector<const Place*>& elsewhere = standings_.elsewhere;
    const std::size_t rest = page_.add_some(elsewhere.size(), kCulpritsElsewhere, [&](std::size_t i) {
      page_.add("<div class='node blamed'><h3>✕ {}</h3><small>{}</small></div>\n",
                Value(describe(*elsewhere[i]), kLabelBytes), meaning_of(Standing::kCulprit));
    });
    const std::size_t nodes_left_out = write_cards(cards);
    page_.add("</div>");
    page_.note_left_out(rest);
    if (picture_.further_ranks > 0) {
      page_.add("<p class='more'>{}</p>",
                say("Not drawn: {} more of the job's ranks, which this input does not show.",
                    "未绘制：作业的另外 {} 个 rank，本次输入中没有它们的信息。", picture_.further_ranks));
    }
    if (nodes_left_out > 0)
      page_.add("<p class='more'>{}</p>", say("and {} more nodes", "另有 {} 个节点", nodes_left_out));
  }

 private:
  // In the order of their ranks.
  [[nodiscard]] std::vector<NodeCard> make_cards() const {
    std::vector<NodeCard> cards(picture_.machines.size() + 1);
    for (std::size_t id = 0; id < picture_.machines.size(); ++id) {
      cards[id] = {.machine = &picture_.machines[id], .blamed = standings_.machines[id]};
      cards[id].present[static_cast<std::size_t>(Standing::kCulprit)] = cards[id].blamed != nullptr;
    }
    for (std::uint32_t id = 0; id < picture_.members.size(); ++id) {
      NodeCard& card = cards[picture_.members[id].machine.value_or(picture_.machines.size())];
      card.members.push_back(id);
      card.present.set(static_cast<std::size_t>(standings_.members[id]));
    }
    std::erase_if(cards, [](const NodeCard& card) { return card.present.none(); });
    const auto order_of = [&](std::uint32_t id) {
      const RunPicture::Member& member = picture_.members[id];
      return std::tuple(!member.rank, member.rank, member.device, member.pid, id);
    };
    for (NodeCard& card : cards) std::ranges::sort(card.members, {}, order_of);
    std::ranges::stable_sort(cards, {}, [&](const NodeCard& card) {
      const std::optional<int> rank = card.members.empty() ? std::nullopt : picture_.members[card.members[0]].rank;
      const std::string_view name = card.machine == nullptr ? std::string_view() : card.machine->node;
      return std::tuple(name.empty(), !rank, rank, name.size(), name);
    });
    return cards;
  }

  [[nodiscard]] std::map<Standing, std::vector<std::uint32_t>> by_standing(
      const std::vector<std::uint32_t>& ids) const {
    std::map<Standing, std::vector<std::uint32_t>> sorted;
    for (const std::uint32_t id : ids) sorted[standings_.members[id]].push_back(id);
    return sorted;
  }

  void write_legend(const std::vector<std::uint32_t>& all) {
    page_.add("<ul class='legend'>");
    for (const auto& [standing, ids] : by_standing(all)) {
      page_.add("<li><i class='sign {}'>{}</i> {} <b>{}</b></li>", name_of(standing), sign_of(standing),
                meaning_of(standing), ids.size());
    }
    page_.add("</ul>\n");
  }

  void write_tiles(std::span<const NodeCard> cards) {
    const std::size_t each = (cards.size() + kMostTiles - 1) / kMostTiles;
    page_.add("<p class='caption'>{}</p><div class='tiles {}'>",
              say("The {} nodes in rank order, {} to a square. A square shows the most notable of its ranks.",
                  "{} 个节点按 rank 顺序排列，每格 {} 个节点，显示其中最值得注意的状态。", cards.size(), each),
              cards.size() > kMostLargeTiles ? "small" : "");
    for (std::size_t first = 0; first < cards.size(); first += each) {
      const auto some = cards.subspan(first, std::min(each, cards.size() - first));
      const NodeCard& card = *std::ranges::min_element(some, {}, &NodeCard::standing);
      page_.add("<i class='{}' title='{}'>{}</i>", name_of(card.standing()), Value(card.name(), kTileNameBytes),
                sign_of(card.standing()));
    }
    page_.add("</div>\n");
  }

  // Gives the number of nodes that no card stands for.
  std::size_t write_cards(const std::vector<NodeCard>& cards) {
    std::vector<std::pair<const NodeCard*, std::size_t>> shown;  // each with the number of nodes that it stands for
    std::map<std::pair<Standing, unsigned long>, std::vector<const NodeCard*>> kinds;
    for (const NodeCard& card : cards) {
      if (cards.size() <= kMostCards) {
        shown.emplace_back(&card, 1);
      } else {
        kinds[{card.standing(), card.present.to_ulong()}].push_back(&card);
      }
    }
    for (const auto& [kind, alike] : kinds) {
      const std::size_t count = std::min(alike.size(), kind.first <= Standing::kErred ? kMostCardsOfAKind : 1);
      for (std::size_t i = 0; i < count; ++i) shown.emplace_back(alike[i], i + 1 < count ? 1 : alike.size() - i);
    }
    std::size_t rest = cards.size();
    page_.add_some(shown.size(), kCards, [&](std::size_t i) {
      write_card(*shown[i].first, shown[i].second);
      rest -= shown[i].second;
    });
    return rest;
  }

  void write_card(const NodeCard& card, std::size_t nodes) {
    page_.add("<div class='node {} {}'><h3>{}{}", card.standing() == Standing::kCulprit ? "blamed" : "",
              nodes > 1 ? "stack" : "", card.blamed != nullptr ? "✕ " : "", Value(card.name(), kNameBytes));
    if (card.machine != nullptr && !card.machine->host.empty() && card.machine->host != card.machine->node)
      page_.add(" <small>{}</small>", card.machine->host);
    page_.add("</h3><div class='cells {}'>", card.members.size() > 8 ? "many" : "");
    if (card.members.size() <= kMostCellsOfACard) {
      for (const std::uint32_t id : card.members) write_cell(id);
    } else {
      for (const auto& [standing, ids] : by_standing(card.members)) write_folded_cells(standing, ids);
    }
    page_.add("</div>");
    if (card.blamed != nullptr)
      page_.add("<small>{}</small>", Value(say("culprit: {}", "故障源：{}", describe(*card.blamed)), kLabelBytes));
    if (nodes > 1) {
      page_.add("<small>{}</small>",
                say(nodes == 2 ? "and 1 node like it" : "and {} nodes like it", "另有 {} 个节点与此类似", nodes - 1));
    }
    page_.add("</div>\n");
  }

  void write_cell(std::uint32_t id) {
    const RunPicture::Member& member = picture_.members[id];
    const Standing standing = standings_.members[id];
    const bool lacks_log = member.fate == RunPicture::Fate::kNoLog;
    page_.add("<div class='cell {} {}' title='{}'><i>{}</i>", name_of(standing), lacks_log ? "unheard" : "",
              meaning_of(standing), sign_of(standing));
    if (member.rank) page_.add("<b>rank {}</b>", *member.rank);
    if (!member.rank && member.pid) page_.add("<b>pid {}</b>", *member.pid);
    if (member.device) page_.add("<small>{}</small>", say("device {}", "设备 {}", *member.device));
    if (lacks_log) page_.add("<small>{}</small>", Text{"no log", "没有日志"});
    page_.add("</div>");
  }

  void write_folded_cells(Standing standing, const std::vector<std::uint32_t>& ids) {
    std::vector<int> ranks;
    for (const std::uint32_t id : ids) {
      if (picture_.members[id].rank) ranks.push_back(*picture_.members[id].rank);
    }
    page_.add("<div class='cell wide {}'><i>{}</i>", name_of(standing), sign_of(standing));
    if (!ranks.empty()) page_.add("<b>rank {}</b>", format_ranges(ranks));
    page_.add("<small>{} × {}</small></div>", ids.size(), meaning_of(standing));
  }

  Markup& page_;
  const RunPicture& picture_;
  const Standings& standings_;
};

}  // namespace

void write_node_map(Markup& page, const RunPicture& picture, const Standings& standings) {
  if (picture.members.size() > 1) NodeMap(page, picture, standings).write();
}

}  // namespace faultline::html
