#include "base/hosts.h"

#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "base/strings.h"
#include "base/unicode.h"

namespace faultline {
namespace {

constexpr std::size_t kLongestHostName = 200;
constexpr std::size_t kMostHosts = 200'000;

Error too_many_hosts() { return {.what = fmt::format("the list has more than {} hosts", kMostHosts)}; }

Error not_hosts(std::string_view item) {
  return {.what = fmt::format("'{}' is no host name or range of them", shorten(item, 80)),
          .hint = "write it as in gpu[01-16,20],login1"};
}

// "01-03,9" gives 01, 02, 03 and 9.
Result<std::vector<std::string>> numbers_in_brackets(std::string_view ranges, std::string_view item) {
  std::vector<std::string> numbers;
  for (std::string_view range : split(ranges, ',')) {
    const std::size_t width = before(range, "-").size();
    const std::optional<std::int64_t> first = consume_number(range);
    const std::optional<std::int64_t> last = consume(range, "-") ? consume_number(range) : first;
    if (!first || !last || *last < *first || !range.empty()) return fail(not_hosts(item));
    if (numbers.size() + static_cast<std::size_t>(*last - *first) >= kMostHosts) return fail(too_many_hosts());
    for (std::int64_t number = *first; number <= *last; ++number)
      numbers.push_back(fmt::format("{:0{}}", number, width));
  }
  if (numbers.empty()) return fail(not_hosts(item));
  return numbers;
}

Result<std::vector<std::string>> expand_item(std::string_view item) {
  std::vector<std::string> names(1);
  for (std::string_view rest = item; !rest.empty();) {
    const std::string_view text = before(rest, "[");
    if (names.front().size() + text.size() > kLongestHostName) return fail(not_hosts(item));
    for (std::string& name : names) name += text;
    if (text.size() == rest.size()) break;
    rest.remove_prefix(text.size() + 1);
    if (!contains(rest, "]")) return fail(not_hosts(item));
    const auto numbers = numbers_in_brackets(before(rest, "]"), item);
    if (!numbers) return fail(numbers.error());
    if (names.size() * numbers->size() > kMostHosts) return fail(too_many_hosts());
    std::vector<std::string> longer;
    for (const std::string& name : names) {
      for (const std::string& number : *numbers) longer.push_back(name + number);
    }
    names = std::move(longer);
    rest = after(rest, "]");
  }
  if (!std::ranges::all_of(names, is_host_name)) return fail(not_hosts(item));
  return names;
}

}  // namespace

bool is_host_name(std::string_view name) {
  return !name.empty() && name.size() <= kLongestHostName && is_word(name[0]) &&
         std::ranges::all_of(name, [](char c) { return is_word(c) || c == '.' || c == '-'; });
}

bool is_address(std::string_view host) {
  if (contains(host, ":")) return true;
  return consume_number(host) && (host.empty() || (consume(host, ".") && consume_number(host)));
}

std::string_view short_host(std::string_view host) { return is_address(host) ? host : before(host, "."); }

std::string host_key(std::string_view host) { return lower(short_host(host)); }

Result<std::vector<std::string>> expand_hosts(std::string_view list) {
  std::vector<std::string> hosts;
  std::unordered_set<std::string> seen;
  std::size_t listed = 0;
  while (!list.empty()) {
    std::size_t end = 0;
    for (bool in_brackets = false; end < list.size(); ++end) {
      if (list[end] == '[' || list[end] == ']') in_brackets = list[end] == '[';
      if (!in_brackets && contains(", \t\r\n", list.substr(end, 1))) break;
    }
    if (end > 0) {
      auto names = expand_item(list.substr(0, end));
      if (!names) return fail(names.error());
      listed += names->size();
      if (listed > kMostHosts) return fail(too_many_hosts());
      for (std::string& name : *names) {
        if (seen.insert(name).second) hosts.push_back(std::move(name));
      }
    }
    list.remove_prefix(std::min(end + 1, list.size()));
  }
  if (hosts.empty()) return fail({.what = "the list names no host"});
  return hosts;
}

}  // namespace faultline
