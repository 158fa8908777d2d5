// Hides addresses, host and user names, and tokens. Names cannot be told by their looks, so all text is shown to
// learn() before any is given to hide().
#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "knowledge/knowledge.h"
#include "live/collect/pseudonyms.h"

namespace faultline::collect {

// One thread an object.
class Redactor {
 public:
  Redactor(const std::string& secret, const Knowledge& knowledge);

  // A host stands for all whose names differ from its own only in their numbers.
  void add_host(std::string_view name);
  void add_user(std::string_view name);
  // This machine's names, those in its /etc/hosts and /etc/passwd, and its domain. `root` is put before /etc.
  void add_local_names(const std::string& root);
  // Notes the names that these lines give as a host's or a user's.
  void learn(std::string_view lines);

  [[nodiscard]] std::string hide(std::string_view lines);
  [[nodiscard]] std::string host_pseudonym(std::string_view name);

  // Equal for equal secrets, and tells nothing else of them.
  [[nodiscard]] std::string key_id() const { return pseudonyms_.name("key", ""); }

 private:
  enum class Kind { kHost, kUser, kDomain };

  void add(Kind kind, std::string_view name);
  [[nodiscard]] bool is_common(std::string_view word) const;
  [[nodiscard]] std::string shape_of(std::string_view name) const;
  [[nodiscard]] const Kind* kind_of(std::string_view word) const;
  [[nodiscard]] std::string pseudonym(Kind kind, std::string_view name) const;
  [[nodiscard]] std::string take_name(std::string_view& text) const;
  [[nodiscard]] std::string hide_names(std::string_view text) const;
  [[nodiscard]] std::string hide_common_names(std::string text) const;

  std::string secret_;
  Pseudonyms pseudonyms_;
  // Words that rules and readers go by. A host "master" is hidden only where a line gives it as a host.
  std::unordered_set<std::string> common_words_;
  std::unordered_set<std::string> common_names_;
  std::unordered_map<std::string, Kind> names_;  // in lower case
  std::unordered_set<std::string> host_shapes_;
  std::unordered_set<std::string> beginnings_;  // of all names, up to their first digit or separator
};

}  // namespace faultline::collect
