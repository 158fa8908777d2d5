#include "knowledge/knowledge.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <algorithm>
#include <cstdint>
#include <deque>
#include <filesystem>
#include <set>
#include <unordered_map>

#include "base/sequences.h"
#include "base/strings.h"
#include "knowledge/files/near.h"
#include "knowledge/files/rule_file.h"
#include "knowledge/files/rule_pack.h"
#include "knowledge/matcher.h"

namespace faultline {
namespace {

namespace fs = std::filesystem;

// Each file once, however it was named, and a folder's files in the order of their names.
std::vector<std::string> rule_files(std::span<const std::string> paths, std::vector<Error>& mistakes) {
  std::vector<std::string> files;
  for (const std::string& path : paths) {
    std::error_code error;
    if (!fs::is_directory(path, error)) {
      files.push_back(path);
      continue;
    }
    std::set<std::string> inside;
    for (fs::directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error)) {
      const std::string name = lower(entry->path().filename().string());
      if (name.ends_with(".toml") && !name.starts_with('.')) inside.insert(entry->path().string());
    }
    if (error) mistakes.push_back({.where = path, .what = "cannot list this folder", .why = error.message()});
    files.insert(files.end(), inside.begin(), inside.end());
  }
  std::set<std::string> seen;
  std::erase_if(files, [&](const std::string& file) {
    std::error_code error;
    const fs::path real = fs::canonical(file, error);
    return !seen.insert(error ? file : real.string()).second;
  });
  return files;
}

Error bad_pattern(const std::string& where, const std::string& why) {
  return {.where = where,
          .what = "the pattern is not valid",
          .why = why,
          .hint = "patterns are RE2, without look-around or back-references; a capture is (?P<name>...)"};
}

// FNV-1a: the value is stored in digests, so it must be the same on every machine.
class Fingerprint {
 public:
  void add(std::string_view text) {
    for (const char c : text) hash_ = (hash_ ^ static_cast<unsigned char>(c)) * kPrime;
    hash_ *= kPrime;
  }
  void add(const std::vector<std::string>& texts) {
    for (const std::string& text : texts) add(text);
    add("]");
  }
  [[nodiscard]] std::string text() const { return fmt::format("{:016x}", hash_); }

 private:
  static constexpr std::uint64_t kPrime = 0x100000001B3;
  std::uint64_t hash_ = 0xCBF29CE484222325;
};

std::string fingerprint_of(const RuleSet& set) {
  Fingerprint print;
  for (const Rule& rule : set.rules) {
    print.add({rule.id, rule.pattern, rule.clears,
               fmt::format("{} {} {}", rule.fallback, rule.meaning.imported, rule.within)});
    for (const Source source : rule.sources) print.add(name_of(source));
    for (const auto& keywords : rule.keywords) print.add(keywords);
    print.add(rule.levels);
    print.add(rule.unless);
  }
  for (const Mute& mute : set.mutes) {
    print.add(mute.keywords);
    print.add(mute.pattern);
    print.add(mute.rules);
  }
  for (const ExtraLog& log : set.logs) print.add({log.glob, std::string(name_of(log.source)), log.time_format});
  return print.text();
}

// A muted rule still claims its lines: otherwise they would come back as errors that no rule knows.
void make_harmless(Rule& rule) {
  rule.meaning.role = Role::kHarmless;
  for (auto& [code, row] : rule.table) row.role = Role::kHarmless;
}

}  // namespace

struct Knowledge::Impl {
  struct HashOfId : std::hash<std::string_view> {
    using is_transparent = void;
  };
  RuleSet set;
  std::unordered_map<std::string, std::size_t, HashOfId, std::equal_to<>> index;
  std::deque<Pattern> patterns;  // of each rule
  std::deque<Pattern> mute_patterns;
  std::string fingerprint;

  void add_names(std::size_t rule) {
    index[set.rules[rule].id] = rule;
    for (const std::string& alias : set.rules[rule].aliases) index.try_emplace(alias, rule);
  }

  void add_site_rules(std::vector<Rule> rules, std::vector<Error>& mistakes) {
    std::unordered_map<std::string, std::string> defined_at;
    for (Rule& rule : rules) {
      if (const auto [first, fresh] = defined_at.try_emplace(rule.id, rule.where); !fresh) {
        mistakes.push_back({.where = rule.where,
                            .what = fmt::format("'{}' is already defined at {}", rule.id, first->second),
                            .hint = "give each rule an id of its own"});
      } else if (const std::string error = Pattern(rule.pattern).error(); !error.empty()) {
        mistakes.push_back(bad_pattern(rule.where, error));
      } else {
        const std::size_t at = index.try_emplace(rule.id, set.rules.size()).first->second;
        if (at == set.rules.size()) set.rules.emplace_back();
        set.rules[at] = std::move(rule);
        add_names(at);
      }
    }
  }

  // Whether the rule exists.
  bool require(const std::string& id, const std::string& where, std::vector<Error>& mistakes) const {
    if (index.contains(id)) return true;
    std::vector<std::string> ids;
    for (const Rule& rule : set.rules) ids.push_back(rule.id);
    mistakes.push_back({.where = where,
                        .what = fmt::format("there is no rule '{}'", id),
                        .hint = did_you_mean(id, ids, "'faultline rules list' shows the ids")});
    return false;
  }

