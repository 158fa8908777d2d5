// The wait graph as rows of boxes, with the end of the waits on top. The boxes are text, which wraps in any language
// and width; only the arrows between two rows are drawn, at percentages of the width.
#include <algorithm>
#include <map>

#include "report/html/parts.h"

namespace faultline::html {
namespace {

using Party = RunPicture::Party;
using PartyRow = std::vector<std::uint32_t>;

constexpr Bound kRows = {8, 150'000};

class WaitDiagram {
 public:
  WaitDiagram(Markup& page, const RunPicture& picture, const Standings& standings)
      : page_(page), parties_(picture.parties), standings_(standings), names_(parties_.size()) {
    std::vector<bool> takes_part(parties_.size());
    for (std::uint32_t id = 0; id < parties_.size(); ++id) {
      for (const std::uint32_t awaited : parties_[id].awaited) takes_part[id] = takes_part[awaited] = true;
    }
    std::map<int, PartyRow> by_depth;
    for (std::uint32_t id = 0; id < parties_.size(); ++id) {
      if (takes_part[id]) by_depth[parties_[id].depth].push_back(id);
    }
    for (int count = 0; auto& [depth, row] : by_depth) {
      if (rows_.empty()) {
        follow_rings(row);
      } else {
        std::ranges::stable_sort(row, {}, [&](std::uint32_t id) { return pull_on(id, rows_.back()); });
      }
      for (const std::uint32_t id : row) {
        names_[id] = fmt::format("{:c}{}", 'A' + count % 26, count < 26 ? "" : std::to_string(count / 26));
        ++count;
      }
      rows_.push_back(std::move(row));
    }
  }

  void write() {
    if (rows_.empty()) return;
    page_.add("<p class='caption'>{}</p>\n",
              Text{"Ranks that fared alike share a box. An arrow points to those who were waited for.",
                   "情况相同的 rank 合为一框。箭头指向被等待的一方。"});
    page_.add(
        "<svg class='defs' width='0' height='0' aria-hidden='true'><marker id='arrow' viewBox='0 0 10 10' refX='8' "
        "refY='5' markerWidth='6' markerHeight='6' orient='auto'><path d='M0 0L10 5L0 10z'/></marker></svg>"
        "<div class='scroll'><div class='waits'>");
    page_.add_some(rows_.size(), kRows, [&](std::size_t i) {
      if (i > 0) write_arrows_up(rows_[i], rows_[i - 1]);
      if (i == 0) write_arrows_across(rows_[i]);
      page_.add("<div class='row'>");
      for (const std::uint32_t id : rows_[i]) write_box(id);
      page_.add("</div>\n");
    });
    page_.add("</div></div>");
  }

 private:
  [[nodiscard]] bool waits_for(std::uint32_t waiter, std::uint32_t awaited) const {
    return std::ranges::binary_search(parties_[waiter].awaited, awaited);
  }

  // Puts each box just before one that it waited for, so that a ring reads from left to right.
  void follow_rings(PartyRow& row) const {
    for (auto box = row.begin(); box != row.end(); ++box) {
      const auto next = std::find_if(box + 1, row.end(), [&](std::uint32_t other) { return waits_for(*box, other); });
      if (next != row.end()) std::rotate(box + 1, next, next + 1);
    }
  }

  // The mean position of the boxes above that it waited for. In that order, few arrows cross.
  [[nodiscard]] double pull_on(std::uint32_t id, const PartyRow& upper) const {
    double sum = 0;
    int count = 0;
    for (std::size_t i = 0; i < upper.size(); ++i) {
      if (!waits_for(id, upper[i])) continue;
      sum += i;
      ++count;
    }
    return sum / std::max(count, 1);
  }

  static double middle(std::size_t position, const PartyRow& row) { return 100 * (position + 0.5) / row.size(); }

  void write_arrows_up(const PartyRow& lower, const PartyRow& upper) {
    constexpr double kLean = 0.06;  // towards the other end, which keeps the heads at one box apart
    page_.add("<svg class='arrows' width='100%' height='46' stroke='currentColor' aria-hidden='true'>");
    for (std::size_t from = 0; from < lower.size(); ++from) {
      for (std::size_t to = 0; to < upper.size(); ++to) {
        if (!waits_for(lower[from], upper[to])) continue;
        const double start = middle(from, lower);
        const double end = middle(to, upper);
        page_.add("<line class='{}' x1='{}%' y1='46' x2='{}%' y2='3' marker-end='url(#arrow)'/>",
                  name_of(standings_.of(parties_[upper[to]])), start + kLean * (end - start),
                  end + 2 * kLean * (start - end));
      }
    }
    page_.add("</svg>");
  }

  // A ring of waits lies within the top row. Each arrow goes over the boxes at a height of its own.
  void write_arrows_across(const PartyRow& row) {
    constexpr std::size_t kMostArrows = 12;
    constexpr std::size_t kLevel = 10;
    std::vector<std::pair<std::size_t, std::size_t>> arrows;
    for (std::size_t apart = 1; apart < row.size(); ++apart) {
      for (std::size_t left = 0, right = apart; right < row.size(); ++left, ++right) {
        if (waits_for(row[left], row[right])) arrows.emplace_back(left, right);
        if (waits_for(row[right], row[left])) arrows.emplace_back(right, left);
      }
    }
    if (arrows.empty() || arrows.size() > kMostArrows) return;
    const std::size_t height = kLevel * arrows.size() + 16;
    page_.add("<svg class='arrows' width='100%' height='{}' stroke='currentColor' aria-hidden='true'>", height);
    for (std::size_t i = 0; i < arrows.size(); ++i) {
      const auto [from, to] = arrows[i];
      // The higher an arrow, the nearer to the middles of its boxes, so that it clears the lower ones.
      const double inset = (from < to ? 30.0 : -30.0) / row.size() * (arrows.size() - i) / arrows.size();
      const double start = middle(from, row) + inset;
      const double end = middle(to, row) - inset;
      const std::size_t y = kLevel * (arrows.size() - i) - 6;
      page_.add(
          "<line x1='{}%' y1='{}' x2='{}%' y2='{}'/><line x1='{}%' y1='{}' x2='{}%' y2='{}'/>"
          "<line x1='{}%' y1='{}' x2='{}%' y2='{}' marker-end='url(#arrow)'/>",
          start, height, start, y, start, y, end, y, end, y, end, height - 3);
    }
    page_.add("</svg>");
  }

  void write_box(std::uint32_t id) {
    const Party& party = parties_[id];
    const Standing standing = standings_.of(party);
    page_.add("<div><div class='party {}' title='{}'><h3><kbd>{}</kbd> <i>{}</i> {}", name_of(standing),
              meaning_of(standing), names_[id], sign_of(standing), Value(party.name, kLabelBytes));
    if (party.members.size() > 1) page_.add(" <small>× {}</small>", party.members.size());
    page_.add("</h3><p>{}</p>", Value(party.state, kLabelBytes));
    if (!party.awaited.empty()) {
      page_.add("<p class='awaits'>{}", Text{"waited for", "等待"});
      for (const PartyRow& row : rows_) {
        for (const std::uint32_t other : row) {
          if (other != id && waits_for(id, other)) page_.add(" <kbd>{}</kbd>", names_[other]);
        }
      }
      if (waits_for(id, id))
        page_.add("{}", party.awaited.size() > 1 ? Text{" and each other", " 及彼此"} : Text{" each other", "彼此"});
      page_.add("</p>");
    }
    page_.add("</div></div>");
  }

  Markup& page_;
  const std::vector<Party>& parties_;
  const Standings& standings_;
  std::vector<std::string> names_;
  std::vector<PartyRow> rows_;
};

}  // namespace

void write_wait_diagram(Markup& page, const RunPicture& picture, const Standings& standings) {
  WaitDiagram(page, picture, standings).write();
}

}  // namespace faultline::html
