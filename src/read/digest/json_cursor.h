// Reads JSON straight into the caller's variables. Building a tree first would take most of the time that loading
// a large job's digests may use.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace faultline {

// A call that finds something else than it asks for marks the cursor as failed; all later calls then find nothing.
class JsonCursor {
 public:
  // `text` must outlive this object.
  explicit JsonCursor(std::string_view text = {}) : rest_(text) {}

  [[nodiscard]] bool failed() const { return failed_; }
  void fail();
  [[nodiscard]] bool at_end() {
    skip_blanks();
    return rest_.empty();
  }

  // Takes the character or word if it comes next.
  [[nodiscard]] bool accept(char mark) {
    if (at_end() || rest_[0] != mark) return false;
    rest_.remove_prefix(1);
    return true;
  }
  [[nodiscard]] bool accept(std::string_view word);
  void expect(char mark) {
    if (!accept(mark)) fail();
  }

  // Valid until the next string is read.
  [[nodiscard]] std::string_view string();
  [[nodiscard]] std::int64_t integer();
  [[nodiscard]] double real();
  [[nodiscard]] bool boolean();
  void skip_value(int depth = 0);

  // `read_value(key)` must read or skip one value.
  template <typename Read>
  void each_member(Read&& read_value) {
    each('{', '}', [&] {
      const std::string_view key = string();
      expect(':');
      read_value(key);
    });
  }

  template <typename Read>
  void each_item(Read&& read_value) {
    each('[', ']', read_value);
  }

 private:
  template <typename Read>
  void each(char open, char close, Read&& read_one) {
    expect(open);
    if (failed_ || accept(close)) return;
    do {
      read_one();
    } while (accept(','));
    expect(close);
  }

  void skip_blanks() {
    while (!rest_.empty() && (rest_[0] == ' ' || rest_[0] == '\t' || rest_[0] == '\r' || rest_[0] == '\n')) {
      rest_.remove_prefix(1);
    }
  }
  template <typename T>
  T number();

  std::string_view rest_;
  std::string unescaped_;
  bool failed_ = false;
};

}  // namespace faultline
