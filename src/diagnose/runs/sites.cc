#include "diagnose/runs/sites.h"

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <utility>

#include "diagnose/runs/restarts.h"

namespace faultline::analysis {
namespace {

// A stretch of a site: how many cuts in time come before it, and how many restarts that only a file's order shows come
// between it and the next cut, negated.
using Slot = std::pair<std::size_t, int>;

struct Site {
  const File* file = nullptr;
  std::string_view folder;
  RestartFinder restarts;
  std::vector<Time> cuts;
  std::map<int, Time> time_by_attempt;
  std::map<Slot, std::uint32_t> stretches;

  [[nodiscard]] Slot slot_at(std::optional<Time> time) const {
    return {time ? std::ranges::upper_bound(cuts, *time) - cuts.begin() : cuts.size(), 0};
  }
};

struct Placed {
  std::size_t site = 0;
  std::optional<Stamp> first_exit;
  std::vector<Slot> slots;   // of its attempts, if it shows them by itself
  std::uint32_t latest = 0;  // the last stretch that has a fact of it, plus 1
};

// A line without a time takes that of the line before it, unless that one ended an attempt.
std::optional<Time> time_at(std::span<const Stamp> stamps, std::int64_t line) {
  if (stamps.empty()) return std::nullopt;
  const auto next = std::ranges::upper_bound(stamps, line, {}, &Stamp::line);
  const bool use_next = next == stamps.begin() || (next != stamps.end() && (next - 1)->ends_attempt);
  return (use_next ? next : next - 1)->time;
}

template <typename Fact>
void note_in(Stretch& stretch, const File& file, const Fact& fact) {
  stretch.shows_a_job |= shows_a_job(fact);
  stretch.has_tail |= std::is_same_v<Fact, Tail>;
  if (stretch.files.empty() || stretch.files.back() != &file) stretch.files.push_back(&file);
  if constexpr (std::is_same_v<Fact, Life>) stretch.lives.push_back(&fact);
  if constexpr (std::is_same_v<Fact, Member>) stretch.members.push_back(&fact);
  if constexpr (std::is_same_v<Fact, Event>) {
    if (fact.who.rank) stretch.ranks_events.push_back(&fact);
  }
}

class Cutter {
 public:
  std::vector<Stretch> cut(const Digest& digest, Files& files) {
    for (const File& file : files.all) {
      const auto exit = std::ranges::find(file.stamps, true, &Stamp::ends_attempt);
      placed_.push_back({site_of(file), exit == file.stamps.end() ? std::nullopt : std::optional(*exit)});
    }
    for_each_fact_of_job(digest, files.of_fact, [&](const auto& fact, std::uint32_t file) {
      // What stands before an exit did not start after it, whatever its stamp says.
      const std::optional<Stamp>& exit = placed_[file].first_exit;
      if (!exit || fact.quote.line >= exit->line || fact.quote.time <= exit->time + kMinute)
        sites_[placed_[file].site].restarts.add(fact);
    });
    for (Site& site : sites_) site.cuts = std::exchange(site.restarts, {}).cuts();
    for (std::size_t i = 0; i < placed_.size(); ++i) place_attempts(files.all[i], placed_[i]);
    for (std::size_t i = 0; i < sites_.size(); ++i) open_stretches(i);
    for_each_fact_of_job(digest, files.of_fact, [&]<typename Fact>(const Fact& fact, std::uint32_t& index) {
      const File& file = files.all[index];
      Placed& placed = placed_[index];
      index =
          std::is_same_v<Fact, Tail> && placed.latest > 0 ? placed.latest - 1 : stretch_of(file, placed, fact.quote);
      if (shows_a_job(fact) || !file.restarts.empty()) placed.latest = std::max(placed.latest, index + 1);
      note_in(stretches_[index], file, fact);
    });
    return std::move(stretches_);
  }

 private:
  // Files of one process say nothing of a job alone, so the loose ones share a site.
  std::size_t site_of(const File& file) {
    const std::string_view path = file.path;
    const std::size_t node_at =
        file.node.empty() ? std::string::npos : fmt::format("/{}", path).find(fmt::format("/{}/", file.node));
    const bool is_loose = file.node.empty() && !file.of_one_process && file.signs.job_id.empty();
    const std::string_view folder = is_loose ? path : node_at == std::string::npos ? "" : path.substr(0, node_at);
    const auto [entry, is_new] = site_by_name_.try_emplace(
        {file.job, file.node, is_loose ? stem_of(path) : std::string(folder), file.signs.job_id}, sites_.size());
    if (is_new) sites_.push_back({.file = &file, .folder = folder});
    Site& site = sites_[entry->second];
    if (file.attempt && !file.stamps.empty()) site.time_by_attempt[*file.attempt] = file.stamps.front().time;
    for (std::size_t i = 1; i <= file.restarts.size(); ++i) {
      const std::span<const Stamp> earlier = file.stamps_of(i - 1);
      const std::span<const Stamp> later = file.stamps_of(i);
      if (!earlier.empty())
        site.restarts.add_cut(earlier.back().time, later.empty() ? earlier.back().time : later.front().time);
    }
    if (!file.stamps.empty() && file.restarts.empty()) site.restarts.add_file(file.stamps.front().time);
    return entry->second;
  }

  // Stamps at an attempt's edges may stray across a cut, so its middle one places it.
  void place_attempts(const File& file, Placed& placed) {
    Site& site = sites_[placed.site];
    placed.slots.resize(file.restarts.empty() ? 0 : file.restarts.size() + 1);
    Slot next{site.cuts.size(), 1};
    for (std::size_t i = placed.slots.size(); i-- > 0;) {
      const std::span<const Stamp> stamps = file.stamps_of(i);
      const Slot by_time = stamps.empty() ? next : site.slot_at(stamps[(stamps.size() - 1) / 2].time);
      next = placed.slots[i] = std::min(by_time, Slot{next.first, next.second - 1});
      site.stretches[next];
    }
  }

  void open_stretches(std::size_t index) {
    Site& site = sites_[index];
    for (std::size_t cuts = 0; cuts <= site.cuts.size(); ++cuts) site.stretches[{cuts, 0}];
    const int count = static_cast<int>(site.stretches.size());
    for (int later = count; auto& [slot, stretch] : site.stretches) {
      stretch = static_cast<std::uint32_t>(stretches_.size());
      stretches_.push_back({index, site.file, site.folder, --later, count});
    }
  }

  std::uint32_t stretch_of(const File& file, const Placed& placed, const Quote& quote) {
    const Site& site = sites_[placed.site];
    const std::size_t earlier = std::ranges::upper_bound(file.restarts, quote.line) - file.restarts.begin();
    std::optional<Time> time = quote.time ? quote.time : time_at(file.stamps_of(earlier), quote.line);
    if (const auto known = site.time_by_attempt.find(file.attempt.value_or(-1));
        !time && known != site.time_by_attempt.end()) {
      time = known->second;
    }
    const std::uint32_t index = site.stretches.at(placed.slots.empty() ? site.slot_at(time) : placed.slots[earlier]);
    stretches_[index].period.add(time);
    return index;
  }

  std::vector<Placed> placed_;
  std::vector<Site> sites_;
  std::map<std::tuple<std::size_t, std::string_view, std::string, std::string_view>, std::size_t> site_by_name_;
  std::vector<Stretch> stretches_;
};

}  // namespace

std::vector<Stretch> cut_into_stretches(const Digest& digest, Files& files) { return Cutter().cut(digest, files); }

}  // namespace faultline::analysis
