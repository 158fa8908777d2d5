#include "read/jobs/keyword_index.h"

#include <algorithm>
#include <map>

#include "base/sequences.h"
#include "read/jobs/tracebacks.h"

namespace faultline {
namespace {

class Builder {
 public:
  explicit Builder(const KeywordIndex& index) : index_(index) {}

  void add_all(Source source) {
    for (const Trigger& trigger : index_.knowledge().triggers(source))
      by_literal_[trigger.literal].rules.push_back(trigger.rule);
    add_dialects(source, &DialectKind::keywords);
    add_dialects(source, &DialectKind::error_keywords);
  }

  void add_cann_sieve(bool for_chatter = false) {
    by_literal_["[ERROR]"];
    const auto is_searched = [&](const std::string& level) {
      return for_chatter ? level == "INFO" || level == "DEBUG" : level != "ERROR";
    };
    for (const Trigger& trigger : index_.knowledge().triggers(Source::kCann)) {
      const Rule& rule = index_.knowledge().rules()[trigger.rule];
      if (for_chatter && rule.built_in && rule.id.starts_with("hccl.")) continue;
      if (std::ranges::any_of(rule.levels, is_searched)) by_literal_[trigger.literal];
    }
    for (const DialectKind& kind : index_.dialects()) {
      if (std::ranges::count(kind.sources, Source::kCann) == 0 || (for_chatter && kind.only_from_hccl)) continue;
      for (const std::string_view keyword : kind.keywords) by_literal_[keyword];
    }
  }

  // What the log reader itself looks for: tracebacks, and errors that no rule knows.
  void add_error_signs() {
    for (const std::string_view sign : kTracebackSigns) by_literal_[sign];
    for (const char* sign : {"ERROR", "rror:", "FATAL", "CRITICAL", "Exception:", ".cpp:", "Fatal", "Assertion",
                             "what():", "terminate called", "panicked at",
                             "Check failed: ", "An error occurred in MPI_", "NCCL WARN", "[error]"}) {
      by_literal_[sign];
    }
  }

  std::unique_ptr<Keywords> build(LiteralSet::Engine engine) {
    std::vector<std::string> literals;
    std::vector<Listeners> listeners;
    for (auto& [literal, woken] : by_literal_) {
      literals.emplace_back(literal);
      listeners.push_back(std::move(woken));
    }
    return std::make_unique<Keywords>(std::move(literals), std::move(listeners), engine);
  }

 private:
  void add_dialects(Source source, std::vector<std::string_view> DialectKind::* list) {
    for (std::size_t i = 0; i < index_.dialects().size(); ++i) {
      const DialectKind& kind = index_.dialects()[i];
      if (std::ranges::count(kind.sources, source) == 0) continue;
      for (const std::string_view keyword : kind.*list) by_literal_[keyword].dialects.push_back(i);
    }
  }

  const KeywordIndex& index_;
  std::map<std::string_view, Listeners> by_literal_;
};

}  // namespace

void Keywords::wake(std::span<const Hit> hits, Listeners& woken) const {
  woken.rules.clear();
  woken.dialects.clear();
  for (const Hit& hit : hits) {
    const Listeners& more = listeners_[hit.literal];
    woken.rules.insert(woken.rules.end(), more.rules.begin(), more.rules.end());
    woken.dialects.insert(woken.dialects.end(), more.dialects.begin(), more.dialects.end());
  }
  sort_unique(woken.rules);
  sort_unique(woken.dialects);
}

KeywordIndex::KeywordIndex(const Knowledge& knowledge, std::vector<DialectKind> dialects, LiteralSet::Engine engine)
    : knowledge_(knowledge), dialects_(std::move(dialects)), engine_(engine) {}

const Keywords& KeywordIndex::of(Source source) const {
  Slot& slot = by_source_[static_cast<std::size_t>(source)];
  std::call_once(slot.built, [&] {
    Builder builder(*this);
    builder.add_all(source);
    if (source == Source::kService) {
      builder.add_cann_sieve();
      builder.add_error_signs();
    }
    slot.keywords = builder.build(engine_);
  });
  return *slot.keywords;
}

const Keywords& KeywordIndex::sieve(Slot& slot, bool for_chatter) const {
  std::call_once(slot.built, [&] {
    Builder builder(*this);
    builder.add_cann_sieve(for_chatter);
    if (engine_ == LiteralSet::Engine::kNaive) builder.add_all(Source::kCann);
    slot.keywords = builder.build(engine_);
  });
  return *slot.keywords;
}

const Keywords& KeywordIndex::cann_sieve() const { return sieve(cann_sieve_, false); }

const Keywords& KeywordIndex::chatter_sieve() const { return sieve(chatter_sieve_, true); }

}  // namespace faultline
