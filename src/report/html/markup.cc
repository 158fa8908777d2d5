#include "report/html/markup.h"

#include <algorithm>
#include <cmath>

#include "base/unicode.h"
#include "report/html/style.h"

namespace faultline::html {
namespace {

std::string_view escaped(std::string_view character) {
  switch (character[0]) {
    case '&':
      return "&amp;";
    case '<':
      return "&lt;";
    case '>':
      return "&gt;";
    case '"':
      return "&quot;";
    case '\'':
      return "&#39;";
    default:
      return character;
  }
}

}  // namespace

Value::Value(double coordinate)
    : number(fmt::format("{:g}", std::isfinite(coordinate) ? std::round(coordinate * 100) / 100 + 0.0 : 0.0)) {}

void Markup::fill(std::string_view markup, std::initializer_list<Value> values) {
  bool in_tag = false;
  for (const Value& value : values) {
    const std::string_view literal = markup.substr(0, markup.find("{}"));
    markup.remove_prefix(std::min(markup.size(), literal.size() + 2));
    out_ += literal;
    if (const std::size_t bracket = literal.find_last_of("<>"); bracket != std::string_view::npos)
      in_tag = literal[bracket] == '<';
    if (value.text == nullptr) {
      out_ += value.number;
      add_escaped(value.plain, value.most_bytes);
    } else if (in_tag) {
      add_escaped(value.text->in(first_), value.most_bytes);
    } else {
      add_text(*value.text, value.most_bytes);
    }
  }
  out_ += markup;
}

// The second language is `hidden`, so that a viewer which drops the style still shows only one.
void Markup::add_text(const Text& text, std::size_t most_bytes) {
  if (text.in(Language::kEnglish) == text.in(Language::kChinese)) {
    add_sentence(text.in(first_), most_bytes);
    return;
  }
  for (const Language language : {Language::kEnglish, Language::kChinese}) {
    out_ += language == Language::kEnglish ? "<span lang='en'" : "<span lang='zh'";
    out_ += language == first_ ? ">" : " hidden>";
    add_sentence(text.in(language), most_bytes);
    out_ += "</span>";
  }
}

// Sets off the first few `commands`. Their backquotes stay, so the text is still what was given.
void Markup::add_sentence(std::string_view text, std::size_t most_bytes) {
  constexpr int kMostCommands = 6;
  std::size_t from = out_.size();
  add_escaped(text, most_bytes);
  for (int i = 0; i < kMostCommands; ++i) {
    const std::size_t open = out_.find('`', from);
    const std::size_t close = open == std::string::npos ? open : out_.find('`', open + 1);
    if (close == std::string::npos) return;
    const std::string command = "<code class='run'>`<b>" + out_.substr(open + 1, close - open - 1) + "</b>`</code>";
    out_.replace(open, close + 1 - open, command);
    from = open + command.size();
  }
}

void Markup::add_escaped(std::string_view text, std::size_t most_bytes) {
  const std::string clean = printable(text);
  const std::size_t end = out_.size() + most_bytes;
  for (std::string_view rest = clean; !rest.empty();) {
    const std::size_t length = utf8_length(rest);
    const std::string_view next = escaped(rest.substr(0, length));
    if (out_.size() + next.size() > end) {
      out_ += fmt::format("…[+{} B]", rest.size());
      return;
    }
    out_ += next;
    rest.remove_prefix(length);
  }
}

void Markup::add_style() { out_.append("<style>").append(kStyle).append("</style>\n"); }

void Markup::note_left_out(std::size_t count) {
  if (count == 0) return;
  add("<p class='more'>{}</p>\n",
      say("and {} more; --format json has them all", "另有 {} 项，完整内容见 --format json", count));
}

}  // namespace faultline::html
