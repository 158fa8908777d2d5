#include "read/fabric/snapshots.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "base/strings.h"

namespace faultline::fabric {
namespace {

// Tools that are run one after another finish well within this.
constexpr Duration kOneVisit = kHour;
// How many snapshots a file without a time is tried against.
constexpr std::size_t kMostTried = 16;

std::string_view folder_of(std::string_view path) { return path.substr(0, path.size() - base_name(path).size()); }

std::uint64_t mix(std::uint64_t a, std::uint64_t b) { return (a ^ (a >> 29)) * 0x9e3779b97f4a7c15 + b; }

// What the dump tells of, as numbers that another dump of its format has too if it tells of the same.
std::vector<std::uint64_t> subjects_of(const Dump& dump) {
  const auto format = static_cast<std::uint64_t>(dump.format) + 1;
  if (dump.format == Format::kIbqueryerrors) return {format};  // silence about a port is a statement too
  std::vector<std::uint64_t> subjects;
  if (dump.format == Format::kPerfquery) {
    // Its plain and its extended counters complement each other.
    for (const Reading& reading : dump.readings) {
      if (reading.counters.has(Counter::kSymbolErrors)) subjects.push_back(mix(mix(format, reading.lid), reading.port));
    }
    return subjects;
  }
  for (const Node& node : dump.topology.nodes()) {
    if (node.kind == NodeKind::kSwitch && (dump.format == Format::kLldp || dump.format == Format::kCableCsv)) continue;
    subjects.push_back(mix(format, node.guid != 0 ? node.guid : std::hash<std::string>{}(node.description)));
  }
  return subjects;
}

class Draft {
 public:
  void add(std::size_t index, const Dump& dump, std::span<const std::uint64_t> subjects) {
    members.push_back(index);
    folders_.emplace(folder_of(dump.file));
    for (const std::uint64_t subject : subjects) subjects_.insert(subject, 0);
    is_live_ = is_live_ || dump.is_live;
    if (dump.taken && (!taken_ || dump.from_ibdiagnet)) {
      taken_ = dump.taken;
      exact_ = dump.from_ibdiagnet;
    }
  }

  [[nodiscard]] bool admits(const Dump& dump, std::span<const std::uint64_t> subjects) const {
    if (is_live_ != dump.is_live) return false;
    if (dump.taken && taken_ && std::abs(*dump.taken - *taken_) > (exact_ && dump.from_ibdiagnet ? 0 : kOneVisit)) {
      return false;
    }
    return std::ranges::none_of(subjects, [&](std::uint64_t one) { return subjects_.find(one) != GuidIndex::kAbsent; });
  }

  [[nodiscard]] bool has_folder_of(const Dump& dump) const { return folders_.contains(folder_of(dump.file)); }

  Snapshot members;

