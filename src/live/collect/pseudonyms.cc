#include "live/collect/pseudonyms.h"

#include <arpa/inet.h>
#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "base/strings.h"

namespace faultline::collect {
namespace {

bool is_hex_digit(char c) { return is_digit(c) || (c >= 'a' && c <= 'f') || (c >= 'A' && c <= 'F'); }

std::uint64_t number_from(std::string_view bytes) {
  std::uint64_t number = 0;
  for (const char byte : bytes.substr(0, 8)) number = number << 8U | static_cast<unsigned char>(byte);
  return number;
}

// "Version=24.1.0.3" and "torch==2.1.0.1".
bool announces_version(std::string_view earlier) {
  if (earlier.ends_with("==")) return true;
  const std::size_t end = earlier.find_last_not_of(" \t:=[\"'") + 1;
  return earlier.substr(0, end).ends_with("ersion");
}

}  // namespace

std::string Pseudonyms::digest_of(std::string_view kind, std::string_view original) const {
  std::string message(original);
  key_.seal(message, kind);
  return message.substr(original.size());
}

std::string Pseudonyms::name(std::string_view kind, std::string_view original) const {
  return fmt::format("{}-{:012}", kind, number_from(digest_of(kind, original)) % 1'000'000'000'000);
}

int Pseudonyms::shuffled(const std::string& prefix, int octet) {
  constexpr std::size_t kMostRemembered = 1 << 16;
  if (shuffle_by_prefix_.size() > kMostRemembered) shuffle_by_prefix_.clear();
  const auto [entry, is_new] = shuffle_by_prefix_.try_emplace(prefix);
  std::array<std::uint8_t, 256>& shuffle = entry->second;
  if (is_new) {
    std::iota(shuffle.begin(), shuffle.end(), 0);
    std::vector<int> free;
    for (int value = 1; value < (prefix.empty() ? 224 : 255); ++value) {
      if (!prefix.empty() || value != 127) free.push_back(value);
    }
    // Sattolo's shuffle leaves no value where it was.
    for (std::size_t i = free.size() - 1; i > 0; --i) {
      std::swap(shuffle[free[i]], shuffle[free[number_from(digest_of("ipv4", fmt::format("{}/{}", prefix, i))) % i]]);
    }
  }
  return shuffle[octet];
}

std::string Pseudonyms::take_ipv4(std::string_view& text) {
  std::string_view rest = text;
  Octets octets{};
  for (std::size_t i = 0; i < octets.size(); ++i) {
    const std::optional<std::int64_t> number = i == 0 || consume(rest, ".") ? consume_number(rest) : std::nullopt;
    if (!number || *number > 255) return {};
    octets[i] = static_cast<int>(*number);
  }
  // A fifth part makes it a version, unless that is a port.
  if (std::string_view more = rest; consume(more, ".") && consume_number(more).value_or(1024) < 1024) return {};
  if (octets[0] == 0 || octets[0] == 127 || octets[0] >= 224) return {};
  std::string prefix;
  std::string address;
  for (const int octet : octets) {
    address += fmt::format("{}{}", prefix.empty() ? "" : ".", shuffled(prefix, octet));
    prefix += fmt::format("{}.", octet);
  }
  text = rest;
  return address;
}

std::string Pseudonyms::take_ipv6(std::string_view& text) const {
  constexpr std::size_t kLongest = 46;
  const std::string_view start = text.substr(0, kLongest);
  std::string_view word(start.begin(),
                        std::ranges::find_if(start, [](char c) { return !is_hex_digit(c) && c != ':'; }));
  if (std::ranges::count(word, ':') < 2 || std::ranges::none_of(word, is_digit)) return {};
  // "c10::Error" is none, and the IPv4 address that ends "::ffff:10.0.0.1" is hidden by itself.
  const std::string_view rest = text.substr(word.size());
  if (!rest.empty() && (is_letter(rest[0]) || (rest.size() > 1 && rest[0] == '.' && is_digit(rest[1])))) return {};
  in6_addr address{};
  const auto parses = [&] {
    return !word.ends_with(':') && ::inet_pton(AF_INET6, std::string(word).c_str(), &address) == 1;
  };
  if (!parses()) {
    word = word.substr(0, word.rfind(':'));  // a port, or a colon that ends the phrase
    if (!parses()) return {};
  }
  if (word.starts_with("::")) return {};
  const std::string bytes = digest_of("ipv6", {reinterpret_cast<const char*>(&address), sizeof(address)});
  const std::uint64_t number = number_from(bytes);
  text.remove_prefix(word.size());
  return fmt::format("fd00::{:x}:{:x}:{:x}:{:x}", number >> 48U, number >> 32U & 0xFFFFU, number >> 16U & 0xFFFFU,
                     number & 0xFFFFU);
}

std::string Pseudonyms::take_mac(std::string_view& text) const {
  for (const std::string_view form : {"xx:xx:xx:xx:xx:xx", "xx-xx-xx-xx-xx-xx", "xxxx-xxxx-xxxx", "xxxx.xxxx.xxxx"}) {
    const auto fits = [](char c, char mark) { return mark == 'x' ? is_hex_digit(c) : c == mark; };
    if (!std::ranges::equal(text.substr(0, form.size()), form, fits)) continue;
    const std::string_view rest = text.substr(form.size());
    const char separator = form[form.find_first_not_of('x')];
    if (!rest.empty() && (is_word(rest[0]) || (rest.size() > 1 && rest[0] == separator && is_hex_digit(rest[1]))))
      continue;
    std::string digits = lower(text.substr(0, form.size()));
    std::erase(digits, separator);
    // "25-03-10-11-10-00" is a time.
    if (form[2] == '-' && std::ranges::all_of(digits, is_digit)) continue;
    digits = fmt::format("02{:010x}", number_from(digest_of("mac", digits)) >> 24U);
    std::string address(form);
    for (std::size_t next = 0; char& c : address) c = c == 'x' ? digits[next++] : c;
    text = rest;
    return address;
  }
  return {};
}

std::string Pseudonyms::hide_addresses(std::string_view text) {
  std::string hidden;
  std::size_t copied = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!is_hex_digit(text[at])) continue;
    const char previous = at > 0 ? text[at - 1] : ' ';
    const char second_previous = at > 1 ? text[at - 2] : ' ';
    if (is_digit(previous)) continue;
    std::string_view rest = text.substr(at);
    std::string address;
    if (is_digit(text[at]) && (previous != '.' || !is_digit(second_previous) || at == copied + 1)) {
      address = take_ipv4(rest);
      if (!address.empty() && announces_version(text.substr(0, at))) continue;
    }
    // After a colour code or "\n" too. Not within a longer run of groups, such as a GUID or a UUID.
    const bool starts_word =
        !is_letter(previous) || second_previous == '\\' || (previous == 'm' && is_digit(second_previous));
    const bool is_in_run = contains(":-", {&previous, 1}) && at > 2 && is_hex_digit(second_previous) &&
                           is_hex_digit(text[at - 3]) &&
                           (at == 3 || !is_letter(text[at - 4]) || is_hex_digit(text[at - 4]));
    if (address.empty() && starts_word && !is_in_run) address = take_mac(rest);
    if (address.empty() && starts_word) address = take_ipv6(rest);
    if (address.empty()) continue;
    hidden.append(text, copied, at - copied).append(address);
    copied = text.size() - rest.size();
    at = copied - 1;
  }
  return hidden.append(text, copied);
}

}  // namespace faultline::collect
