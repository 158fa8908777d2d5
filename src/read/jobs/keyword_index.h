// The literals that the rules and dialects need, by kind of log, and whom each one wakes.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "knowledge/knowledge.h"
#include "read/jobs/dialect.h"
#include "read/lines/literal_set.h"

namespace faultline {

// Who wants a line: indexes into Knowledge::rules() and into the dialects, ascending.
struct Listeners {
  std::vector<std::size_t> rules;
  std::vector<std::size_t> dialects;
};

class Keywords {
 public:
  Keywords(std::vector<std::string> literals, std::vector<Listeners> listeners, LiteralSet::Engine engine)
      : literals_(std::move(literals), engine), listeners_(std::move(listeners)) {}

  [[nodiscard]] const LiteralSet& literals() const { return literals_; }
  // Replaces `woken` by the listeners of these hits.
  void wake(std::span<const Hit> hits, Listeners& woken) const;

 private:
  LiteralSet literals_;
  std::vector<Listeners> listeners_;
};

// Builds each set when the input first needs it. Safe from many threads.
class KeywordIndex {
 public:
  // `knowledge` must outlive this object.
  KeywordIndex(const Knowledge& knowledge, std::vector<DialectKind> dialects,
               LiteralSet::Engine engine = LiteralSet::Engine::kAuto);

  [[nodiscard]] const Knowledge& knowledge() const { return knowledge_; }
  [[nodiscard]] const std::vector<DialectKind>& dialects() const { return dialects_; }

  // All that can matter on a line of this source. The service's also finds the CANN lines that matter, which a job
  // may print among its own.
  [[nodiscard]] const Keywords& of(Source source) const;
  // The few that find every CANN line that matters: the errors, and what is wanted from other levels.
  [[nodiscard]] const Keywords& cann_sieve() const;
  // Those of them that are not the collective library's, and so can be on the lines that CannLines calls chatter.
  // With the naive engine, which tests compare the others with, neither sieve leaves anything out.
  [[nodiscard]] const Keywords& chatter_sieve() const;

 private:
  struct Slot {
    std::once_flag built;
    std::unique_ptr<Keywords> keywords;
  };

  [[nodiscard]] const Keywords& sieve(Slot& slot, bool for_chatter) const;

  const Knowledge& knowledge_;
  std::vector<DialectKind> dialects_;
  LiteralSet::Engine engine_;
  mutable std::array<Slot, names_of(Source{}).size()> by_source_;
  mutable Slot cann_sieve_;
  mutable Slot chatter_sieve_;
};

}  // namespace faultline
