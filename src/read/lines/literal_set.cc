#include "read/lines/literal_set.h"

#include <hs.h>

#include <algorithm>
#include <array>

#include "read/lines/prefix_table.h"
#include "read/lines/sampled_search.h"

namespace faultline {
namespace {

// The prefix table searches this much text for each literal in the time that compiling takes.
constexpr std::size_t kBytesWorthCompiling = 16 * 1024;
// A text as long as this is a block of a long file, and promises more to come.
constexpr std::size_t kLongText = 8 * 1024;

// hs_alloc_scratch() checksums the whole database, which costs more than searching a line, so each thread remembers
// which sets its scratch has grown to fit. Sets are told by a serial number, since an address may be used again.
class ThreadScratch {
 public:
  ~ThreadScratch() { hs_free_scratch(memory_); }

  // Null if there is no memory.
  hs_scratch_t* fitting(const hs_database* database, std::uint64_t serial) {
    std::uint64_t& slot = fitted_[serial % fitted_.size()];
    if (slot == serial && memory_ != nullptr) return memory_;
    if (hs_alloc_scratch(database, &memory_) != HS_SUCCESS) {
      fitted_ = {};
      return nullptr;
    }
    slot = serial;
    return memory_;
  }

 private:
  hs_scratch_t* memory_ = nullptr;
  std::array<std::uint64_t, 16> fitted_{};
};

// Its own check passes a Core 2, which then dies of SIGILL. Such processors get the naive search.
bool can_run_vectorscan() {
#ifdef __x86_64__
  if (!__builtin_cpu_supports("sse4.2") || !__builtin_cpu_supports("popcnt")) return false;
#endif
  return hs_valid_platform() == HS_SUCCESS;
}

std::uint64_t next_serial() {
  static std::atomic<std::uint64_t> last = 0;
  return ++last;
}

int record_hit(unsigned id, unsigned long long /*from*/, unsigned long long to, unsigned /*flags*/, void* hits) {
  static_cast<std::vector<Hit>*>(hits)->push_back({static_cast<std::uint32_t>(to), id});
  return 0;
}

}  // namespace

LiteralSet::LiteralSet(std::vector<std::string> literals, Engine engine)
    : literals_(std::move(literals)),
      engine_(engine),
      serial_(next_serial()),
      prefixes_(std::make_unique<PrefixTable>(literals_)) {}

LiteralSet::~LiteralSet() { hs_free_database(database_); }

void LiteralSet::compile() const {
  if (literals_.empty() || !can_run_vectorscan()) return;
  std::vector<const char*> texts;
  std::vector<std::size_t> lengths;
  std::vector<unsigned> ids;
  // Of a small set Vectorscan gets only the short ones: it is several times faster on three literals than on thirty.
  if (literals_.size() <= SampledSearch::kMostLiterals)
    long_literals_ = std::make_unique<SampledSearch>(literals_.size());
  for (unsigned id = 0; id < literals_.size(); ++id) {
    const std::string& literal = literals_[id];
    const bool is_last_chance = ids.empty() && id + 1 == literals_.size();  // an empty set does not compile
    if (long_literals_ && literal.size() >= SampledSearch::kShortestLiteral && !is_last_chance) {
      long_literals_->add(literal, id);
      continue;
    }
    texts.push_back(literal.data());
    lengths.push_back(literal.size());
    ids.push_back(id);
  }
  const std::vector<unsigned> flags(ids.size());
  hs_compile_error_t* error = nullptr;
  if (hs_compile_lit_multi(texts.data(), flags.data(), ids.data(), lengths.data(), static_cast<unsigned>(ids.size()),
                           HS_MODE_BLOCK, nullptr, &database_, &error) != HS_SUCCESS) {
    hs_free_compile_error(error);
    database_ = nullptr;
  }
}

const hs_database* LiteralSet::database(std::size_t bytes) const {
  if (engine_ == Engine::kPrefixTable) return nullptr;
  if (engine_ == Engine::kAuto) {
    if (literals_.size() <= PrefixTable::kMostOneByOne) return nullptr;
    const std::size_t enough = kBytesWorthCompiling * literals_.size();
    const std::size_t weight = bytes >= kLongText ? 16 * bytes : bytes;
    if (bytes_seen_.load(std::memory_order_relaxed) < enough && bytes_seen_.fetch_add(weight) + weight < enough)
      return nullptr;
    // While one thread compiles, the others go on with the table.
    if (!is_compiled_.load(std::memory_order_acquire) && is_compiling_.exchange(true)) return nullptr;
  }
  std::call_once(compiled_, [this] {
    compile();
    is_compiled_.store(true, std::memory_order_release);
  });
  return database_;
}

void LiteralSet::find_naively(std::string_view text, std::vector<Hit>& hits) const {
  for (std::uint32_t id = 0; id < literals_.size(); ++id) {
    const std::string& literal = literals_[id];
    for (std::size_t at = 0; (at = text.find(literal, at)) != std::string_view::npos; ++at) {
      hits.push_back({static_cast<std::uint32_t>(at + literal.size()), id});
    }
  }
}

bool LiteralSet::find_compiled(std::string_view text, std::vector<Hit>& hits) const {
  thread_local ThreadScratch scratch;
  const hs_database* compiled = database(text.size());
  hs_scratch_t* const memory = compiled == nullptr ? nullptr : scratch.fitting(compiled, serial_);
  if (memory == nullptr ||
      hs_scan(compiled, text.data(), static_cast<unsigned>(text.size()), 0, memory, record_hit, &hits) != HS_SUCCESS) {
    hits.clear();
    return false;
  }
  if (long_literals_) long_literals_->find(text, hits);
  return true;
}

void LiteralSet::find(std::string_view text, std::vector<Hit>& hits) const {
  hits.clear();
  if (text.empty()) return;
  if (engine_ == Engine::kNaive) {
    find_naively(text, hits);
  } else if (!find_compiled(text, hits)) {
    prefixes_->find(text, hits);
  }
  if (!std::is_sorted(hits.begin(), hits.end())) std::sort(hits.begin(), hits.end());
}

}  // namespace faultline