 private:
  std::optional<Time> taken_;
  bool exact_ = false;
  bool is_live_ = false;
  std::set<std::string, std::less<>> folders_;
  GuidIndex subjects_;
};

// "before" is older than "after", whatever the alphabet says.
int age_hinted_by(std::string_view path) {
  std::string words = lower(path);
  std::ranges::replace_if(words, [](char c) { return !is_letter(c); }, ' ');
  int age = 0;
  for (const std::string_view word : split_words(words)) {
    if (word == "before" || word == "earlier" || word == "old" || word == "previous") ++age;
    if (word == "after" || word == "later" || word == "new" || word == "now") --age;
  }
  return age;
}

// What is left of a file's or folder's name without the words that tell its kind: "gpu07" of "lldp-gpu07.json".
std::string name_in(std::string_view name) {
  constexpr std::array<std::string_view, 12> kEndings = {".gz",  ".xz",  ".zst", ".bz2", ".zip",  ".tgz",
                                                         ".tar", ".txt", ".log", ".out", ".json", ".kv"};
  for (const std::string_view ending : kEndings) {
    if (name.ends_with(ending)) name.remove_suffix(ending.size());
  }
  std::string rest(name);
  for (const std::string_view word : {"lldpctl", "lldpcli", "lldp", "hccn_tool", "hccn", "keyvalue", "neighbors",
                                      "neighbours", "npu_info_before", "npu_info_after"}) {
    if (const std::size_t at = lower(rest).find(word); at != std::string::npos) rest.erase(at, word.size());
  }
  for (const std::string_view word : {"_npu", "_device", "_dev"}) {
    const std::size_t at = rest.rfind(word);
    if (at != std::string::npos && to_int(std::string_view(rest).substr(at + word.size()))) rest.erase(at);
  }
  const std::size_t first = rest.find_first_not_of("-_. ");
  if (first == std::string::npos) return {};
  rest = rest.substr(first, rest.find_last_not_of("-_. ") - first + 1);
  return to_int(rest) ? std::string() : rest;
}

std::string folder_name_of(std::string_view path) {
  for (std::string_view folder = folder_of(path); !folder.empty(); folder = folder_of(folder)) {
    folder.remove_suffix(1);
    if (std::string name = name_in(base_name(folder)); !name.empty()) return name;
  }
  return {};
}

}  // namespace

std::vector<Snapshot> sort_into_snapshots(std::span<const Dump> dumps) {
  std::vector<std::size_t> order;
  std::vector<int> ages;
  for (std::size_t i = 0; i < dumps.size(); ++i) {
    ages.push_back(age_hinted_by(dumps[i].file));
    if (dumps[i].format != Format::kAddresses) order.push_back(i);
  }
  if (order.size() < 2) return order.empty() ? std::vector<Snapshot>{} : std::vector<Snapshot>{order};
  // Newest first, so that a lone list of counters joins the newest cabling.
  std::ranges::sort(order, std::greater{},
                    [&](std::size_t i) { return std::tuple(dumps[i].is_live, dumps[i].taken, -ages[i], i); });

  std::vector<Draft> drafts;
  for (const std::size_t index : order) {
    const Dump& dump = dumps[index];
    const std::vector<std::uint64_t> subjects = subjects_of(dump);
    Draft* chosen = nullptr;
    const std::size_t tried = std::min(drafts.size(), kMostTried);
    for (Draft& draft : dump.taken ? std::span(drafts).last(tried) : std::span(drafts).first(tried)) {
      const bool is_better = chosen == nullptr || (draft.has_folder_of(dump) && !chosen->has_folder_of(dump));
      if (is_better && draft.admits(dump, subjects)) chosen = &draft;
    }
    (chosen != nullptr ? *chosen : drafts.emplace_back()).add(index, dump, subjects);
  }
  std::vector<Snapshot> snapshots;
  for (auto draft = drafts.rbegin(); draft != drafts.rend(); ++draft) {
    std::ranges::sort(draft->members, {},
                      [&](std::size_t i) { return std::tuple(dumps[i].cut_off, dumps[i].format, i); });
    snapshots.push_back(std::move(draft->members));
  }
  return snapshots;
}

void name_hosts_by_path(std::span<Dump> dumps) {
  // In "gpu07/fabric.json" and "gpu08/fabric.json" the folders name the hosts; in "monday/gpu07.json", the files do.
  std::set<std::string> file_names;
  std::set<std::string> folder_names;
  for (const Dump& dump : dumps) {
    if (dump.format != Format::kLldp) continue;
    file_names.insert(name_in(base_name(dump.file)));
    folder_names.insert(folder_name_of(dump.file));
  }
  for (Dump& dump : dumps) {
    if (dump.format != Format::kLldp) continue;
    const std::string file = name_in(base_name(dump.file));
    const std::string folder = folder_name_of(dump.file);
    const bool by_folder = !folder.empty() && (file.empty() || file_names.size() < folder_names.size());
    dump.topology.name_host(by_folder ? folder : file.empty() ? "this-host" : file);
  }
}

}  // namespace faultline::fabric
