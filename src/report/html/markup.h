// Writes HTML in which only the program's own literals are markup. Every value is escaped and of bounded length.
#pragma once

#include <concepts>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>

#include "base/text.h"

namespace faultline::html {

// Bytes on the page, after escaping.
inline constexpr std::size_t kNameBytes = 240;
inline constexpr std::size_t kLabelBytes = 500;
inline constexpr std::size_t kSentenceBytes = 4000;

// What stands for a "{}". It points to its argument, and lives for one call.
struct Value {
  Value(const Text& words, std::size_t bytes = kSentenceBytes) : text(&words), most_bytes(bytes) {}
  Value(std::string_view name, std::size_t bytes = kNameBytes) : plain(name), most_bytes(bytes) {}
  Value(const std::string& name, std::size_t bytes = kNameBytes) : plain(name), most_bytes(bytes) {}
  Value(const char* name) : plain(name) {}
  Value(std::integral auto count) : number(std::to_string(count)) {}
  Value(double coordinate);

  const Text* text = nullptr;
  std::string_view plain;
  std::string number;
  std::size_t most_bytes = kNameBytes;
};

// Only a literal converts to this.
struct Literal {
  consteval Literal(const char* markup) : text(markup) {}
  std::string_view text;
};

// A list ends after so many items, or after the item that passes so many bytes.
struct Bound {
  std::size_t items = 0;
  std::size_t bytes = 0;
};

class Markup {
 public:
  explicit Markup(Language first) : first_(first) {}

  // A Text is written in both languages, but within a tag only in the first. Quote attributes with '.
  template <typename... Values>
  void add(Literal markup, const Values&... values) {
    fill(markup.text, {Value(values)...});
  }
  void append(const Markup& part) { out_ += part.out_; }
  void add_style();

  // Calls `write(i)` for i from 0, as far as the bound allows, and gives the number left out.
  std::size_t add_some(std::size_t count, Bound bound, const auto& write) {
    const std::size_t start = out_.size();
    std::size_t i = 0;
    for (; i < count && i < bound.items && out_.size() - start < bound.bytes; ++i) write(i);
    return count - i;
  }
  // Says so, unless `count` is 0.
  void note_left_out(std::size_t count);

  [[nodiscard]] Language first() const { return first_; }
  [[nodiscard]] std::size_t size() const { return out_.size(); }
  [[nodiscard]] bool empty() const { return out_.empty(); }
  [[nodiscard]] std::string take() && { return std::move(out_); }

 private:
  void fill(std::string_view markup, std::initializer_list<Value> values);
  void add_text(const Text& text, std::size_t most_bytes);
  void add_sentence(std::string_view text, std::size_t most_bytes);
  void add_escaped(std::string_view text, std::size_t most_bytes);

  Language first_;
  std::string out_;
};

}  // namespace faultline::html
