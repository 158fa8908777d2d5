#include "live/collect/stage.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "base/files.h"
#include "base/strings.h"
#include "read/bytes/damage.h"
#include "read/bytes/encoding.h"
#include "read/bytes/folder_names.h"
#include "read/bytes/line_blocks.h"
#include "read/bytes/not_logs.h"
#include "read/bytes/pickle.h"
#include "read/digest/digest_file.h"

namespace faultline::collect {
namespace {

constexpr std::size_t kLargestPickle = std::size_t{256} << 20U;

// The layout that `diagnose` and ascend-fd know.
const char* folder_for(LogKind kind) {
  constexpr std::array kFolders = {"",           "",          "process_log/", "train_log/",
                                   "train_log/", "host_log/", "device_log/",  "dl_log/"};
  return kFolders[static_cast<std::size_t>(kind)];
}

// Calls `visit` with whole lines in UTF-8, however long they are: a name must not be cut in two.
void for_each_run_of_lines(ByteSource& text, const std::function<void(std::string_view)>& visit) {
  constexpr std::size_t kLongestLine = std::size_t{64} << 20U;
  LineBlocks blocks(text);
  std::string run;
  const auto deliver = [&] {
    if (std::ranges::any_of(run, [](char c) { return static_cast<unsigned char>(c) > 127; })) {
      std::string decoded;
      for (const std::string_view line : split(run, '\n')) decoded.append(to_utf8(line)).append(1, '\n');
      run.assign(decoded, 0, decoded.size() - 1);
    }
    visit(run);
    run.clear();
  };
  for (std::string_view block; !(block = blocks.next().value_or("")).empty();) {
    run += block;
    if (run.ends_with('\n') || run.ends_with('\r') || run.size() > kLongestLine) deliver();
  }
  if (!run.empty()) deliver();
}

// False if the document has no text. A flight recorder's pickle has: the same data as JSON.
bool for_each_text_of(Document& document, const std::function<void(std::string_view)>& visit) {
  if (is_pickle(document.head)) {
    const Result<Json> data = read_whole(document, kLargestPickle).and_then(parse_pickle);
    if (data) visit(data->dump() + "\n");
    return data.has_value();
  }
  if (document.is_text) for_each_run_of_lines(*document.bytes, visit);
  return document.is_text;
}

// An archive's entries are named by others.
std::string without_ways_up(std::string_view path) {
  std::string safe;
  for (const std::string_view part : split(path, '/')) {
    if (!part.empty() && part != ".") safe.append(safe.empty() ? "" : "/").append(part == ".." ? "_" : part);
  }
  return safe;
}

}  // namespace

// A new file of the stage, which becomes an entry once it is written.
class Stage::Writer {
 public:
  Writer(Stage& stage, const std::string& name, Entry entry)
      : stage_(stage), name_(stage.free_name(name)), entry_(std::move(entry)) {}

