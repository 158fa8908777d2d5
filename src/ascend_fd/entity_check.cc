#include "ascend_fd/entity_check.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/strings.h"
#include "read/ascend_fd/catalogue_codes.h"

namespace faultline::ascend_fd {
namespace {

using Mistakes = std::vector<std::string>;

constexpr std::size_t kLongestName = 50;
constexpr std::size_t kLongestLine = 200;
constexpr std::size_t kLongestText = 2000;
constexpr std::size_t kMostLines = 200;
constexpr std::size_t kMostKinds = 10;

bool is_prose(const Json& value) {
  const auto is_line = [](const Json& line) {
    return line.kind() == Json::Kind::kString && (line.string().empty() || is_text_up_to(line, kLongestText));
  };
  const Json::Array& lines = value.items();
  return is_text_up_to(value, kLongestText) ||
         (!lines.empty() && lines.size() <= kMostLines && std::ranges::all_of(lines, is_line));
}

void check_attributes(const Json& attributes, Mistakes& mistakes) {
  for (const char* key : {"class", "component", "module"}) {
    const auto is_ascii = [](char c) { return c >= ' ' && c <= '~'; };
    if (!is_text_up_to(attributes[key], kLongestName) || !std::ranges::all_of(attributes[key].string(), is_ascii))
      mistakes.push_back(fmt::format("attribute.{} needs 1 to {} ASCII characters", key, kLongestName));
  }
  for (const std::string key : {"cause", "description", "suggestion"}) {
    if (attributes[key + "_zh"].is_null() && attributes[key + "_en"].is_null())
      mistakes.push_back(fmt::format("attribute.{0}_zh or attribute.{0}_en is missing", key));
  }
  for (const auto& [key, value] : attributes.members()) {
    std::string_view stem = key;
    const bool has_language = stem.ends_with("_zh") || stem.ends_with("_en");
    if (has_language) stem.remove_suffix(3);
    if (has_language && stem == "cause") {
      if (!is_text_up_to(value, kLongestLine))
        mistakes.push_back(fmt::format("attribute.{} needs 1 to {} characters", key, kLongestLine));
    } else if (has_language ? stem == "description" || stem == "suggestion"
                            : key == "error_case" || key == "fixed_case") {
      const bool is_blank = !has_language && value.string().empty() && value.items().empty();
      if (!is_blank && !is_prose(value))
        mistakes.push_back(fmt::format("attribute.{} needs 1 to {} characters, or a list of lines", key, kLongestText));
    } else if (key != "class" && key != "component" && key != "module") {
      mistakes.push_back(fmt::format("attribute.{} is no key of an entity", key));
    }
  }
}

void check_recognition(const Json& entity, Mistakes& mistakes) {
  const std::vector<std::string_view> kinds = split(entity["source_file"].string(), '|');
  if (kinds.size() > kMostKinds || std::ranges::any_of(kinds, [](std::string_view kind) { return trim(kind).empty(); }))
    mistakes.push_back(fmt::format("source_file needs 1 to {} kinds of log, joined by |", kMostKinds));
  const auto is_list = [](const Json& list) { return is_word_list(list, kMostLines); };
  const Json& keywords = entity["regex"]["in"];
  if (!is_list(keywords) && (keywords.items().empty() || !std::ranges::all_of(keywords.items(), is_list))) {
    mistakes.push_back(
        fmt::format("regex.in needs a list of keywords of 1 to {} characters, or a list of such lists", kLongestLine));
  }
  for (const auto& [key, value] : entity["regex"].members()) {
    if (key != "in") mistakes.push_back(fmt::format("regex.{} is no key of a user's entity", key));
  }
}

}  // namespace

bool is_text_up_to(const Json& value, std::size_t most) {
  const auto starts_a_character = [](char c) { return (static_cast<unsigned char>(c) & 0xC0U) != 0x80U; };
  const auto length = static_cast<std::size_t>(std::ranges::count_if(value.string(), starts_a_character));
  return length > 0 && length <= most;
}

bool is_word_list(const Json& value, std::size_t most) {
  return !value.items().empty() && value.items().size() <= most &&
         std::ranges::all_of(value.items(), [](const Json& word) {
           return is_text_up_to(word, kLongestLine) && !trim(word.string()).empty() &&
                  word.string().find_first_of(std::string_view("\r\n\0", 3)) == std::string_view::npos;
         });
}

std::vector<std::string> mistakes_in(std::string_view code, const Json& entity) {
  if (code.empty() || code.size() > kLongestName ||
      !std::ranges::all_of(code, [](char c) { return is_word(c) || c == '-'; })) {
    return {fmt::format("a code is 1 to {} letters, digits, - and _", kLongestName)};
  }
  if (std::ranges::count(catalogue_codes(), code, &CatalogueCode::code) > 0) return {"that is a built-in code"};
  Mistakes mistakes;
  check_attributes(entity["attribute"], mistakes);
  check_recognition(entity, mistakes);
  const Json& links = entity["rule"];
  const auto is_link = [&](const Json& link) {
    return !link["dst_code"].string().empty() && link["dst_code"].string() != code;
  };
  if (!links.is_null() && (links.kind() != Json::Kind::kArray || !std::ranges::all_of(links.items(), is_link)))
    mistakes.emplace_back("rule needs a list of objects whose dst_code is another code");
  for (const auto& [key, value] : entity.members()) {
    if (key != "attribute" && key != "regex" && key != "source_file" && key != "rule")
      mistakes.push_back(key + " is no key of an entity");
  }
  return mistakes;
}

}  // namespace faultline::ascend_fd
