#include "read/lines/sampled_search.h"

#include <gtest/gtest.h>

#include <random>

namespace faultline {
namespace {

// Two letters, so that literals overlap themselves and each other; lengths on both sides of the shortest sampled one.
TEST(SampledSearch, ASmallSetFindsWhatANaiveSearchFinds) {
  std::mt19937 random(3);
  const auto word = [&](std::size_t length) {
    std::string text;
    while (text.size() < length) text += random() % 5 == 0 ? '\xE9' : 'a';
    return text;
  };
  std::size_t found = 0;
  for (int round = 0; round < 30; ++round) {
    std::vector<std::string> literals(round < 2 ? SampledSearch::kMostLiterals : 1 + random() % 20);
    for (std::string& literal : literals) literal = word(SampledSearch::kShortestLiteral - 1 + random() % 6);
    const LiteralSet tuned(literals, LiteralSet::Engine::kVectorscan);
    const LiteralSet naive(literals, LiteralSet::Engine::kNaive);
    for (std::size_t length = 0; length < 150; ++length) {
      const std::string text = literals.back().substr(length % 2) + word(length) + literals.front();
      std::vector<Hit> hits;
      std::vector<Hit> expected;
      tuned.find(text, hits);
      naive.find(text, expected);
      ASSERT_EQ(hits, expected) << "round " << round << ", length " << length;
      found += hits.size();
    }
  }
  EXPECT_GT(found, 10'000);
}

}  // namespace
}  // namespace faultline
