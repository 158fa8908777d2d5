// Whether one line matches one rule.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "knowledge/files/rule.h"

namespace re2 {
class RE2;
}

namespace faultline {

// An RE2 pattern that is compiled when first used, from any thread. An empty one matches every line.
class Pattern {
 public:
  // `text` must outlive this object.
  explicit Pattern(std::string_view text);
  ~Pattern();

  // Empty if the pattern is sound.
  [[nodiscard]] std::string error() const;
  [[nodiscard]] std::vector<std::string> capture_names() const;
  // Groups that matched nothing are left out.
  [[nodiscard]] std::optional<Captures> search(std::string_view line) const;

 private:
  [[nodiscard]] const re2::RE2& compiled() const;

  std::string_view text_;
  mutable std::once_flag once_;
  mutable std::unique_ptr<re2::RE2> compiled_;
};

// How many of `keywords`, from the first, the line holds in order.
[[nodiscard]] std::size_t keywords_found(std::string_view line, std::span<const std::string> keywords);

// The one that the scanner looks for: the longest, unless ordinary lines hold it too.
[[nodiscard]] std::string_view most_distinctive(const std::vector<std::string>& keywords);

[[nodiscard]] bool takes_level(const Rule& rule, std::string_view level);

// The captures, if the rule matches. `pattern` is the rule's own.
[[nodiscard]] std::optional<Captures> match_rule(const Rule& rule, const Pattern& pattern, std::string_view line,
                                                 std::string_view level, const Surroundings& around);

}  // namespace faultline
