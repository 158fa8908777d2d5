#include "live/detector/protocol/view.h"

#include <algorithm>

#include "base/sequences.h"
#include "live/net/wire.h"

namespace faultline::detector {
namespace {

constexpr Position kLargestClique = 6;
constexpr Position kFanOut = 8;

}  // namespace

std::uint64_t Record::hash() const {
  return net::mix(net::mix(net::mix(net::mix(host) ^ start) ^ refutations) ^ static_cast<std::uint64_t>(standing));
}

Record View::record(Position host) const {
  const auto found = records_.find(host);
  return found == records_.end() ? Record{.host = host} : found->second;
}

bool View::apply(const Record& record) {
  const Record old = this->record(record.host);
  if (!record.overrides(old)) return false;
  if (records_.contains(record.host)) digest_ ^= old.hash();
  digest_ ^= record.hash();
  records_[record.host] = record;

  if (old.standing == Standing::kLeft) --left_;
  if (record.standing == Standing::kLeft) ++left_;
  const auto place = std::lower_bound(gone_.begin(), gone_.end(), record.host);
  const bool was_live = old.standing == Standing::kAlive;
  const bool now_live = record.standing == Standing::kAlive;
  if (was_live && !now_live) gone_.insert(place, record.host);
  if (!was_live && now_live) gone_.erase(place);
  return true;
}

bool View::is_live(Position host) const { return !std::binary_search(gone_.begin(), gone_.end(), host); }

bool View::is_majority(Position count) const {
  const Position voters = team_->size() - left_;
  return 2 * count > voters || (2 * count == voters && is_live(0));
}

Position View::index_among_live(Position host) const {
  return host - static_cast<Position>(std::lower_bound(gone_.begin(), gone_.end(), host) - gone_.begin());
}

// gone_[i] - i live hosts precede gone_[i], and that number never falls as i grows.
Position View::nth_live(Position index) const {
  std::size_t low = 0;
  for (std::size_t high = gone_.size(); low < high;) {
    const std::size_t middle = (low + high) / 2;
    if (gone_[middle] - middle <= index) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return index + static_cast<Position>(low);
}

std::vector<Position> View::torus(Position host) const {
  const Position size = team_->size();
  std::vector<Position> found;
  if (size <= kLargestClique) {
    for (Position other = 0; other < size; ++other) {
      if (other != host && is_live(other)) found.push_back(other);
    }
    return found;
  }
  for (const Position step : {Position{1}, size - 1, team_->stride(), size - team_->stride()}) {
    Position other = (host + step) % size;
    while (other != host && !is_live(other)) other = (other + step) % size;
    if (other != host) found.push_back(other);
  }
  sort_unique(found);
  return found;
}

Position View::parent(Position host) const {
  if (!is_live(host)) return kNobody;
  const Position index = index_among_live(host);
  return index == 0 ? kNobody : nth_live((index - 1) / kFanOut);
}

std::vector<Position> View::children(Position host) const {
  std::vector<Position> found;
  if (!is_live(host)) return found;
  const Position first = index_among_live(host) * kFanOut + 1;
  for (Position index = first; index < first + kFanOut && index < live(); ++index) found.push_back(nth_live(index));
  return found;
}

std::vector<Position> View::neighbours(Position host) const {
  std::vector<Position> found = torus(host);
  for (const Position child : children(host)) found.push_back(child);
  if (const Position above = parent(host); above != kNobody) found.push_back(above);
  sort_unique(found);
  return found;
}

}  // namespace faultline::detector
