#include <fmt/core.h>

#include <array>
#include <utility>

#include "base/strings.h"
#include "base/unicode.h"
#include "model/read_in_part.h"
#include "read/bytes/damage.h"
#include "read/bytes/line_blocks.h"
#include "read/digest/checksum.h"
#include "read/digest/digest_file.h"
#include "read/digest/mask_digest.h"
#include "read/digest/record_reader.h"

namespace faultline {
namespace {

// A report repeats a file's names with every quote.
constexpr std::size_t kMaxNameBytes = 16 * 1024;

enum class Trouble { kNewer, kCutShort, kDamaged, kChanged, kNewerRecords };

struct Wording {
  const char* what;
  const char* hint;
  const char* zh;
};

constexpr std::array<Wording, 5> kWordings = {{
    {"this digest is of a version that this faultline cannot read", "use a newer faultline, or clean the logs again",
     "此摘要的版本无法被当前 faultline 读取；请升级 faultline，或重新清洗日志"},
    {"this digest is cut short; the facts before the cut were used", "copy it again, or clean the logs again",
     "摘要被截断，已使用截断处之前的内容；请重新拷贝，或重新清洗日志"},
    {"this digest is damaged; its sound lines were used", "copy it again, or clean the logs again",
     "摘要已损坏，已使用其中完好的行；请重新拷贝，或重新清洗日志"},
    {"this digest was damaged or edited: its checksum does not match", "copy it again, or clean the logs again",
     "摘要已损坏或被修改，校验和不符；请重新拷贝，或重新清洗日志"},
    {"this digest has facts that only a newer faultline knows; the others were used", "use a newer faultline",
     "摘要含有新版 faultline 才能识别的内容，已使用其余部分；请升级 faultline"},
}};

class Reader {
 public:
  Reader(const std::string& path, Digest& all) : path_(path), all_(all) {}

  void read_line(std::string_view line) {
    ++line_number_;
    line = trim(line);
    if (line.empty()) return;
    RecordReader json(files_, pool_);
    json.require(tokens_.parse(line).has_value());
    // The first member tells the kind, also of a line that is damaged further on.
    const JsonToken& root = tokens_.root();
    const JsonToken* first = root.kind == JsonToken::Kind::kObject && root.span > 2 ? &root + 2 : nullptr;
    const std::string_view kind = first != nullptr ? first[-1].text : "";
    if (kind == "schema") {
      read_header(json, root, *first);
    } else if (state_ == State::kInNewer) {
      return;
    } else if (json.require(state_ == State::kInside && first != nullptr && root.span == first->span + 2)) {
      if (!json.failed()) read_record(json, kind, *first);
    }
    if (json.failed() && bad_lines_++ == 0) first_bad_line_ = line_number_;
    lacks_records_ |= json.failed() && state_ == State::kInside;
    checksum_ = add_to_checksum(checksum_, line);
  }

  Result<void> finish() {
    end_digest("it ends");
    if (bad_lines_ > 0) note(Trouble::kDamaged, fmt::format("{} bad, from line {}", bad_lines_, first_bad_line_));
    if (!trouble_) return {};
    const Wording& wording = kWordings[static_cast<std::size_t>(*trouble_)];
    return fail({.where = path_, .what = wording.what, .why = detail_, .hint = wording.hint});
  }

 private:
  enum class State { kBetween, kInside, kInNewer };

  // Keeps the worst.
  void note(Trouble trouble, std::string detail) {
    if (trouble_ && *trouble_ <= trouble) return;
    trouble_ = trouble;
    detail_ = std::move(detail);
  }

  void end_digest(std::string_view how) {
    if (state_ == State::kInside) note(Trouble::kCutShort, fmt::format("{} at line {}", how, line_number_));
    if (std::exchange(lacks_records_, false) || state_ == State::kInside) mark_read_in_part(digest_);
    append(all_, std::exchange(digest_, {}));
  }

  void read_header(RecordReader& json, const JsonToken& header, const JsonToken& name) {
    end_digest("another starts");
    const std::string_view schema = json.string(name);
    if (name.kind != JsonToken::Kind::kString) return;
    if (to_int(after(schema, kDigestSchemaPrefix)) != kDigestVersion) {
      state_ = State::kInNewer;
      return note(Trouble::kNewer, fmt::format("it is {}, and this program reads {}{}", shorten(printable(schema), 60),
                                               kDigestSchemaPrefix, kDigestVersion));
    }
    state_ = State::kInside;
    checksum_ = 0;
    files_.clear();
    header.each_member([&](std::string_view key, const JsonToken& value) {
      if (key == "files_read") add_count(json, value, digest_.coverage.files_read);
      if (key == "bytes_read") add_count(json, value, digest_.coverage.bytes_read);
    });
  }

