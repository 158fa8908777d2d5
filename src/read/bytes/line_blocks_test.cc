#include "read/bytes/line_blocks.h"

#include <gtest/gtest.h>

#include <random>
#include <utility>

#include "read/bytes/encoding.h"

namespace faultline {
namespace {

std::vector<std::string> blocks_of(LineBlocks& blocks) {
  std::vector<std::string> all;
  for (std::string_view block; !(block = blocks.next().value_or("")).empty();) all.emplace_back(block);
  return all;
}

TEST(LineBlocks, LosesNothingAndSplitsNoLineThatFits) {
  std::mt19937 random(7);
  for (std::size_t capacity = 8; capacity < 200; ++capacity) {
    std::string text;
    for (int line = 0; line < 50; ++line) text += std::string(random() % 8, 'x') + '\n';
    text += "end";
    MemorySource source(text);
    LineBlocks blocks(source, capacity);
    std::string joined;
    for (const std::string& block : blocks_of(blocks)) {
      joined += block;
      EXPECT_TRUE(block.size() <= capacity && (block.ends_with('\n') || block.ends_with("end"))) << block;
    }
    EXPECT_EQ(joined, text);
    EXPECT_EQ(blocks.cut_lines(), 0);
  }
}

TEST(LineBlocks, CutsALongLineAtAProgressBarIfItCan) {
  MemorySource source("1%\r2%\r3%\r4\nabcdefghijklmnopq\n");
  LineBlocks blocks(source, 7);
  EXPECT_EQ(blocks_of(blocks), (std::vector<std::string>{"1%\r2%\r", "3%\r4\n", "abcdefg", "hijklmn", "opq\n"}));
  EXPECT_EQ(blocks.cut_lines(), 1);
}

TEST(LineBlocks, DeliversWhatCameBeforeAnError) {
  struct Failing final : ByteSource {
    Result<std::size_t> read(std::span<char> buffer) override {
      if (std::exchange(done, true)) return fail({.what = "broken"});
      return std::string_view("a\nb").copy(buffer.data(), buffer.size());
    }
    bool done = false;
  } source;
  LineBlocks blocks(source);
  EXPECT_EQ(blocks.next(), "a\nb");
  EXPECT_EQ(blocks.next().error().what, "broken");
}

TEST(ToUtf8, ReadsGbkAndRepairsTheRest) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"plain 错误", "plain 错误"},
      {"rank 3 \xC4\xDA\xB4\xE6\xB2\xBB\xD7\xE3: OOM", "rank 3 内存不足: OOM"},
      // One character is in GBK but not in GB 2312.
      {"\xD3\xC3\xBB\xA7\xD6\xEC\xE9\x46\xB5\xC4\xCA\xFD\xBE\xDD\xCE\xC4\xBC\xFE\xB2\xBB\xB4\xE6\xD4\xDA\xA3\xAC\xD7"
       "\xF7\xD2\xB5\xCE\xDE\xB7\xA8\xBF\xAA\xCA\xBC",
       "用户朱镕的数据文件不存在，作业无法开始"},
      {"[rank3]: RuntimeError: the loader has stopped (\xB4\xED)",
       "[rank3]: RuntimeError: the loader has stopped (错)"},
      {"\xCF\xB5\xCD\xB3\xB4\xED\xCE\xF3", "系统错误"},  // the first two are UTF-8 by chance
      {"显存不足 \xFF\xFE x", "显存不足 \uFFFD\uFFFD x"},
      {"caf\xE9 is closed", "caf\uFFFD is closed"},
      {"\xE4"
       "Error",
       "\uFFFDError"},
      {"92%|███\xE2\x96[rank1]: timeout", "92%|███\uFFFD\uFFFD[rank1]: timeout"},
      {"错误\xE4\xB8", "错误\uFFFD\uFFFD"},
      {"\xFF\xFE x", "\uFFFD\uFFFD x"},
  };
  for (const auto& [bytes, text] : cases) EXPECT_EQ(to_utf8(bytes), text);
}

}  // namespace
}  // namespace faultline
