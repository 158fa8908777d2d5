// Counts votes, for the many questions that the majority of a fabric answers.
#pragma once

#include <cstddef>
#include <map>

namespace faultline::fabric {

template <typename Choice>
class Tally {
 public:
  void add(const Choice& choice) {
    const std::size_t votes = ++votes_[choice];
    ++total_;
    if (votes > top_votes_ || (votes == top_votes_ && top_ < choice)) {
      top_votes_ = votes;
      top_ = choice;
    }
  }

  // The choice with the most votes; of several, the greatest.
  [[nodiscard]] const Choice& top() const { return top_; }
  [[nodiscard]] std::size_t top_votes() const { return top_votes_; }
  [[nodiscard]] std::size_t total() const { return total_; }
  [[nodiscard]] bool has_majority() const { return top_votes_ * 2 > total_; }
  [[nodiscard]] const std::map<Choice, std::size_t>& all() const { return votes_; }
  [[nodiscard]] std::size_t votes_for(const Choice& choice) const {
    const auto found = votes_.find(choice);
    return found == votes_.end() ? 0 : found->second;
  }

 private:
  std::map<Choice, std::size_t> votes_;
  Choice top_{};
  std::size_t top_votes_ = 0;
  std::size_t total_ = 0;
};

}  // namespace faultline::fabric