  void write(std::string_view bytes) {
    if (bytes.empty() || !trouble_.empty()) return;
    if (!file_.valid() && stage_.make_room(name_)) {
      file_ = Descriptor(::open((stage_.folder_ + "/" + name_).c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
    }
    if (!file_.valid() || !write_all(file_.get(), bytes)) trouble_ = errno_reason();
  }

  void finish() && {
    if (!trouble_.empty()) {
      stage_.skipped_.push_back(
          {entry_.shown, say("not all of it could be copied to $TMPDIR: {}", "未能完整复制到 $TMPDIR：{}", trouble_)});
    }
    if (file_.valid()) stage_.entries_.emplace(name_, std::move(entry_));
  }

 private:
  Stage& stage_;
  std::string name_;
  Entry entry_;
  Descriptor file_;
  Text trouble_;
};

std::string Stage::free_name(const std::string& name) const {
  std::string free = without_ways_up(to_utf8(name));
  const std::string wanted = free;
  // Readers go by a file's name and the folders just above it, so the number goes near the top.
  const std::size_t top = wanted.find('/') + 1;
  for (int number = 2; entries_.contains(free); ++number) {
    free = fmt::format("{}user_log/{}/{}", wanted.substr(0, top), number, wanted.substr(top));
  }
  return free;
}

bool Stage::make_room(const std::string& name) const {
  // Never the folder above the stage, which is gone if the program is being ended.
  const std::string path = folder_ + "/" + name;
  for (std::size_t end = folder_.size(); end != std::string::npos; end = path.find('/', end + 1)) {
    if (::mkdir(path.substr(0, end).c_str(), 0700) != 0 && errno != EEXIST) return false;
  }
  return true;
}

void Stage::add_lines(ByteSource& log, LineRange range, const std::string& name, Entry entry) {
  entry.first_line = range.first;
  Writer writer(*this, name, std::move(entry));
  LineBlocks blocks(log);
  std::int64_t number = 1;
  for (std::string_view block; number <= range.last && !(block = blocks.next().value_or("")).empty();) {
    std::size_t start = 0;
    std::size_t end = 0;
    while (end < block.size() && number <= range.last) {
      end = std::min(block.find('\n', end), block.size() - 1) + 1;
      if (number < range.first) start = end;
      number += block[end - 1] == '\n' ? 1 : 0;
    }
    writer.write(block.substr(start, end - start));
  }
  std::move(writer).finish();
}

void Stage::add(const LogFile& file, Window window) {
  const std::string name = (file.node.empty() ? "" : file.node + "/") + folder_for(file.kind) + file.name;
  const Entry entry{file.node, file.node + to_utf8(file.location)};
  const std::string source = file.source();
  if (::access(source.c_str(), R_OK) != 0) return skipped_.push_back({entry.shown, errno_reason()});
  const std::string head = start_of_file(source, 8192);
  std::optional<Text> unwanted = reason_to_pass_over(file.location, head);
  const bool is_bundle = file.location.ends_with(".tar.gz") &&
                         ::access(fmt::format("{}.digest", without_archive_ending(file.location)).c_str(), F_OK) == 0;
  if (is_digest(head) || is_bundle) unwanted = {"an earlier collection", "此前收集的结果"};
  if (unwanted) return skipped_.push_back({entry.shown, *std::move(unwanted)});

  const InputFile input{.location = source, .path = entry.shown};
  std::optional<LineRange> range = LineRange{};
  if (!file.is_whole) {
    const Duration zone = zone_of_log(stamps_in(end_of_file(source, 64 * 1024), file.modified).last, file.modified);
    std::vector<Skipped> again;  // whoever reads it for good says so
    for_each_document(
        input,
        [&](Document& document) {
          const bool is_log = document.is_text && document.path == input.path && !document.head.starts_with('{');
          if (is_log) range = lines_within(*document.bytes, window, zone, file.modified);
        },
        again);
  }
  if (!range && file.kind != LogKind::kHost && file.born < window.since - kSecond) {
    skipped_.push_back(
        {entry.shown,
         {"older lines could not be left out, since it has no times", "文件中没有时间戳，无法剔除较早的行"}});
  }
  if (range.value_or(LineRange{}) != LineRange{}) {
    const std::string plain_name(without_archive_ending(name));
    for_each_document(
        input, [&](Document& document) { add_lines(*document.bytes, *range, plain_name, entry); }, skipped_);
    return;
  }
  const std::string free = free_name(name);
  if (make_room(free) && ::symlink(source.c_str(), (folder_ + "/" + free).c_str()) == 0) {
    entries_.emplace(free, entry);
  } else {
    skipped_.push_back({entry.shown, errno_reason()});
  }
}

void Stage::add_text(const std::string& node, const std::string& name, std::string_view text,
                     std::optional<Window> window) {
  const Instant now = instant_now();
  MemorySource first_pass(text);
  const auto range = window ? lines_within(first_pass, *window, local_time(now) - now, now) : std::nullopt;
  MemorySource second_pass(text);
  add_lines(second_pass, range.value_or(LineRange{}), node + "/" + name, {node, node + "/" + name});
}

void Stage::teach(Redactor& redactor) const {
  std::vector<Skipped> again;
  for (const auto& [name, entry] : entries_) {
    for_each_document(
        {.location = folder_ + "/" + name, .path = entry.shown},
        [&](Document& document) {
          redactor.learn(document.path);
          for_each_text_of(document, [&](std::string_view lines) { redactor.learn(lines); });
        },
        again);
  }
}

void Stage::add_redacted_document(Document& document, const std::string& name, Entry entry, Redactor& redactor) {
  Writer writer(*this, name, std::move(entry));
  std::string above;  // the last lines of the run before, which may name a secret of this one
  const auto write = [&](std::string_view lines) {
    constexpr std::size_t kBytesAbove = 1024;
    const std::string hidden = redactor.hide(above + std::string(lines));
    std::string_view rest = hidden;
    for (auto count = std::ranges::count(above, '\n'); count > 0; --count) rest = after(rest, "\n");
    writer.write(rest);
    above = lines.ends_with('\n') ? lines.substr(lines.size() - std::min(lines.size(), kBytesAbove)) : "";
  };
  if (is_digest(document.head) || !for_each_text_of(document, write)) {
    skipped_.push_back({document.path, {"it is no log in text, so it cannot be redacted", "不是文本日志，无法脱敏"}});
  }
  std::move(writer).finish();
}

void Stage::add_redacted(const Stage& plain, Redactor& redactor) {
  for (const auto& item : plain.entries_) {
    const std::string& name = item.first;
    const Entry& entry = item.second;
    const std::string node = entry.node.empty() ? "" : redactor.host_pseudonym(entry.node);
    const auto hide_path = [&](const std::string& path) {
      return node + redactor.hide(path.substr(entry.node.size()));
    };
    for_each_document(
        {.location = plain.folder_ + "/" + name, .path = entry.shown},
        [&](Document& document) {
          const std::string unpacked =
              std::string(without_archive_ending(name)) + document.path.substr(entry.shown.size());
          add_redacted_document(document, hide_path(unpacked), {node, hide_path(document.path), entry.first_line},
                                redactor);
        },
        skipped_);
  }
}

Digest Stage::read(const Knowledge& knowledge, ReadOptions options) const {
  // Facts that name their node themselves, as the live detector's do, keep it.
  const std::string unknown = "?";
  options.node = unknown;
  Result<Digest> digest = entries_.empty() ? Digest{} : read_inputs({&folder_, 1}, knowledge, options);
  if (!digest) {
    digest = Digest{};
    for (const auto& [name, entry] : entries_) {
      digest->coverage.skipped.push_back(
          {name, {"it is not text, nor any format that faultline knows", "不是文本，也不是 faultline 认识的格式"}});
    }
  }
  // A path goes on past its entry's name if that is an archive.
  const auto restore = [&](std::string& path) -> const Entry* {
    if (path.starts_with(unknown + "/")) path.erase(0, unknown.size() + 1);
    for (std::size_t end = path.size(); end != std::string::npos && end > 0; end = path.rfind('/', end - 1)) {
      const auto found = entries_.find(path.substr(0, end));
      if (found == entries_.end()) continue;
      path.replace(0, end, found->second.shown);
      return &found->second;
    }
    return nullptr;
  };
  for_each_quote(*digest, [&](Quote& quote) {
    std::string path = quote.file.str();
    const Entry* entry = restore(path);
    quote.file = path;
    if (entry == nullptr) return;
    if (quote.node == unknown) quote.node = entry->node;
    if (quote.line > 0) quote.line += entry->first_line - 1;
  });
  for (Skipped& skipped : digest->coverage.skipped) restore(skipped.file);
  std::set<std::string> nodes;
  for (const auto& [name, entry] : entries_) nodes.insert(entry.node);
  nodes.erase("");
  digest->nodes.assign(nodes.begin(), nodes.end());
  return *std::move(digest);
}

}  // namespace faultline::collect
