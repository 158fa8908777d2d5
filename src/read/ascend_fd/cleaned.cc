#include "read/ascend_fd/cleaned.h"

#include <algorithm>
#include <set>

#include "base/strings.h"
#include "read/ascend_fd/contents.h"
#include "read/bytes/kept_json.h"

namespace faultline::ascend_fd {
namespace {

constexpr std::size_t kLargestCleanedFile = 128U << 20U;
constexpr const char* kCleanedKey = "ascend-fd.cleaned";  // its value is the file's kind

struct CleanedKind {
  std::string_view name;                  // the English edition leaves out the "ascend-" before it
  std::array<std::string_view, 2> signs;  // keys near its start, by which it is known under another name
  void (*read)(const CleanedFile&, Digest&);
};

constexpr std::string_view kEventsFile = "kg-parser.json";
constexpr std::string_view kCausesFile = "kg-analyzer.json";
constexpr std::string_view kProcessesFile = "rc-parser.json";

constexpr auto kCleanedKinds = std::to_array<CleanedKind>({
    {"diag_report.json", {"\"Task_id\"", "\"analyze_success\""}, nullptr},
    {kCausesFile, {"\"parse_version\"", "\"response\""}, read_root_causes},
    {kEventsFile, {"\"parse_version\"", "\"parse_build_time\""}, read_events},
    {kProcessesFile, {"\"vNic_ip\"", "\"timeout_param\""}, read_processes},
    {"device_ip_info.json", {"\"device_ip\"", "\"device_tls\""}, read_addresses},
    {"server-info.json", {"\"container_ip\"", "\"link_error_info\""}, read_server},
    {"mindie-cluster-info.json", {}, read_instances},
});

const CleanedKind* cleaned_kind_of(const Document& document) {
  constexpr std::size_t kSearched = 1000;
  const std::string_view head = trim(document.head.substr(0, kSearched));
  if (!document.is_text || head.empty()) return nullptr;
  const auto is_shown = [&](std::string_view key) {
    return head.starts_with('{') && !key.empty() && contains(head, key);
  };
  const auto* found = std::ranges::find_if(kCleanedKinds, [&](const CleanedKind& kind) {
    return document.path.ends_with(kind.name) || std::ranges::all_of(kind.signs, is_shown);
  });
  return found == kCleanedKinds.end() ? nullptr : found;
}

// With its final slash.
std::string_view folder_of(std::string_view path) { return path.substr(0, path.size() - base_name(path).size()); }

class Copies {
 public:
  explicit Copies(const Digest& digest) {
    for (const Attribute& one : digest.attributes) {
      if (one.key != kCleanedKey) continue;
      kinds_[{one.quote.node, one.quote.file}] = one.value;
      present_.insert({one.quote.node, std::string(folder_of(one.quote.file)) + one.value});
    }
    if (kinds_.empty()) return;
    for (const Life& life : digest.lives) {
      const Quote& quote = life.quote;
      if (!base_name(quote.file).starts_with(kAnyPlog)) continue;
      present_.insert({quote.node, quote.file});
      present_.insert({quote.node, std::string(folder_of(quote.file)).append(kAnyPlog)});
    }
  }

  [[nodiscard]] bool any() const { return !kinds_.empty(); }

  [[nodiscard]] bool has_better(const Quote& quote) const {
    auto holder = kinds_.upper_bound({quote.node, quote.file});
    if (holder == kinds_.begin()) return false;
    const auto& [node, path] = (--holder)->first;
    std::string_view inside = quote.file;
    if (node != quote.node || !consume(inside, path) || (!inside.empty() && !consume(inside, "/"))) return false;
    const auto is_beside = [&, &path = path](std::string_view name) {
      return present_.contains({quote.node, std::string(folder_of(path)).append(name)});
    };
    if (holder->second == kProcessesFile) return !inside.empty() && is_beside(inside);
    if (holder->second == kCausesFile && is_beside(kEventsFile)) return true;
    return inside.starts_with(kPlogFolder) && (is_beside(kAnyPlog) || is_beside(kProcessesFile));
  }

 private:
  using NodeAndPath = std::pair<SharedString, SharedString>;
  static constexpr std::string_view kAnyPlog = "plog-parser-";

  std::map<NodeAndPath, std::string> kinds_;
  std::set<NodeAndPath> present_;
};

}  // namespace

bool is_cleaned_file(const Document& document) { return cleaned_kind_of(document) != nullptr; }

Result<void> read_cleaned_file(Document& document, const KeywordIndex& index, Digest& digest) {
  const CleanedKind* kind = cleaned_kind_of(document);
  if (kind == nullptr || kind->read == nullptr) return fail({.what = "a report of `ascend-fd diag`, not a log"});
  const Result<Json> json = read_json(document, kLargestCleanedFile);
  if (!json) return fail(json.error());
  kind->read({document.path, *json, index}, digest);
  digest.attributes.push_back({.quote = {.file = document.path}, .key = kCleanedKey, .value = std::string(kind->name)});
  return {};
}

void settle_cleaned(Digest& digest) {
  const Copies copies(digest);
  std::erase_if(digest.attributes, [](const Attribute& one) { return one.key.starts_with(kAttributePrefix); });
  if (!copies.any()) return;
  for_each_fact_list([&](const char* /*name*/, auto list) {
    std::erase_if(digest.*list, [&](const auto& fact) { return copies.has_better(fact.quote); });
  });
  digest.coverage.notes.push_back(
      {"Some of the input was cleaned by ascend-fd, which keeps only plog's errors and the lines that its catalogue "
       "knows. The raw logs may show more, such as a launcher's report or a finish.",
       "部分输入经 ascend-fd 清洗，只保留了 plog "
       "的错误行及其故障库认识的行。原始日志可能包含更多信息，例如启动器的报告或结束标志。"});
}

bool move_into_folder(std::string_view path, Digest& digest) {
  if (base_name(path) != kParsedDigest || digest.nodes.size() != 1) return false;
  const std::string former = digest.nodes.front() + "/";
  edit_paths(digest, [&](std::string& file) {
    std::string_view rest = file;
    if (!consume(rest, former)) consume(rest, "/");
    file = std::string(folder_of(path)).append(rest);
  });
  for_each_quote(digest, [](Quote& quote) { quote.node = {}; });
  digest.nodes.clear();
  return true;
}

}  // namespace faultline::ascend_fd
