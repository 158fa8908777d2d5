#include "read/digest/digest_file.h"

#include <gtest/gtest.h>

#include <random>

#include "base/files.h"
#include "base/json.h"
#include "base/strings.h"
#include "read/digest/checksum.h"
#include "read/digest/fields.h"

namespace faultline {
namespace {

using digest_fields::Bounds;

// Gives every field a random value, or with some chance leaves its default.
class Filler {
 public:
  Filler(unsigned seed, unsigned percent_filled) : random_(seed), percent_filled_(percent_filled) {}

  void fill(std::string& text, Bounds /*bounds*/) {
    constexpr std::array kPieces = {"rank 3", "\"", "\\", "\n", "\t\x1b[0m", "节点", "😀", "{}", ",", "\\u0041"};
    for (auto count = 1 + random_() % 3; count > 0; --count) text += kPieces[random_() % kPieces.size()];
  }
  void fill(SharedString& text, Bounds bounds) {
    std::string plain;
    fill(plain, bounds);
    text = plain;
  }
  template <typename T>
  void fill(std::optional<T>& value, Bounds bounds) {
    fill(value.emplace(), bounds);
  }
  template <typename T>
  void fill(std::vector<T>& items, Bounds bounds) {
    items.resize(2);
    for (T& item : items) fill(item, bounds);
  }
  template <typename T>
  void fill(std::map<std::string, T>& members, Bounds bounds) {
    std::string key;
    fill(key, bounds);
    fill(members[key], bounds);
  }
  template <typename T>
  void fill(T& value, [[maybe_unused]] Bounds bounds) {
    if constexpr (std::is_same_v<T, bool>) {
      value = random_() % 2 == 0;
    } else if constexpr (std::is_floating_point_v<T>) {
      value = static_cast<double>(random_() % 100'000) / 7;
    } else if constexpr (std::is_integral_v<T>) {
      const std::int64_t high = std::min<std::int64_t>(bounds.high, std::numeric_limits<T>::max() / 2);
      value =
          static_cast<T>(random_() % 2 == 0 ? high : std::max<std::int64_t>(bounds.low, std::is_signed_v<T> ? -1 : 0));
    } else if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(random_() % names_of(value).size());
    } else {
      FieldFiller<T> field{*this, value};
      digest_fields::fields(digest_fields::Of<T>{}, field);
    }
  }

 private:
  template <typename T>
  struct FieldFiller {
    void operator()(const char* /*name*/, auto member, Bounds bounds = {}) {
      if (filler.random_() % 100 < filler.percent_filled_) filler.fill(record.*member, bounds);
    }
    void file(const char* name, auto node, auto path) {
      (*this)(name, node);
      (*this)(name, path);
    }
    Filler& filler;
    T& record;
  };

