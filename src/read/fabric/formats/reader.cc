#include "read/fabric/formats/reader.h"

#include <algorithm>
#include <charconv>

#include "base/hosts.h"
#include "base/strings.h"
#include "base/unicode.h"

namespace faultline::fabric {
namespace {

// The closing comment is known to be written from 2.10 on.
bool closes_its_files(std::string_view version) {
  const std::int64_t major = consume_number(version).value_or(0);
  consume(version, ".");
  return std::pair(major, consume_number(version).value_or(0)) >= std::pair<std::int64_t, std::int64_t>(2, 10);
}

}  // namespace

bool Reader::next() {
  if (rest_.empty()) {
    const Result<std::string_view> block = blocks_.next();
    failed_ = !block;
    if (failed_ || block->empty()) return false;
    rest_ = *block;
  }
  const std::size_t end = rest_.find('\n');
  unfinished_ = end == std::string_view::npos;
  line_ = rest_.substr(0, end);
  rest_.remove_prefix(unfinished_ ? rest_.size() : end + 1);
  ++number_;
  if (line_.find('\x1b') != std::string_view::npos) line_ = without_colours_ = strip_escapes(line_);
  line_ = trim(line_);
  if (line_.starts_with("# ")) note_comment();
  return true;
}

void Reader::note_comment() {
  std::string_view value = trim(after(line_, ":"));
  if (line_.starts_with("# Running version")) {
    awaits_closing_ = dump.format != Format::kDbCsv && closes_its_files(after(value, "IBDIAGNET "));
  } else if (line_.starts_with("# File closed at")) {
    awaits_closing_ = false;
  } else if (line_.starts_with("# Running timestamp")) {
    dump.taken = consume_time(value);
    dump.from_ibdiagnet = true;
  } else if (line_.starts_with("# Topology file") && !dump.taken && consume(value, "generated on ")) {
    dump.taken = consume_time(value);
  }
}

void Reader::connect(PortId a, PortId b) {
  if (topology.port(a).peer != b && !topology.connect(a, b, origin())) reject();
}

void Reader::reject() {
  if (unfinished_) {
    mark_cut_off();
  } else {
    note_damage(dump, number_);
  }
}

void note_damage(Dump& dump, std::int64_t line) {
  if (dump.damaged_lines++ == 0) dump.first_damaged_line = line;
}

std::optional<std::uint64_t> parse_unsigned(std::string_view text) {
  const int base = consume(text, "0x") ? 16 : 10;
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value, base);
  return error == std::errc{} && end == text.data() + text.size() ? std::optional(value) : std::nullopt;
}

std::optional<int> parse_port_number(std::string_view text) {
  const std::optional<std::uint64_t> number = parse_unsigned(text);
  return number && *number <= kMaxPortNumber ? std::optional(static_cast<int>(*number)) : std::nullopt;
}

int parse_lid(std::string_view text) {
  constexpr std::uint64_t kFirstMulticastLid = 0xc000;
  const std::uint64_t lid = parse_unsigned(text).value_or(0);
  return lid < kFirstMulticastLid ? static_cast<int>(lid) : 0;
}

std::string_view quoted_in(std::string_view text) {
  const std::size_t first = text.find('"');
  const std::size_t last = text.rfind('"');
  return first == last ? std::string_view{} : text.substr(first + 1, last - first - 1);
}

std::string_view word_after(std::string_view text, std::string_view marker) {
  text = trim(after(text, marker));
  return {text.begin(), std::ranges::find_if(text, [](char c) { return c == ' ' || c == '\t'; })};
}

NodeKind kind_suggested_by(std::string_view description) {
  const bool is_switch = description.starts_with("MF0;") || description.starts_with("Quantum") ||
                         description.starts_with("Switch") || description.starts_with("Infiniscale");
  return is_switch ? NodeKind::kSwitch : NodeKind::kAdapter;
}

std::string_view host_announced_by(std::string_view line) {
  if (consume(line, "# host:")) return trim(line);
  const std::size_t at = line.find('@');
  if (at == std::string_view::npos || line.find_first_of("#$", at) == std::string_view::npos) return {};
  std::string_view user = line.substr(0, at);
  if (user.starts_with('(')) user = trim(after(user, ")"));
  consume(user, "[");
  line.remove_prefix(at + 1);
  const std::string_view host = line.substr(0, line.find_first_of(" :#$]"));
  return is_host_name(user) && is_host_name(host) && host != "localhost" ? host : std::string_view{};
}

std::string_view consume_host_prefix(std::string_view& line) {
  const std::string_view name = before(line, ": ");
  if (name.size() == line.size() || !is_host_name(name)) return {};
  line = trim(line.substr(name.size() + 1));
  return name;
}

}  // namespace faultline::fabric
