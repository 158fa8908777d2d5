// Removes passwords, keys and access tokens from text.
#pragma once

#include <string>

namespace faultline::collect {

// Keeps every line end, so that lines keep their numbers. One object serves one file, since a key spans lines.
class TokenRemover {
 public:
  // `lines` are whole ones.
  void remove_from(std::string& lines);

 private:
  void remove_key_blocks(std::string& lines);

  bool in_key_block_ = false;
};

}  // namespace faultline::collect
