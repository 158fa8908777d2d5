#include "knowledge/secrets/mask.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <deque>
#include <mutex>
#include <utility>
#include <vector>

#include "base/strings.h"
#include "knowledge/secrets/forms.h"

namespace faultline {
namespace {

bool is_capital(char c) { return c >= 'A' && c <= 'Z'; }
bool is_small(char c) { return c >= 'a' && c <= 'z'; }
bool is_letter_or_digit(char c) { return is_letter(c) || is_digit(c); }

// Tells in one pass which forms a text can hold, so that most text meets no pattern, and most runs compile none.
class AnchorSieve {
 public:
  AnchorSieve() {
    for (std::size_t byte = 0; byte < folded_.size(); ++byte) {
      const char c = static_cast<char>(byte);
      const bool stays = byte > 127 || is_letter(c) || c == '/';
      in_run_[byte] = is_letter_or_digit(c) || c == '/' || c == '+';
      folded_[byte] = is_capital(c) ? byte + ('a' - 'A') : stays ? byte : ' ';
    }
    for (std::uint64_t form = 1; const SecretForm& one : secret_forms()) {
      for (const std::string_view text : split(one.anchors, '|')) add(text, form);
      form <<= 1U;
    }
  }

  // A bit for each form.
  [[nodiscard]] std::uint64_t forms_in(std::string_view text) const {
    std::uint64_t forms = 0;
    std::uint64_t latest = ' ';
    for (const char c : text) {
      latest = latest << 8U | folded_[static_cast<unsigned char>(c)];
      for (std::size_t i = first_[slot_of(latest)]; i != 0; i = anchors_[i].next) {
        if ((latest & anchors_[i].mask) == anchors_[i].bytes) forms |= anchors_[i].form;
      }
    }
    return has_long_run(text) ? forms | long_run_forms_ : forms;
  }

 private:
  struct Anchor {
    std::uint64_t bytes = 0;
    std::uint64_t mask = 0;
    std::uint64_t form = 0;
    std::uint16_t next = 0;  // in the same slot
  };

  // By the last three bytes.
  static std::size_t slot_of(std::uint64_t bytes) { return static_cast<std::uint32_t>(bytes) * 0x3779B100U >> 19U; }

  void add(std::string_view text, std::uint64_t form) {
    if (text == kLongRunAnchor) return void(long_run_forms_ |= form);
    Anchor anchor{.form = form};
    for (const char c : text) {
      anchor.bytes = anchor.bytes << 8U | static_cast<unsigned char>(c);
      anchor.mask = anchor.mask << 8U | 0xFFU;
    }
    anchor.next = std::exchange(first_[slot_of(anchor.bytes)], static_cast<std::uint16_t>(anchors_.size()));
    anchors_.push_back(anchor);
  }

  // Looks back from where a run would end, and so passes over most bytes.
  [[nodiscard]] bool has_long_run(std::string_view text) const {
    for (std::size_t start = 0; start + kLongRun <= text.size();) {
      std::size_t end = start + kLongRun;
      while (end > start && in_run_[static_cast<unsigned char>(text[end - 1])]) --end;
      if (end == start) return true;
      start = end;
    }
    return false;
  }

