#include "read/bytes/document.h"

#include <archive.h>
#include <archive_entry.h>
#include <fmt/core.h>
#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <map>
#include <random>

#include "base/strings.h"
#include "base/testing/scratch.h"
#include "read/bytes/line_blocks.h"

namespace faultline {
namespace {

using namespace std::string_literals;
using testing::Scratch;
using Files = std::vector<std::pair<std::string, std::string>>;
using Configure = int (*)(archive*);

std::string pack(Configure format, Configure filter, const Files& files) {
  std::string packed;
  archive* writer = archive_write_new();
  format(writer);
  filter(writer);
  archive_write_set_bytes_in_last_block(writer, 1);
  const auto collect = [](archive* /*writer*/, void* to, const void* bytes, std::size_t size) {
    static_cast<std::string*>(to)->append(static_cast<const char*>(bytes), size);
    return static_cast<la_ssize_t>(size);
  };
  archive_write_open(writer, &packed, nullptr, collect, nullptr);
  for (const auto& [name, bytes] : files) {
    archive_entry* entry = archive_entry_new();
    archive_entry_set_pathname(entry, name.c_str());
    archive_entry_set_filetype(entry, AE_IFREG);
    archive_entry_set_size(entry, static_cast<la_int64_t>(bytes.size()));
    archive_write_header(writer, entry);
    archive_write_data(writer, bytes.data(), bytes.size());
    archive_entry_free(entry);
  }
  archive_write_free(writer);
  return packed;
}

std::string compressed(Configure filter, const std::string& bytes) {
  return pack(archive_write_set_format_raw, filter, {{"data", bytes}});
}
std::string gz(const std::string& bytes) { return compressed(archive_write_add_filter_gzip, bytes); }
std::string zst(const std::string& bytes) { return compressed(archive_write_add_filter_zstd, bytes); }
std::string xz(const std::string& bytes) { return compressed(archive_write_add_filter_xz, bytes); }
std::string bz2(const std::string& bytes) { return compressed(archive_write_add_filter_bzip2, bytes); }
std::string tar(const Files& files) {
  return pack(archive_write_set_format_gnutar, archive_write_add_filter_none, files);
}
std::string zip(const Files& files) { return pack(archive_write_set_format_zip, archive_write_add_filter_none, files); }

std::string utf16(std::u16string_view text, bool big_endian) {
  std::string bytes;
  for (const char16_t unit : text) {
    bytes += static_cast<char>(big_endian ? unit >> 8U : unit);
    bytes += static_cast<char>(big_endian ? unit : unit >> 8U);
  }
  return bytes;
}

// Lines that do not compress to nothing.
std::string log_of(int lines) {
  std::mt19937 random(1);
  std::string text;
  for (int i = 0; i < lines; ++i) text += fmt::format("step {} loss {}\n", i, random());
  return text;
}

struct Seen {
  std::map<std::string, std::string> documents;  // "<binary>" for one that is not text
  std::string skipped;
};

Seen read_all(const std::vector<std::string>& arguments, ExpansionLimit limit = {}) {
  Seen seen;
  std::vector<Skipped> skipped;
  const auto visit = [&](Document& document) {
    std::string text;
    LineBlocks blocks(*document.bytes);
    for (std::string_view block; !(block = blocks.next().value_or("")).empty();) text += block;
    EXPECT_TRUE(seen.documents.emplace(document.path, document.is_text ? text : "<binary>").second) << document.path;
  };
  const std::vector<InputFile> files = list_files(arguments, skipped).value();
  for (const InputFile& file : files) for_each_document(file, visit, skipped, limit);
  for (const Skipped& item : skipped) seen.skipped += item.file + ": " + item.reason.en + "\n";
  return seen;
}

Seen read_one(const std::string& bytes, ExpansionLimit limit = {}) {
  const Scratch scratch;
  scratch.write("f", bytes);
  return read_all({scratch.root()}, limit);
}

TEST(Documents, TextIsTheSameHoweverItWasSaved) {
  const std::string text = "rank 3: 错误 😀\nlast line";
  const std::u16string wide = u"rank 3: 错误 😀\nlast line";
  const std::string zeros(20'001, '\0');
  const Files cases = {
      {"plain", text},
      {"byte-order mark", "\xEF\xBB\xBF" + text},
      {"UTF-16LE with mark", utf16(u"\uFEFF" + wide, false)},
      {"UTF-16BE with mark", utf16(u"\uFEFF" + wide, true)},
      {"UTF-16LE", utf16(wide, false)},
      {"UTF-16BE", utf16(wide, true)},
      {"UTF-16 and padding", utf16(wide, false) + zeros},
      {"copied from a web page", "rank\u00a03: 错误\u00a0😀\nlast line"},
      {"zeros before", zeros + text},
      {"zeros within", text.substr(0, 5) + zeros + text.substr(5)},
      {"zeros after", text + zeros},
      {"gzip", gz(text)},
      {"zstd", zst(text)},
      {"xz", xz(text)},
      {"bzip2", bz2(text)},
      {"gzip members and padding", gz(text.substr(0, 9)) + gz(text.substr(9)) + zeros},
      {"bzip2 streams", bz2(text.substr(0, 9)) + bz2(text.substr(9))},
      {"UTF-16 compressed twice", zst(gz(utf16(wide, false)))},
  };
  for (const auto& [story, bytes] : cases) {
    Seen seen = read_one(bytes);
    EXPECT_EQ(seen.documents["f"], text) << story;
    EXPECT_EQ(seen.skipped, "") << story;
  }
}

TEST(Documents, Utf16WithoutAMarkMayStartInChineseAndAStrayZeroIsNoSignOfIt) {
  for (const bool big_endian : {false, true}) {
    EXPECT_EQ(read_one(utf16(u"这是训练任务在第二个节点上的完整日志文件\nstep 1\n", big_endian)).documents["f"],
              "这是训练任务在第二个节点上的完整日志文件\nstep 1\n");
  }
  EXPECT_EQ(read_one("ra\0nk 3: out of\0 memory\n"s).documents["f"], "rank 3: out of memory\n");
}

TEST(Documents, LongUtf16KeepsPairsThatStraddleItsBuffers) {
  std::u16string wide = u"\uFEFF";
  std::string text;
  for (int i = 0; i < 30'000; ++i) {
    wide += u"😀\n";
    text += "😀\n";
  }
  EXPECT_TRUE(read_one(utf16(wide, false)).documents["f"] == text);
}

TEST(Documents, ArchivesNest) {
  const std::string log = log_of(20'000);
  const Seen seen = read_one(zip({{"job/w0.tar.gz", gz(tar({{"./a.log", log}, {"../b.log.xz", xz("b\n")}}))},
                                  {"job/w1.zip", zip({{"sub\\c.log", "c\n"}, {"empty", ""}})},
                                  {"__MACOSX/job/._w1.zip", "\0\5\26\7\0\2"s}}));
  const std::map<std::string, std::string> expected = {{"f/job/w0.tar.gz/a.log", log},
                                                       {"f/job/w0.tar.gz/b.log.xz", "b\n"},
                                                       {"f/job/w1.zip/sub/c.log", "c\n"},
                                                       {"f/job/w1.zip/empty", ""}};
  EXPECT_TRUE(seen.documents == expected);
  EXPECT_EQ(seen.skipped, "");
}

TEST(Documents, EveryKindOfTarIsKnown) {
  for (const Configure format :
       {archive_write_set_format_v7tar, archive_write_set_format_ustar, archive_write_set_format_pax}) {
    EXPECT_EQ(read_one(pack(format, archive_write_add_filter_none, {{"a", "text\n"}})).documents["f/a"], "text\n");
  }
}

TEST(Documents, ChineseEntryNamesNeedNoLocale) {
  const std::string gbk = "\xBD\xDA\xB5\xE3/a.log";
  std::string flagged = zip({{"节点/a.log", "x"}});
  flagged[7] |= 0x08;  // the name is declared to be UTF-8
  for (const std::string& bytes : {zip({{gbk, "x"}}), zip({{"节点/a.log", "x"}}), flagged, tar({{gbk, "x"}})}) {
    EXPECT_EQ(read_one(bytes).documents.begin()->first, "f/节点/a.log");
  }
}

TEST(Documents, WhatIsLeftOfACutFileIsRead) {
  const std::string small = log_of(300);
  const std::string large = log_of(60'000);  // zstd decodes whole blocks of 128 KiB only
  struct Case {
    const char* path;
    const std::string& log;
    std::string bytes;
  };
  const std::vector<Case> cases = {{"f", small, gz(small)},
                                   {"f", small, xz(small)},
                                   {"f", large, zst(large)},
                                   {"f/a", small, tar({{"a", small}})},
                                   {"f/a", small, zip({{"a", small}})},
                                   {"f/a", small, gz(tar({{"a", small}}))},
                                   {"f/n/a", small, zip({{"n", gz(tar({{"a", small}}))}})}};
  for (const Case& c : cases) {
    Seen seen = read_one(c.bytes.substr(0, c.bytes.size() * 7 / 10));
    const std::string& kept = seen.documents[c.path];
    EXPECT_TRUE(c.log.starts_with(kept)) << &c - cases.data();
    EXPECT_GT(kept.size(), c.log.size() / 2) << &c - cases.data();
    EXPECT_TRUE(contains(seen.skipped, c.path + ": cut short"s)) << seen.skipped;
  }
}

TEST(Documents, NoCutOfAnArchiveGoesUnmentioned) {
  const Files files = {{"a", log_of(20)}, {"b", log_of(30)}};
  for (const std::string& whole : {gz(tar(files)), zip(files), tar(files)}) {
    for (std::size_t size = 4; size < whole.size(); size += whole.size() > 2000 ? 32 : 3) {
      Seen seen = read_one(whole.substr(0, size));
      const bool is_whole = seen.documents["f/a"] == files[0].second && seen.documents["f/b"] == files[1].second;
      const bool taken_for_a_file = seen.documents.contains("f");
      EXPECT_TRUE(is_whole || taken_for_a_file || contains(seen.skipped, "cut short")) << size << " " << seen.skipped;
    }
  }
}

TEST(Documents, ADamagedHeaderCostsOneEntryAndIsReported) {
  const Files files = {{"first", log_of(900)}, {"second", log_of(901)}, {"third", log_of(902)}};
  for (const auto& lost : files) {
    std::string changed = tar(files);
    std::string zeroed = changed;
    std::string zipped = zip(files);
    changed[changed.find(lost.first) + 1] = '?';
    zeroed.replace(zeroed.find(lost.first), 512, 512, '\0');
    zipped[zipped.find(lost.first) - 28] = '?';
    std::vector<std::string> archives = {changed, zeroed, gz(changed)};
    if (lost != files.front()) archives.push_back(zipped);
    for (const std::string& bytes : archives) {
      const Scratch scratch;
      scratch.write("f.tar", bytes);
      const Seen seen = read_all({scratch.root()});
      std::map<std::string, std::string> expected;
      for (const auto& [name, text] : files) expected["f.tar/" + name] = text;
      expected.erase("f.tar/" + lost.first);
      EXPECT_TRUE(seen.documents == expected) << lost.first << " " << &bytes - archives.data();
      EXPECT_EQ(seen.skipped, "f.tar: damaged; an entry is lost, and the others were read\n");
    }
  }
}

TEST(Documents, AFileThatShrinksWhileItIsReadIsReportedAndOneThatGrowsIsNot) {
  for (const int percent : {0, 50, 200}) {
    const Scratch scratch;
    const std::string log = log_of(5000);
    const std::string path = scratch.write("train.log", log);
    std::vector<Skipped> skipped;
    const auto visit = [&](Document& document) {
      ASSERT_EQ(truncate(path.c_str(), std::ssize(log) * percent / 100), 0);
      EXPECT_EQ(read_whole(document, 1 << 20).has_value(), percent > 100);
    };
    for_each_document(list_files(std::vector{path}, skipped).value().at(0), visit, skipped);
    EXPECT_EQ(skipped.size() == 1 && contains(skipped[0].reason.en, "shrank"), percent < 100);
  }
}

TEST(Documents, BareCarriageReturnsEndLinesButDoNotSplitAProgressBar) {
  EXPECT_EQ(read_one("a: 1\rb: 2\r").documents["f"], "a: 1\nb: 2\n");
  EXPECT_EQ(read_one(utf16(u"\uFEFFa: 1\rb: 2\r", false)).documents["f"], "a: 1\nb: 2\n");
  for (const char* kept : {"\r 1%|#  |\r 2%|## |", "a\r\nb\rc\r\n"}) EXPECT_EQ(read_one(kept).documents["f"], kept);
}

TEST(Documents, AWrongChecksumIsReported) {
  for (std::string bytes : {gz("text\n"), gz(tar({{"a", "text\n"}}))}) {
    bytes[bytes.size() - 6] ^= 1;
    EXPECT_TRUE(contains(read_one(bytes).skipped, "damaged"));
  }
}

TEST(Documents, AnItemPastALimitCostsOnlyItself) {
  std::string deep = "deep\n";
  for (int i = 0; i < kMaxNesting; ++i) deep = gz(deep);
  EXPECT_EQ(read_one(deep).documents["f"], "deep\n");

  const std::string bomb = zst(std::string(8 << 20, '\n'));
  Seen seen = read_one(zip({{"bomb", bomb}, {"deep", deep}, {"log", "fine\n"}}), {.free_bytes = 1 << 20, .ratio = 10});
  EXPECT_EQ(seen.documents["f/log"], "fine\n");
  EXPECT_LT(seen.documents["f/bomb"].size(), 2 << 20);
  EXPECT_TRUE(contains(seen.skipped, "f/bomb: expands past the limit")) << seen.skipped;
  EXPECT_TRUE(contains(seen.skipped, "f/deep: packed in more than")) << seen.skipped;

  Files bombs;
  for (int i = 0; i < 50; ++i) bombs.emplace_back(std::to_string(i), bomb);
  seen = read_one(zip(bombs), {.free_bytes = 1 << 20, .ratio = 10});
  EXPECT_LT(seen.documents.size(), 10);
  EXPECT_TRUE(contains(seen.skipped, "f: expands past the limit")) << seen.skipped;
}

TEST(Documents, WhatIsNoLogIsListedUnread) {
  const Scratch scratch;
  std::mt19937 random(1);
  std::string noise;
  for (int i = 0; i < 9000; ++i) noise += static_cast<char>(random());
  scratch.write("core.77", "\177ELF\2\1\1\0\0\0\0\0\0\0\0\0\4\0"s + noise);
  scratch.write("model.pt", zip({{"model/version", noise}}));
  scratch.write("model.bin", zip({{"model/data.pkl", noise}}));
  scratch.write("weights", "\x40\0\0\0\0\0\0\0{\"a\":"s + noise);
  scratch.write("logs.7z", "7z\xBC\xAF\x27\x1C" + noise);
  scratch.write("steps", zip({{"[Content_Types].xml", "<Types/>"}}));
  scratch.write("steps.xlsx", zip({{"docProps/app.xml", noise}}));
  scratch.write("notes.pt", "text with the name of a checkpoint\n");
  scratch.write("noise", noise);
  scratch.write("trace_rank_0", "\x80\x02}q\0."s);
  ASSERT_EQ(mkfifo(scratch.path("pipe").c_str(), 0600), 0);

  const Seen seen = read_all({scratch.root()});
  const std::map<std::string, std::string> expected = {
      {"noise", "<binary>"}, {"notes.pt", "text with the name of a checkpoint\n"}, {"trace_rank_0", "<binary>"}};
  EXPECT_EQ(seen.documents, expected);
  for (const char* line :
       {"core.77: a core file", "model.pt: a checkpoint", "model.bin: a checkpoint", "weights: a checkpoint",
        "logs.7z: 7z", "pipe: a pipe", "steps: a spreadsheet", "steps.xlsx: a spreadsheet"}) {
    EXPECT_TRUE(contains(seen.skipped, line)) << line << " in " << seen.skipped;
  }
}

TEST(ListFiles, FollowsLinksButReadsNothingTwice) {
  const Scratch scratch;
  scratch.write("job/w0/train.log", "0");
  scratch.write("elsewhere/train.log", "1");
  scratch.write("other-job/train.log", "2");
  const Files links = {{"job/a-latest", "w0"}, {"job/w1", "../elsewhere"}, {"job/w0/loop", ".."},
                       {"job/up", ".."},       {"job/self", "self"},       {"job/gone", "nothing"}};
  for (const auto& [link, target] : links) ASSERT_EQ(symlink(target.c_str(), scratch.path(link).c_str()), 0);

  const Seen seen = read_all({scratch.path("job")});
  EXPECT_EQ(seen.documents, (std::map<std::string, std::string>{{"w0/train.log", "0"}, {"w1/train.log", "1"}}));
  EXPECT_EQ(std::ranges::count(seen.skipped, '\n'), 5) << seen.skipped;
}

TEST(ListFiles, PathsStayDistinctAcrossArguments) {
  const Scratch scratch;
  const std::string first = scratch.write("a/train.log", "a");
  const std::string second = scratch.write("b/train.log", "b");
  const Seen seen = read_all({scratch.path("a/"), scratch.path("b"), first});
  EXPECT_EQ(seen.documents, (std::map<std::string, std::string>{{first, "a"}, {second, "b"}}));
}

TEST(ListFiles, APipeThatIsNamedIsRead) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  const std::string bytes = gz("piped\n");
  ASSERT_EQ(write(ends[1], bytes.data(), bytes.size()), static_cast<ssize_t>(bytes.size()));
  close(ends[1]);
  const int saved = dup(STDIN_FILENO);
  dup2(ends[0], STDIN_FILENO);
  EXPECT_EQ(read_all({"-"}).documents[std::string(kStandardInputPath)], "piped\n");
  dup2(saved, STDIN_FILENO);
  close(saved);
  close(ends[0]);
}

TEST(ListFiles, AWrongPathFailsButAVanishedFileDoesNot) {
  std::vector<Skipped> skipped;
  const std::vector<std::string> arguments = {"no/such/folder"};
  EXPECT_EQ(list_files(arguments, skipped).error().where, "no/such/folder");

  for_each_document({.location = "no/such/file", .path = "file"}, [](Document&) { ADD_FAILURE(); }, skipped);
  ASSERT_EQ(skipped.size(), 1);
  EXPECT_EQ(skipped[0].reason.en, "could not be read (No such file or directory)");
}

TEST(ReadWhole, RefusesMoreThanItsLimit) {
  MemorySource fits("12345");
  Document document{.bytes = &fits};
  EXPECT_EQ(read_whole(document, 5), "12345");
  MemorySource too_long("123456");
  document.bytes = &too_long;
  EXPECT_FALSE(read_whole(document, 5));
}

}  // namespace
}  // namespace faultline
