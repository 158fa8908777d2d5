#include "diagnose/runs/files.h"

#include <algorithm>
#include <map>

#include "base/strings.h"
#include "model/attribute_keys.h"

namespace faultline::analysis {
namespace {

template <typename Fact>
void learn_order(File& file, const Fact& fact) {
  bool is_exit = false;
  if constexpr (std::is_same_v<Fact, Life>) is_exit = fact.change == Change::kExited;
  if constexpr (std::is_same_v<Fact, Attribute>) {
    if (fact.key == attribute::kRestart) return file.restarts.push_back(fact.quote.line);
  }
  const bool is_named = fact.who.pid || fact.who.rank || fact.who.local_rank;
  if (is_exit || (!is_named && !std::is_same_v<Fact, Tail>)) file.of_one_process = false;
  file.is_console |= std::is_same_v<Fact, Tail>;
  if (fact.who.attempt) file.attempt = fact.who.attempt;
  if (fact.quote.time) file.stamps.push_back({fact.quote.line, *fact.quote.time, is_exit});
}

// The logs of a run's nodes may have been pasted one after the other.
void drop_false_restarts(File& file) {
  for (std::size_t i = file.restarts.size(); i > 0; --i) {
    const std::span<const Stamp> earlier = file.stamps_of(i - 1);
    const std::span<const Stamp> later = file.stamps_of(i);
    if (!earlier.empty() && !later.empty() && later.front().time + 2 * kSecond < earlier.back().time &&
        std::abs(later.front().time - earlier.front().time) < kStartUp) {
      file.restarts.erase(file.restarts.begin() + static_cast<std::ptrdiff_t>(i) - 1);
    }
  }
}

void learn_signs(File& file, const Life& life) {
  const Who& who = life.who;
  Signs& signs = file.signs;
  if (life.change == Change::kFinished) signs.voices |= kEnd;
  signs.finished |= life.change == Change::kFinished;
  if (life.change == Change::kExited || life.change == Change::kToldToStop || life.launcher)
    signs.voices |= !who.task || who.local_rank || who.pid || life.launcher ? kLauncher
                    : who.host.empty()                                      ? kEnd
                                                                            : kScheduler;
  if (!who.rank || (life.change != Change::kStarted && life.change != Change::kExited)) return;
  file.ranks.emplace_back(*who.rank, who.pid);
  if (!who.local_rank || who.local_rank > who.rank) return;
  signs.of_later_ranks |= who.rank > who.local_rank;
  if (life.change == Change::kExited) file.ranks.emplace_back(*who.rank - *who.local_rank, std::nullopt);
}

void learn_signs(File& file, const Progress& progress) {
  if (!progress.group.empty()) return;
  file.signs.voices |= kSteps;
  if (!progress.is_bar) file.signs.add({.step = progress.step, .steps = progress.steps});
}

void learn_signs(File& file, const Member& member) {
  if (!member.alias.empty()) file.signs.voices |= kGroups;
  if (member.group == kWholeJob && member.rank) file.ranks.emplace_back(*member.rank, member.who.pid);
}

void learn_signs(File& file, const Event& event) {
  if (event.captures.contains(mark::kRaised) || event.captures.contains(mark::kFatal)) file.signs.voices |= kEnd;
}

void learn_signs(File& file, const Wait& /*wait*/) { file.signs.waits = true; }
void learn_signs(File& /*file*/, const auto& /*fact*/) {}

template <typename Fact>
void learn_run(File& file, const Fact& fact) {
  file.signs.period.add(fact.quote.time);
  file.signs.shows_a_job |= shows_a_job(fact);
  if constexpr (std::is_same_v<Fact, Member>) {
    if (!fact.alias.empty()) file.group_ids.push_back(fact.alias);
  } else if constexpr (std::is_same_v<Fact, Attribute>) {
    if (fact.key == attribute::kJobId) file.signs.job_id = fact.value;
  }
  if (!file.restarts.empty() && fact.quote.line < file.restarts.back()) return;
  // A rank that is only in a file's name may count within the node.
  if (fact.who.rank && contains(fact.quote.text.view().substr(0, 80), "[rank"))
    file.ranks.emplace_back(*fact.who.rank, fact.who.pid);
  learn_signs(file, fact);
}

}  // namespace

void Period::add(std::optional<Time> time) {
  if (time) first = std::min(first.value_or(*time), *time);
  last = std::max(last, time);
}

void Period::add(const Period& other) {
  add(other.first);
  add(other.last);
}

Duration Period::gap_to(const Period& other) const {
  return first && other.first ? std::max<Duration>({*first - *other.last, *other.first - *last, 0}) : 0;
}

void Signs::add(const Signs& other) {
  period.add(other.period);
  voices |= other.voices;
  for (const auto flag : {&Signs::shows_a_job, &Signs::waits, &Signs::finished, &Signs::of_later_ranks})
    this->*flag |= other.*flag;
  step = std::max(step, other.step);
  steps = std::max(steps, other.steps);
  if (job_id.empty()) job_id = other.job_id;
}

std::span<const Stamp> File::stamps_of(std::size_t earlier) const {
  const auto at = [&](std::int64_t line) { return std::ranges::lower_bound(stamps, line, {}, &Stamp::line); };
  return {earlier == 0 ? stamps.begin() : at(restarts[earlier - 1]),
          earlier == restarts.size() ? stamps.end() : at(restarts[earlier])};
}

Files files_of(const Digest& digest) {
  Files files;
  std::map<std::pair<std::string_view, std::string_view>, std::uint32_t> by_name;
  std::uint32_t latest = 0;
  for_each_run_list([&](auto list) {
    for (const auto& fact : digest.*list) {
      files.of_fact.push_back(kOfNoJob);
      if (!belongs_to_job(fact)) continue;
      const Quote& quote = fact.quote;
      // Facts come file by file.
      if (files.all.empty() || files.all[latest].path != quote.file || files.all[latest].node != quote.node)
        latest = by_name.try_emplace({quote.file, quote.node}, files.all.size()).first->second;
      if (latest == files.all.size()) files.all.push_back({quote.node, quote.file});
      learn_order(files.all[files.of_fact.back() = latest], fact);
    }
  });
  for (File& file : files.all) {
    std::ranges::sort(file.stamps);
    std::ranges::sort(file.restarts);
    drop_false_restarts(file);
  }
  for_each_fact_of_job(digest, files.of_fact,
                       [&](const auto& fact, std::uint32_t file) { learn_run(files.all[file], fact); });
  return files;
}

std::string stem_of(std::string_view path) {
  constexpr std::string_view kStreams = " out err stdout stderr output error o e ";
  const std::string name = lower(base_name(path));
  std::string stem(path.substr(0, path.size() - name.size()));
  std::string_view latest_word;
  for (std::string_view rest = name; !rest.empty();) {
    const auto is_alike = is_digit(rest[0]) ? is_digit : is_letter;
    const std::string_view word =
        rest.substr(0, std::max<std::size_t>(1, std::ranges::find_if_not(rest, is_alike) - rest.begin()));
    rest.remove_prefix(word.size());
    const bool is_stream = contains(kStreams, fmt::format(" {} ", word)) && (word.size() > 1 || stem.ends_with('.'));
    if (is_digit(word[0]) && rest.empty() && (stem.ends_with("*.") || stem.ends_with(".log."))) {
      stem.pop_back();
    } else if (!is_digit(word[0]) || latest_word != "rank") {
      stem += is_stream ? "*" : word;
    }
    if (is_alike(word[0])) latest_word = word;
  }
  return stem;
}

}  // namespace faultline::analysis