  std::mt19937 random_;
  unsigned percent_filled_;
};

Digest random_digest(unsigned seed, unsigned percent_filled) {
  Digest digest;
  Filler filler(seed, percent_filled);
  digest.coverage.files_read = seed;
  digest.coverage.bytes_read = 81'234;
  digest_fields::for_each_record_list(digest, [&](const char* /*kind*/, auto& records) {
    filler.fill(records, {});
    std::erase_if(records, [](const auto& record) { return !digest_fields::is_consistent(record); });
  });
  return digest;
}

// Field by field, without the writer, so that a field which it loses shows.
template <typename T>
bool same(const T& left, const T& right);

template <typename T>
struct FieldComparer {
  void operator()(const char* /*name*/, auto member, Bounds /*bounds*/ = {}) {
    equal &= same(left.*member, right.*member);
  }
  void file(const char* /*name*/, auto node, auto path) {
    equal &= left.*node == right.*node && left.*path == right.*path;
  }
  const T& left;
  const T& right;
  bool equal = true;
};

template <typename T>
bool same(const T& left, const T& right) {
  if constexpr (requires { left.has_value(); }) {
    return left && right ? same(*left, *right) : !left && !right;
  } else if constexpr (requires(T list) { list.emplace_back(); }) {
    return std::equal(left.begin(), left.end(), right.begin(), right.end(), same<typename T::value_type>);
  } else if constexpr (std::is_aggregate_v<T>) {
    FieldComparer<T> field{left, right};
    digest_fields::fields(digest_fields::Of<T>{}, field);
    return field.equal;
  } else {
    return left == right;
  }
}

struct Loaded {
  Digest digest;
  std::string error;
};

Loaded load(std::string_view text) {
  MemorySource bytes(text);
  Document document{.path = "n.digest", .head = text, .bytes = &bytes};
  Loaded loaded;
  if (const Result<void> result = read_digest(document, loaded.digest); !result) {
    loaded.error = digest_skip_reason(result.error()).en;
  }
  return loaded;
}

std::string replaced(std::string text, std::string_view from, std::string_view to) {
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
  return text;
}

TEST(DigestFile, EveryFieldSurvivesTheRoundTrip) {
  for (unsigned seed = 0; seed < 40; ++seed) {
    const Digest digest = random_digest(seed, seed % 2 == 0 ? 100 : 50);
    const std::string text = to_digest_text(digest);
    ASSERT_TRUE(is_digest(text));
    for (const std::string_view line : split(trim(text), '\n')) ASSERT_TRUE(parse_json(line)) << line;

    const Loaded loaded = load(text);
    ASSERT_EQ(loaded.error, "") << text;
    for_each_fact_list(
        [&](const char* kind, auto list) { EXPECT_TRUE(same(digest.*list, loaded.digest.*list)) << kind; });
    EXPECT_TRUE(same(digest.coverage.missing, loaded.digest.coverage.missing));
    EXPECT_EQ(digest.coverage.skipped, loaded.digest.coverage.skipped);
    EXPECT_EQ(digest.nodes, loaded.digest.nodes);
    EXPECT_EQ(to_digest_text(loaded.digest), text);
  }
}

TEST(DigestFile, KeepsUnknownValuesOfASeriesAndLinesLongerThanABlock) {
  Digest digest;
  digest.series.push_back({.x = {1, 2}, .columns = {{.metric = "power", .values = {std::nan(""), 0.1}}}});
  digest.members.push_back({.global_ranks = std::vector<int>(50'000, 99'999)});
  const Loaded loaded = load(to_digest_text(digest));
  ASSERT_EQ(loaded.error, "");
  EXPECT_TRUE(std::isnan(loaded.digest.series[0].columns[0].values[0]));
  EXPECT_EQ(loaded.digest.series[0].columns[0].values[1], 0.1);
  EXPECT_EQ(loaded.digest.members[0].global_ranks, digest.members[0].global_ranks);
}

TEST(DigestFile, SaysWhatIsWrongAndKeepsTheRest) {
  Digest digest;
  for (const int rank : {11, 22, 33}) {
    digest.lives.push_back({.who = {.rank = rank}, .quote = {.file = "a.log", .time = 5}, .change = Change::kExited});
  }
  const std::string good = to_digest_text(digest);
  const auto with_line = [&](const std::string& line) { return replaced(good, "{\"end\"", line + "\n{\"end\""); };
  struct Case {
    const char* story;
    std::string text;
    std::size_t lives;
    const char* error;
  };
  const std::vector<Case> cases = {
      {"copied through Windows", replaced(good, "\n", "\r\n"), 3, ""},
      {"without its last newline", good.substr(0, good.size() - 1), 3, ""},
      {"two joined by cat", good + good, 6, ""},
      {"cut inside a line", good.substr(0, good.find("33")), 2, "cut short"},
      {"cut between lines", good.substr(0, good.find("{\"end\"")), 3, "cut short"},
      {"the first of two is cut", good.substr(0, good.find("{\"end\"")) + good, 6, "cut short"},
      {"one digit changed", replaced(good, "\"rank\":22", "\"rank\":23"), 3, "checksum"},
      {"a line of garbage", replaced(good, "\"rank\":22", "\xff\x01"), 2, "1 bad, from line 4"},
      {"a rank past the limit", replaced(good, "\"rank\":22", "\"rank\":2000000"), 2, "damaged"},
      {"a negative rank", replaced(good, "\"rank\":22", "\"rank\":-1"), 2, "damaged"},
      {"a time that would overflow", replaced(good, "\"time\":5", "\"time\":9000000000000000000"), 0, "damaged"},
      {"a quote of no file", replaced(good, "\"file\":0", "\"file\":7"), 0, "damaged"},
      {"columns longer than x", with_line(R"({"series":{"x":[1],"columns":[{"values":[1,2]}]}})"), 3, "1 bad"},
      {"nested without end", with_line("{\"later\":" + std::string(100'000, '[')), 3, "1 bad"},
      {"a line past the limit", with_line("{\"node\":\"" + std::string(kMaxDigestLineBytes + 200'000, 'n') + "\"}"), 3,
       "1 bad"},
      {"a newer version", replaced(good, "digest/1", "digest/2"), 0, "it is faultline.digest/2"},
  };
  for (const Case& c : cases) {
    EXPECT_TRUE(is_digest(c.text)) << c.story;
    const Loaded loaded = load(c.text);
    EXPECT_EQ(loaded.digest.lives.size(), c.lives) << c.story;
    EXPECT_EQ(loaded.error.empty(), std::string_view(c.error).empty()) << c.story << ": " << loaded.error;
    EXPECT_TRUE(contains(loaded.error, c.error)) << c.story << ": " << loaded.error;
  }
}

TEST(DigestFile, ReadsWhatItKnowsOfALaterRelease) {
  const std::string lines[] = {R"({"schema":"faultline.digest/1","maker":"later"})",
                               R"({"life":{"who":{"rank":1,"colour":[{"a":null}]}}})",
                               R"({"life":{"change":"migrated"}})", R"({"weather":{"wind":3}})"};
  std::string text;
  std::int64_t checksum = 0;
  for (const std::string& line : lines) {
    text += line + "\n";
    checksum = add_to_checksum(checksum, line);
  }
  const Loaded loaded = load(text + R"({"end":{"crc32":)" + std::to_string(checksum) + "}}");
  ASSERT_EQ(loaded.digest.lives.size(), 1);
  EXPECT_EQ(loaded.digest.lives[0].who.rank, 1);
  EXPECT_TRUE(contains(loaded.error, "only a newer faultline knows")) << loaded.error;
}

// The sample has a value in every field of version 1. One that is no longer read is missing when it is written again.
TEST(DigestFile, StillReadsAllOfVersion1) {
  const std::string sample = read_file("src/read/digest/testdata/version-1.digest", 1 << 20).value();
  const Loaded loaded = load(sample);
  EXPECT_EQ(loaded.error, "");
  EXPECT_EQ(to_digest_text(loaded.digest), sample);
}

TEST(DigestFile, IsNotMistakenForAReportOrALog) {
  EXPECT_FALSE(is_digest(R"({"schema":"faultline.report/1"})"));
  EXPECT_FALSE(is_digest("wrote faultline.digest/1"));
  EXPECT_TRUE(is_digest(R"({"schema": "faultline.digest/7")"));
}

}  // namespace
}  // namespace faultline
