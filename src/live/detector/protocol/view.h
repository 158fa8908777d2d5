// What one host believes about all hosts, and the torus-tree that follows from it. Only exceptions are stored.
// Repair needs no messages: the neighbours are a function of the view.
#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <vector>

#include "live/detector/protocol/team.h"

namespace faultline::detector {

// Within one incarnation a later value overrides an earlier one.
enum class Standing : std::uint8_t { kAlive, kLost, kConfirmed, kLeft };

struct Record {
  Position host = 0;
  std::uint32_t start = 0;        // how often its monitor was restarted
  std::uint32_t refutations = 0;  // how often that monitor has denied its own loss
  Standing standing = Standing::kAlive;

  [[nodiscard]] bool overrides(const Record& other) const {
    return std::tie(start, refutations, standing) > std::tie(other.start, other.refutations, other.standing);
  }
  [[nodiscard]] bool is_missing() const { return standing == Standing::kLost || standing == Standing::kConfirmed; }
  [[nodiscard]] Record with(Standing other) const { return {host, start, refutations, other}; }
  [[nodiscard]] std::uint64_t hash() const;
  bool operator==(const Record&) const = default;
};

class View {
 public:
  explicit View(const Team& team) : team_(&team) {}

  [[nodiscard]] Record record(Position host) const;
  [[nodiscard]] const std::map<Position, Record>& exceptions() const { return records_; }
  // False if it overrides nothing.
  bool apply(const Record& record);
  // Equal for equal views, whatever order the records came in.
  [[nodiscard]] std::uint64_t digest() const { return digest_; }

  [[nodiscard]] bool is_live(Position host) const;
  [[nodiscard]] Position live() const { return team_->size() - static_cast<Position>(gone_.size()); }
  [[nodiscard]] Position left() const { return left_; }
  [[nodiscard]] Position missing() const { return static_cast<Position>(gone_.size()) - left_; }
  // Whether `count` live hosts outnumber all others that have not left. The half with position 0 wins a tie.
  [[nodiscard]] bool is_majority(Position count) const;
  [[nodiscard]] Position nth_live(Position index) const;

  // The next live host in each of four directions; in a small team, everybody. `host` itself need not be live.
  [[nodiscard]] std::vector<Position> torus(Position host) const;
  [[nodiscard]] Position root() const { return live() == 0 ? kNobody : nth_live(0); }
  // kNobody for the root, and for a host that is not live.
  [[nodiscard]] Position parent(Position host) const;
  [[nodiscard]] std::vector<Position> children(Position host) const;
  // Torus and tree together, ascending.
  [[nodiscard]] std::vector<Position> neighbours(Position host) const;

 private:
  [[nodiscard]] Position index_among_live(Position host) const;

  const Team* team_;
  std::map<Position, Record> records_;
  std::vector<Position> gone_;  // ascending
  Position left_ = 0;
  std::uint64_t digest_ = 0;
};

}  // namespace faultline::detector
