#include "knowledge/files/rule_pack.h"

#include <concepts>
#include <type_traits>

namespace faultline {
namespace {

template <typename T, typename Plain>
concept Is = std::same_as<std::remove_const_t<T>, Plain>;

// Each structure's fields are listed once, for both directions.
void fields(Is<Text> auto& text, auto& visit) { visit.all(text.en, text.zh); }
void fields(Is<Meaning> auto& m, auto& visit) {
  visit.all(m.role, m.category, m.severity, m.scope, m.action, m.phase, m.codes, m.title, m.explanation, m.advice,
            m.causes, m.confirmed, m.vague, m.imported);
}
void fields(Is<Rule> auto& r, auto& visit) {
  visit.all(r.id, r.sources, r.keywords, r.levels, r.meaning, r.table, r.pattern, r.unless, r.within, r.fallback,
            r.clears, r.aliases, r.matches, r.rejects, r.origin, r.where, r.built_in);
}

struct Writer {
  std::string bytes;

  void all(const auto&... values) { (one(values), ...); }
  void number(std::size_t value) {
    for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
    bytes += static_cast<char>(value);
  }
  void one(const std::string& text) {
    number(text.size());
    bytes += text;
  }
  void one(const std::optional<Phase>& phase) { number(phase ? static_cast<std::size_t>(*phase) + 1 : 0); }
  void one(const std::map<std::string, Meaning>& table) {
    number(table.size());
    for (const auto& [code, row] : table) all(code, row);
  }
  template <typename T>
  void one(const std::vector<T>& items) {
    number(items.size());
    for (const T& item : items) one(item);
  }
  template <typename T>
  void one(const T& value) {
    if constexpr (std::is_scalar_v<T>) {
      number(static_cast<std::size_t>(value));
    } else {
      fields(value, *this);
    }
  }
};

struct Reader {
  const char* next;

  void all(auto&... values) { (one(values), ...); }
  std::size_t number() {
    std::size_t value = 0;
    for (int shift = 0;; shift += 7) {
      const auto byte = static_cast<unsigned char>(*next++);
      value |= static_cast<std::size_t>(byte & 0x7F) << shift;
      if (byte < 0x80) return value;
    }
  }
  void one(std::string& text) {
    const std::size_t size = number();
    text.assign(next, size);
    next += size;
  }
  void one(std::optional<Phase>& phase) {
    if (const std::size_t value = number(); value > 0) phase = static_cast<Phase>(value - 1);
  }
  void one(std::map<std::string, Meaning>& table) {
    for (std::size_t left = number(); left > 0; --left) {
      std::string code;
      one(code);
      one(table.try_emplace(table.end(), std::move(code))->second);
    }
  }
  template <typename T>
  void one(std::vector<T>& items) {
    items.resize(number());
    for (T& item : items) one(item);
  }
  template <typename T>
  void one(T& value) {
    if constexpr (std::is_scalar_v<T>) {
      value = static_cast<T>(number());
    } else {
      fields(value, *this);
    }
  }
};

}  // namespace

std::string pack(const std::vector<Rule>& rules) {
  Writer writer;
  writer.one(rules);
  return std::move(writer.bytes);
}

std::vector<Rule> unpack(std::string_view bytes) {
  std::vector<Rule> rules;
  Reader{bytes.begin()}.one(rules);
  return rules;
}

}  // namespace faultline