  static void add_count(RecordReader& json, const JsonToken& value, std::int64_t& total) {
    std::int64_t count = 0;
    json.get(value, count, digest_fields::kCount);
    total = std::min(total + count, digest_fields::kCount.high);
  }

  void read_end(RecordReader& json, const JsonToken& record) {
    std::int64_t stored = -1;
    json.each_member(record, [&](std::string_view key, const JsonToken& value) {
      if (key == "crc32") stored = json.number<std::int64_t>(value);
    });
    if (json.failed()) return;
    if (stored != checksum_) note(Trouble::kChanged, {});
    state_ = State::kBetween;
  }

  void read_file_record(RecordReader& json, const JsonToken& record) {
    std::int64_t number = 0;
    QuotedFile file;
    json.each_member(record, [&](std::string_view key, const JsonToken& value) {
      if (key == "number") number = json.number<std::int64_t>(value);
      if (key == "node") file.node = pool_.share(shorten(json.string(value), kMaxNameBytes));
      if (key == "path") file.path = shorten(json.string(value), kMaxNameBytes);
    });
    if (!json.failed()) files_[number] = std::move(file);
  }

  void read_record(RecordReader& json, std::string_view kind, const JsonToken& record) {
    if (kind == "end") return read_end(json, record);
    if (kind == "file") return read_file_record(json, record);
    bool known = false;
    digest_fields::for_each_record_list(digest_, [&](std::string_view name, auto& records) {
      if (name != kind) return;
      json.get(record, records.emplace_back());
      json.require(digest_fields::is_consistent(records.back()));
      known = !json.met_unknown_name();
      if (json.failed() || !known) records.pop_back();
    });
    if (!known && !json.failed()) note(Trouble::kNewerRecords, fmt::format("from line {}", line_number_));
  }

  const std::string& path_;
  Digest& all_;
  Digest digest_;  // the latest of those that were joined
  bool lacks_records_ = false;
  State state_ = State::kBetween;
  JsonTokens tokens_;
  QuotedFiles files_;
  StringPool pool_;  // a line is quoted by several facts, and as the neighbour of several more
  std::int64_t checksum_ = 0;
  std::int64_t line_number_ = 0;
  std::int64_t bad_lines_ = 0;
  std::int64_t first_bad_line_ = 0;
  std::optional<Trouble> trouble_;
  std::string detail_;
};

}  // namespace

bool is_digest(std::string_view head) {
  using namespace std::string_view_literals;
  for (const std::string_view part : {"{"sv, R"("schema")"sv, ":"sv, "\""sv, kDigestSchemaPrefix}) {
    head = trim(head);
    if (!consume(head, part)) return false;
  }
  return true;
}

Result<void> read_digest(Document& document, Digest& digest) {
  Reader reader(document.path, digest);
  LineBlocks blocks(*document.bytes);
  std::string unfinished;  // of a line that spans blocks; one past the limit is cut, and spoilt to count as bad
  // An error in the bytes shows as a digest that is cut short, and for_each_document() lists its cause.
  for (std::string_view block; !(block = blocks.next().value_or("")).empty();) {
    for (std::size_t end = block.find('\n'); end != std::string_view::npos; end = block.find('\n')) {
      reader.read_line(unfinished.empty() ? block.substr(0, end) : unfinished.append(block, 0, end));
      unfinished.clear();
      block.remove_prefix(end + 1);
    }
    if (unfinished.size() < kMaxDigestLineBytes) unfinished += block;
    if (unfinished.size() >= kMaxDigestLineBytes) unfinished.front() = '?';
  }
  if (!unfinished.empty()) reader.read_line(unfinished);
  Result<void> outcome = reader.finish();
  mask_secrets(digest);
  return outcome;
}

Text digest_skip_reason(const Error& error) {
  for (const Wording& wording : kWordings) {
    if (error.what != wording.what) continue;
    if (error.why.empty()) return {fmt::format("{}; {}", error.what, error.hint), wording.zh};
    return {fmt::format("{} ({}); {}", error.what, error.why, error.hint),
            fmt::format("{}（{}）", wording.zh, error.why)};
  }
  return skip_reason(error);
}

}  // namespace faultline