  std::array<std::uint8_t, 256> folded_{};
  std::array<bool, 256> in_run_{};
  std::array<std::uint16_t, 1U << 13U> first_{};
  std::vector<Anchor> anchors_ = {Anchor{}};
  std::uint64_t long_run_forms_ = 0;
};

const RE2& pattern_of(std::size_t form) {
  struct Compiled {
    std::once_flag once;
    std::optional<RE2> pattern;
  };
  static std::deque<Compiled> all(secret_forms().size());
  std::call_once(all[form].once, [&] { all[form].pattern.emplace(secret_forms()[form].pattern, RE2::Latin1); });
  return *all[form].pattern;
}

// What stands where a secret could: a placeholder, source code, another option, or the rest of an error message.
bool stands_for_none(std::string_view value) {
  static const RE2 kNone(
      R"((?is).?|[*x.#=:-]+|<.*>|\$[{(].*|\$(?-i:[A-Z_]+)|%\(?\w*\)?s|--[a-z].*|your[ _].*|)"
      R"(\{(?:["'\\{\[\s].*|(?:[a-z_.]*|\d)[\[(:!}].*)|:[a-z_]+(?:[(<:].*)?|)"
      R"((?:self|args|os|cfg|config|kwargs)[.\[].*|(?:错误|錯誤|无效|無效|不|未|请|請|已|空).*|)"
      R"((?:none|null|nil|true|false|no|not|yes|to|in|or|and|is|the|a|first|please|empty|unset|missing|required|invalid|)"
      R"(incorrect|expired|failed|error|timeout|permission|connection|unable|cannot|str|identifier)(?:[.:`]*| .*))",
      RE2::Latin1);
  return RE2::FullMatch(re2::StringPiece(value.data(), value.size()), kNone);
}

// Identifiers are words, with a number here and there.
bool looks_random(std::string_view value) {
  static const RE2 kRandom(
      R"([A-Za-z]\d+[A-Za-z]+\d|[1-9][A-Za-z]+\d+[A-Za-z]|\w{8}=$|==$|\d[0-9a-f]{8,}[a-f]|[a-z]{20}|[A-Z]{20})",
      RE2::Latin1);
  return value.size() >= 12 && RE2::PartialMatch(re2::StringPiece(value.data(), value.size()), kRandom);
}

bool has_look(std::string_view value, SecretLook look) {
  static const RE2 kNumber(R"([-+]?\d{1,7}|\d+\.\d+\S{0,6}|0x[0-9a-fA-F]{1,16})");
  static const RE2 kOpaque(R"([^/.~<\[|\s]\S{5,}|/\S*[+=]\S*)", RE2::Latin1);
  const re2::StringPiece text(value.data(), value.size());
  if (look == SecretLook::kBase64) {
    return std::ranges::any_of(value, is_capital) && std::ranges::any_of(value, is_small) &&
           std::ranges::any_of(value, is_digit);
  }
  return (look < SecretLook::kRandom || looks_random(value)) &&
         (look < SecretLook::kText || !RE2::FullMatch(text, kNumber)) &&
         (look < SecretLook::kOpaque || RE2::FullMatch(text, kOpaque)) && !stands_for_none(value);
}

void add_secrets(std::string_view text, std::size_t form, std::vector<std::string_view>& secrets) {
  const RE2& pattern = pattern_of(form);
  std::vector<re2::StringPiece> groups(pattern.NumberOfCapturingGroups() + 1);
  const re2::StringPiece all(text.data(), text.size());
  for (std::size_t at = 0;
       pattern.Match(all, at, text.size(), RE2::UNANCHORED, groups.data(), static_cast<int>(groups.size()));) {
    at = static_cast<std::size_t>(groups[0].data() - text.data()) + groups[0].size();
    for (const re2::StringPiece group : std::span(groups).subspan(1)) {
      if (group.empty()) continue;
      std::string_view value(group.data(), group.size());
      // Punctuation after a value belongs to the list that it is in, unless it is within quotes.
      const bool is_quoted = group.data() != text.data() && (group.data()[-1] == '"' || group.data()[-1] == '\'');
      if (!is_quoted && !value.starts_with('{')) value = value.substr(0, value.find_last_not_of(",;)]}") + 1);
      if (has_look(value, secret_forms()[form].look)) secrets.push_back(value);
    }
  }
}

// Views into `text`, which may overlap.
std::vector<std::string_view> secrets_in(std::string_view text) {
  static const AnchorSieve kSieve;
  std::vector<std::string_view> secrets;
  std::size_t form = 0;
  for (std::uint64_t forms = kSieve.forms_in(text); forms != 0; forms >>= 1U, ++form) {
    if ((forms & 1U) != 0) add_secrets(text, form, secrets);
  }
  return secrets;
}

std::string with_masks(std::string_view text, std::vector<std::string_view> secrets) {
  std::ranges::sort(secrets, {}, [](std::string_view secret) { return secret.data(); });
  std::string result;
  std::size_t done = 0;
  for (const std::string_view secret : secrets) {
    const auto start = static_cast<std::size_t>(secret.data() - text.data());
    if (start >= done) result.append(text.substr(done, start - done)).append(kMasked);
    for (done = std::max(done, start); done < start + secret.size(); ++done) {
      if (text[done] == '\n') result += '\n';
    }
  }
  return result.append(text.substr(done));
}

}  // namespace

std::optional<std::string> masked(std::string_view text) {
  std::vector<std::string_view> secrets = secrets_in(text);
  return secrets.empty() ? std::nullopt : std::optional(with_masks(text, std::move(secrets)));
}

std::string without_secrets(std::string text) { return masked(text).value_or(std::move(text)); }

void mask_part_of(std::string_view line, std::string& part) {
  constexpr std::size_t kShortestPiece = 4;
  const std::vector<std::string_view> secrets = secrets_in(line);
  if (secrets.empty()) return;
  part = without_secrets(std::move(part));
  std::vector<std::string_view> pieces;
  for (std::string_view rest = part; !rest.empty();) {
    const std::string_view word(rest.begin(), std::ranges::find_if_not(rest, is_letter_or_digit));
    const auto holds_word = [&](std::string_view secret) { return contains(secret, word); };
    if (word.size() >= kShortestPiece && std::ranges::any_of(secrets, holds_word)) pieces.push_back(word);
    rest.remove_prefix(std::max<std::size_t>(word.size(), 1));
  }
  part = with_masks(part, std::move(pieces));
}

}  // namespace faultline
