// Finds every occurrence of many literals at once. Vectorscan stays behind this interface, and in its literal mode:
// its regex mode is known to lose matches.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

struct hs_database;

namespace faultline {

struct Hit {
  std::uint32_t end = 0;      // one past its last byte
  std::uint32_t literal = 0;  // index into the set

  auto operator<=>(const Hit&) const = default;
};

class PrefixTable;
class SampledSearch;

class LiteralSet {
 public:
  // Compiling takes tens of milliseconds, so kAuto uses the prefix table until it has seen enough text to repay that,
  // and for ever on a CPU that Vectorscan cannot use. Tests compare the others with kNaive.
  enum class Engine { kAuto, kNaive, kPrefixTable, kVectorscan };

  // No literal may be empty.
  explicit LiteralSet(std::vector<std::string> literals, Engine engine = Engine::kAuto);
  LiteralSet(const LiteralSet&) = delete;
  LiteralSet& operator=(const LiteralSet&) = delete;
  ~LiteralSet();

  // Replaces `hits` by those in `text`, in ascending order. Safe from many threads.
  void find(std::string_view text, std::vector<Hit>& hits) const;

 private:
  [[nodiscard]] const hs_database* database(std::size_t bytes) const;
  void compile() const;
  void find_naively(std::string_view text, std::vector<Hit>& hits) const;
  [[nodiscard]] bool find_compiled(std::string_view text, std::vector<Hit>& hits) const;

  std::vector<std::string> literals_;
  Engine engine_;
  std::uint64_t serial_;
  std::unique_ptr<PrefixTable> prefixes_;
  mutable std::atomic<std::size_t> bytes_seen_ = 0;
  mutable std::atomic<bool> is_compiling_ = false;
  mutable std::atomic<bool> is_compiled_ = false;
  mutable std::once_flag compiled_;
  mutable hs_database* database_ = nullptr;
  mutable std::unique_ptr<SampledSearch> long_literals_;
};

}  // namespace faultline
