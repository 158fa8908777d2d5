#include "read/lines/byte_vectors.h"

#include <gtest/gtest.h>

#include <random>
#include <string>

namespace faultline {
namespace {

std::string drawn_text(std::mt19937& random, std::size_t length, std::string_view alphabet) {
  std::string text;
  while (text.size() < length) text += alphabet[random() % alphabet.size()];
  return text;
}

TEST(ByteVectors, FindAndCountTheNewlinesThatAPlainLoopDoes) {
  std::mt19937 random(3);
  std::vector<std::uint32_t> storage;
  for (const std::string& alphabet : {std::string("\n"), std::string("\na\x8a"), "\n" + std::string(150, 'x')}) {
    for (int round = 0; round < 40; ++round) {
      const std::string text = drawn_text(random, random() % (round < 20 ? 200 : 12'000), alphabet);
      std::vector<std::uint32_t> expected;
      for (std::uint32_t at = 0; at < text.size(); ++at) {
        if (text[at] == '\n') expected.push_back(at);
      }
      const std::span<const std::uint32_t> found = find_newlines(text, storage);
      ASSERT_EQ(std::vector(found.begin(), found.end()), expected);
      ASSERT_EQ(count_newlines(text), std::ssize(expected));
    }
  }
}

TEST(ByteVectors, FindALiteralWhereverItLies) {
  for (const std::string_view literal : {"R", "%|", "[ERROR]", "ReportTimeoutProc", "\xe9\x94\x99\xe8\xaf\xaf"}) {
    for (std::size_t at = 0; at <= 700; ++at) {
      // A near miss comes first.
      std::string text(700, '.');
      text.replace(at / 3, literal.size() - 1, literal.substr(1));
      text.insert(at, literal);
      ASSERT_EQ(find_by_rare_bytes(text, literal, 0), text.find(literal)) << literal << " at " << at;
      ASSERT_EQ(find_by_rare_bytes(text, literal, at + 1), text.find(literal, at + 1)) << literal << " at " << at;
    }
  }
}

}  // namespace
}  // namespace faultline
