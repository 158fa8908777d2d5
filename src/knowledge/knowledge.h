// The rules in force: the built-in ones and a site's own. After loading, safe to use from many threads.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "knowledge/files/rule.h"

namespace faultline {

// A literal that every line holds which matches one keyword list of rules()[rule].
struct Trigger {
  std::string_view literal;
  std::size_t rule = 0;
};

struct Match {
  const Rule* rule = nullptr;  // for a line that clears a fault, the rule that raised it
  Captures captures;
  bool cleared = false;
};

class Knowledge {
 public:
  // The built-in rules, then those of each file or folder in `paths`. A rule there replaces a built-in one of its id.
  [[nodiscard]] static Result<Knowledge> load(std::span<const std::string> paths = {});

  // The same, but with every mistake added to `mistakes`, and whatever was sound kept.
  [[nodiscard]] static Knowledge load_leniently(std::span<const std::string> paths, std::vector<Error>& mistakes);

  Knowledge(Knowledge&&) noexcept;
  Knowledge& operator=(Knowledge&&) noexcept;
  ~Knowledge();

  [[nodiscard]] std::span<const Rule> rules() const;
  // The first of a site's own kinds of log whose glob fits the end of `path`; null if none does.
  [[nodiscard]] const ExtraLog* extra_log(const std::string& path) const;
  // By id or by a former id; null if there is none.
  [[nodiscard]] const Rule* find(std::string_view id) const;
  // Changes when any rule would match differently.
  [[nodiscard]] const std::string& fingerprint() const;

  // One distinctive literal for each keyword list of the rules that apply to `source`.
  [[nodiscard]] std::vector<Trigger> triggers(Source source) const;

  // Tries `candidates`, indexes into rules(), on a line, and keeps the matches in the rules' order. A fallback rule
  // is kept only if no other matched. `level` is that of a CANN-style line, else empty. Imported rules fire
  // beside the others, and do not count as another match.
  [[nodiscard]] std::vector<Match> match(std::string_view line, std::string_view level,
                                         std::span<const std::size_t> candidates,
                                         const Surroundings& around = {}) const;
  // Whether the user's rules say to ignore this line.
  [[nodiscard]] bool is_muted(std::string_view line) const;

  // The rule's meaning, or its table's row, with the captures filled into texts and codes. Nothing for an unknown id.
  [[nodiscard]] std::optional<Meaning> meaning(std::string_view id, const Captures& captures) const;
  // The same without filling, which costs no copy. It lives as long as this object; null for an unknown id.
  [[nodiscard]] const Meaning* unfilled_meaning(std::string_view id, const Captures& captures) const;

 private:
  struct Impl;
  explicit Knowledge(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl_;
};

}  // namespace faultline
