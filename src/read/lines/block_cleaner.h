// Undoes what terminals and container runtimes did to a log, before keywords are looked for in it.
// Lines keep their numbers: joined ones leave empty lines behind, and unpacked ones are parted by '\r'.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace faultline {

class BlockCleaner {
 public:
  // `head` is the start of the file, which shows what was done to it.
  explicit BlockCleaner(std::string_view head);

  // `block` itself if it needs nothing; otherwise valid until the next call.
  [[nodiscard]] std::string_view clean(std::string_view block);

 private:
  bool in_json_ = false;
  bool in_fragments_ = false;
  std::size_t wrap_width_ = 0;
  std::string cleaned_;
};

}  // namespace faultline
