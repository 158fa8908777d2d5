#include "diagnose/runs/sites.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "diagnose/runs/restarts.h"
#include "diagnose/runs/timeline.h"
#include "model/attribute_keys.h"

namespace faultline::analysis {
namespace {

struct Stamp {
  std::int64_t line = 0;
  Time time = 0;
  bool ends_attempt = false;
  auto operator<=>(const Stamp&) const = default;
};

struct File {
  std::string_view node;
  std::string_view path;
  std::string_view job_id;
  bool of_one_process = true;  // such files say nothing of a job alone, so the loose ones share a site
  std::optional<int> attempt;
  std::vector<Stamp> stamps;
  std::size_t site = 0;

  // A line without a time takes that of the line before it, unless that one ended an attempt.
  [[nodiscard]] std::optional<Time> time_at(std::int64_t line) const {
    if (stamps.empty()) return std::nullopt;
    const auto next =
        std::partition_point(stamps.begin(), stamps.end(), [&](const Stamp& s) { return s.line <= line; });
    const bool use_next = next == stamps.begin() || (next != stamps.end() && (next - 1)->ends_attempt);
    return (use_next ? next : next - 1)->time;
  }
};

struct Site {
  std::string folder;
  RestartFinder restarts;
  std::vector<Time> cuts;
  std::map<int, Time> time_by_attempt;
  std::size_t first_stretch = 0;
};

using FileName = std::pair<std::string_view, std::string_view>;  // node and path

struct HashOfFileName {
  std::size_t operator()(const FileName& name) const {
    const std::hash<std::string_view> hash;
    return 31 * hash(name.first) + hash(name.second);
  }
};

template <typename Fact>
void note_in(Stretch& stretch, const Fact& fact) {
  if constexpr (std::is_same_v<Fact, Life>) {
    stretch.lives.push_back(&fact);
  } else if constexpr (std::is_same_v<Fact, Attribute>) {
    if (fact.key == attribute::kJobId) stretch.job_id = fact.value;
  } else {
    stretch.has_other_facts = true;
  }
  if constexpr (std::is_same_v<Fact, Member>) stretch.members.push_back(&fact);
  if constexpr (std::is_same_v<Fact, Event>) {
    if (fact.who.rank) stretch.ranks_events.push_back(&fact);
  }
}

class Cutter {
 public:
  Stretches cut(const Digest& digest) {
    // Holds each fact's file until the last pass.
    std::vector<std::uint32_t> of_fact;
    for_each_job_list([&](auto list) {
      for (const auto& fact : digest.*list) {
        of_fact.push_back(belongs_to_job(fact) ? index_of_file(fact.quote) : kOfNoJob);
        if (of_fact.back() != kOfNoJob) learn_file(files_[of_fact.back()], fact);
      }
    });
    const auto visit_facts = [&](const auto& visit) {
      auto index = of_fact.begin();
      for_each_job_list([&](auto list) {
        for (const auto& fact : digest.*list) {
          if (*index != kOfNoJob) visit(fact, *index);
          ++index;
        }
      });
    };
    for (File& file : files_) place(file);
    visit_facts([&](const auto& fact, std::uint32_t file) { sites_[files_[file].site].restarts.add(fact); });
    for (std::size_t i = 0; i < sites_.size(); ++i) open_stretches(i);
    visit_facts([&](const auto& fact, std::uint32_t& index) {
      index = stretch_of(files_[index], fact.quote);
      note_in(stretches_[index], fact);
    });
    return {std::move(stretches_), std::move(of_fact)};
  }

 private:
  std::uint32_t index_of_file(const Quote& quote) {
    // Facts come file by file.
    if (!files_.empty() && files_[latest_].path == quote.file && files_[latest_].node == quote.node) return latest_;
    const auto [entry, is_new] = index_by_name_.try_emplace({quote.node, quote.file}, files_.size());
    if (is_new) files_.push_back({.node = quote.node, .path = quote.file});
    return latest_ = entry->second;
  }

  template <typename Fact>
  static void learn_file(File& file, const Fact& fact) {
    bool is_exit = false;
    if constexpr (std::is_same_v<Fact, Life>) is_exit = fact.change == Change::kExited;
    if constexpr (std::is_same_v<Fact, Attribute>) {
      if (fact.key == attribute::kJobId) file.job_id = fact.value;
    }
    if (is_exit || (!fact.who.pid && !fact.who.rank && !fact.who.local_rank)) file.of_one_process = false;
    if (fact.who.attempt) file.attempt = fact.who.attempt;
    if (fact.quote.time) file.stamps.push_back({fact.quote.line, *fact.quote.time, is_exit});
  }

  void place(File& file) {
    std::sort(file.stamps.begin(), file.stamps.end());
    const std::size_t node_at =
        file.node.empty() ? std::string::npos : fmt::format("/{}", file.path).find(fmt::format("/{}/", file.node));
    std::string_view folder = node_at == std::string::npos ? "" : file.path.substr(0, node_at);
    if (file.node.empty() && !file.of_one_process && file.job_id.empty()) folder = file.path;
    const auto [entry, is_new] = site_by_name_.try_emplace({file.node, folder, file.job_id}, sites_.size());
    if (is_new) sites_.push_back({.folder = std::string(folder)});
    file.site = entry->second;
    if (file.attempt && !file.stamps.empty())
      sites_[file.site].time_by_attempt[*file.attempt] = file.stamps.front().time;
  }

  void open_stretches(std::size_t index) {
    Site& site = sites_[index];
    site.cuts = std::exchange(site.restarts, {}).cuts();
    site.first_stretch = stretches_.size();
    const int count = static_cast<int>(site.cuts.size()) + 1;
    for (int later = count - 1; later >= 0; --later) {
      stretches_.push_back({.site = index, .folder = site.folder, .later_stretches = later, .all_stretches = count});
    }
  }

  std::uint32_t stretch_of(const File& file, const Quote& quote) {
    const Site& site = sites_[file.site];
    std::optional<Time> time = quote.time ? quote.time : file.time_at(quote.line);
    if (const auto known = site.time_by_attempt.find(file.attempt.value_or(-1));
        !time && known != site.time_by_attempt.end()) {
      time = known->second;
    }
    const auto cut = time ? std::upper_bound(site.cuts.begin(), site.cuts.end(), *time) : site.cuts.end();
    const auto index = static_cast<std::uint32_t>(site.first_stretch + (cut - site.cuts.begin()));
    Stretch& stretch = stretches_[index];
    if (time) {
      stretch.first = std::min(stretch.first.value_or(*time), *time);
      stretch.last = std::max(stretch.last.value_or(*time), *time);
    }
    return index;
  }

  std::vector<File> files_;
  std::uint32_t latest_ = 0;
  std::unordered_map<FileName, std::uint32_t, HashOfFileName> index_by_name_;
  std::vector<Site> sites_;
  std::map<std::tuple<std::string_view, std::string_view, std::string_view>, std::size_t> site_by_name_;
  std::vector<Stretch> stretches_;
};

}  // namespace

Stretches cut_into_stretches(const Digest& digest) { return Cutter().cut(digest); }

}  // namespace faultline::analysis