  void link(std::vector<Error>& mistakes) {
    for (const Rule& rule : set.rules) {
      patterns.emplace_back(rule.pattern);
      if (!rule.clears.empty()) require(rule.clears, rule.where, mistakes);
    }
    for (const Mute& mute : set.mutes) {
      const std::string error = mute_patterns.emplace_back(mute.pattern).error();
      if (!error.empty()) mistakes.push_back(bad_pattern(mute.where, error));
      for (const std::string& id : mute.rules) {
        if (require(id, mute.where, mistakes)) make_harmless(set.rules[index.at(id)]);
      }
    }
    fingerprint = fingerprint_of(set);
  }
};

Knowledge::Knowledge(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
Knowledge::Knowledge(Knowledge&&) noexcept = default;
Knowledge& Knowledge::operator=(Knowledge&&) noexcept = default;
Knowledge::~Knowledge() = default;

Knowledge Knowledge::load_leniently(std::span<const std::string> paths, std::vector<Error>& mistakes) {
  auto impl = std::make_unique<Impl>();
  for (const std::string& file : rule_files(paths, mistakes)) read_rule_file(file, impl->set, mistakes);
  std::vector<Rule> site_rules = std::exchange(impl->set.rules, unpack(packed_built_in_rules()));
  for (std::size_t i = 0; i < impl->set.rules.size(); ++i) impl->add_names(i);
  impl->add_site_rules(std::move(site_rules), mistakes);
  impl->link(mistakes);
  return Knowledge(std::move(impl));
}

Result<Knowledge> Knowledge::load(std::span<const std::string> paths) {
  std::vector<Error> mistakes;
  Knowledge knowledge = load_leniently(paths, mistakes);
  if (!mistakes.empty()) return fail(std::move(mistakes.front()));
  return knowledge;
}

std::span<const Rule> Knowledge::rules() const { return impl_->set.rules; }
const std::string& Knowledge::fingerprint() const { return impl_->fingerprint; }

const Rule* Knowledge::find(std::string_view id) const {
  const auto found = impl_->index.find(id);
  return found == impl_->index.end() ? nullptr : &impl_->set.rules[found->second];
}

std::vector<Trigger> Knowledge::triggers(Source source) const {
  std::vector<Trigger> triggers;
  for (std::size_t i = 0; i < rules().size(); ++i) {
    if (!is_among(source, rules()[i].sources)) continue;
    for (const auto& keywords : rules()[i].keywords) triggers.push_back({most_distinctive(keywords), i});
  }
  return triggers;
}

std::vector<Match> Knowledge::match(std::string_view line, std::string_view level,
                                    std::span<const std::size_t> candidates, const Surroundings& around) const {
  std::vector<std::pair<bool, std::size_t>> order;
  for (const std::size_t i : candidates) order.emplace_back(rules()[i].fallback, i);
  sort_unique(order);

  std::vector<Match> matches;
  bool claimed = false;
  for (const auto& [fallback, i] : order) {
    if (fallback && claimed) break;
    const Rule& rule = rules()[i];
    std::optional<Captures> captures = match_rule(rule, impl_->patterns[i], line, level, around);
    if (!captures) continue;
    claimed = claimed || (!fallback && !rule.meaning.imported);
    const bool cleared = !rule.clears.empty();
    if (const Rule* raised = cleared ? find(rule.clears) : &rule) {
      matches.push_back({raised, std::move(*captures), cleared});
    }
  }
  // The line that ends a fault often repeats the words that raised it.
  std::vector<const Rule*> ended;
  for (const Match& match : matches) {
    if (match.cleared) ended.push_back(match.rule);
  }
  std::erase_if(matches,
                [&](const Match& match) { return !match.cleared && std::ranges::count(ended, match.rule) > 0; });
  return matches;
}

const ExtraLog* Knowledge::extra_log(const std::string& path) const {
  for (const ExtraLog& log : impl_->set.logs) {
    for (const std::string& glob : {log.glob, "*/" + log.glob}) {
      if (::fnmatch(glob.c_str(), path.c_str(), 0) == 0) return &log;
    }
  }
  return nullptr;
}

bool Knowledge::is_muted(std::string_view line) const {
  const auto held = [&](const std::string& keyword) { return contains(line, keyword); };
  for (std::size_t i = 0; i < impl_->set.mutes.size(); ++i) {
    const Mute& mute = impl_->set.mutes[i];
    if (mute.rules.empty() && std::ranges::all_of(mute.keywords, held) && impl_->mute_patterns[i].search(line)) {
      return true;
    }
  }
  return false;
}

const Meaning* Knowledge::unfilled_meaning(std::string_view id, const Captures& captures) const {
  const Rule* rule = find(id);
  if (rule == nullptr) return nullptr;
  const auto code = captures.find("code");
  const Meaning* row = code == captures.end() ? nullptr : find_row(*rule, code->second);
  return row != nullptr ? row : &rule->meaning;
}

std::optional<Meaning> Knowledge::meaning(std::string_view id, const Captures& captures) const {
  const Meaning* unfilled = unfilled_meaning(id, captures);
  return unfilled == nullptr ? std::nullopt : std::optional(fill(*unfilled, captures));
}

}  // namespace faultline
