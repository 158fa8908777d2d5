// Joins the digests of many files into one, in the files' order, while later files are still being read. A large job's
// facts then exist only once, and each file's are moved while they are in the cache.
#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <vector>

#include "model/digest.h"

namespace faultline {

class GatheredFacts {
 public:
  explicit GatheredFacts(std::size_t files) : files_(files) {}

  // Once for each file, from any thread, in any order.
  void add(std::size_t file, Digest facts);

  [[nodiscard]] Digest take() && { return std::move(all_); }

 private:
  void append_next(Digest facts);

  std::size_t files_;
  std::mutex mutex_;
  std::size_t next_ = 0;
  std::map<std::size_t, Digest> early_;
  Digest all_;
};

// Makes room in `digest` for the facts of all of `parts`.
void make_room(Digest& digest, const std::vector<Digest*>& parts);

}  // namespace faultline
