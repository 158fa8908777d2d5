#include "live/collect/redactor.h"

#include <re2/re2.h>

#include <algorithm>
#include <deque>

#include "base/hosts.h"
#include "base/kernel_files.h"
#include "base/strings.h"
#include "base/unicode.h"
#include "knowledge/secrets/mask.h"
#include "live/net/launch.h"
#include "read/bytes/folder_names.h"

namespace faultline::collect {
namespace {

constexpr std::size_t kLongestName = 253;

// Beside the words of the rules: what readers and layouts go by, and names that tell nothing of anybody.
constexpr std::string_view kPlainWords =
    "localhost localdomain root nobody user users admin host node master worker server main default local none null "
    "true false unknown rank device gpu npu cuda cpu eth ib bond mlx python torch train test data log logs run debug "
    "plog home work tmp var step iter epoch loss time group world job task attempt stdout stderr slurm ascend kernel "
    "info error warning values kind name schema state port process observer ranks size signal entries frames version "
    "conda dmesg messages syslog journal counters adapters lldp environment check after cann output shared ai ml dl";

enum class Sureness { kSure, kIfOdd };  // an odd name has a digit or a hyphen

// A phrase in which the last "NAME" stands for a name.
struct NamePhrase {
  NamePhrase(bool names_user, Sureness sure, std::string text)
      : is_user(names_user), sureness(sure), pattern(filled(std::move(text)), RE2::Latin1) {}

  static std::string filled(std::string text) {
    return text.replace(text.rfind("NAME"), 4, R"(([A-Za-z](?:[\w.-]*\w)?|\b[0-9a-f]{12}\b))");  // or a container's id
  }

  bool is_user;
  Sureness sureness;
  RE2 pattern;
};

const std::deque<NamePhrase>& name_phrases() {
  static const std::deque<NamePhrase> kPhrases = [] {
    std::deque<NamePhrase> all;
    const auto add = [&](bool is_user, Sureness sureness, const std::string& text) {
      all.emplace_back(is_user, sureness, text);
    };
    const std::string syslog = R"((?m)^(?:[A-Z][a-z]{2} +\d+ [\d:]{8}|\d{4}-\d\d-\d\dT[\d:.+-]+) )";
    const std::string prompt = R"(:[~/]| [~/\w.-]+\][$#])";  // what follows a shell's user@host

    add(false, Sureness::kSure, syslog + R"(NAME (?:kernel|[\w./-]+\[\d+\]): )");
    add(false, Sureness::kSure, R"(NAME:\d+:\d+ \[\d+\] )");  // NCCL
    add(false, Sureness::kSure, R"((?:host {2,}: |# host: |\bHOSTNAME=|MASTER_ADDR=|\[pod/|tcp://|Local host: +)NAME)");
    add(false, Sureness::kSure, R"((?:chassis\.name=|SysName: +|System Name TLV\s+)NAME)");  // LLDP
    add(false, Sureness::kSure, R"x("(?:host|hostname|node|observer)": ?"NAME)x");
    add(false, Sureness::kSure, R"((?: ON |srun: error: )NAME(?: CANCELLED| FAILED|: task))");
    add(false, Sureness::kSure, R"(\w@NAME(?:)" + prompt + ")");

    add(false, Sureness::kIfOdd, syslog + R"(NAME [\w./-]+: )");
    add(false, Sureness::kIfOdd,
        R"((?i)(?:(?:host|node)(?:_?name|_?list)?|(?:server|pod)_?name|master_addr|endpoint))"
        R"(\\?["']? *[:=\[] *\\?["']?NAME)");
    add(false, Sureness::kIfOdd, R"((?:\b(?:on|from|to) (?:node|host) |[Tt]he node '|Pid +\d+ on +)NAME)");
    add(false, Sureness::kIfOdd, R"((?:[Cc]onnect(?:ing|ion)? to \(?|addresses of \(|://|\w@)NAME)");
    add(false, Sureness::kIfOdd, R"(NAME<\d+>)");                           // NCCL's peers
    add(false, Sureness::kIfOdd, R"(\[NAME:\d+\] )");                       // Open MPI
    add(false, Sureness::kIfOdd, R"((?m)^NAME: (?:\[|Traceback|\d{4}-))");  // pdsh

    add(true, Sureness::kSure, R"((?:/(?:home|[Uu]sers)\d*/|(?:for|of) user |Accepted \w+ for |logged in as: )NAME)");
    add(true, Sureness::kSure, R"(\b(?:USER|LOGNAME|SUDO_USER|SLURM_JOB_USER|UserId|r?user|user_?name)=["']?NAME)");
    add(true, Sureness::kSure, R"x("user(?:_?name)?": ?"NAME)x");
    add(true, Sureness::kSure,
        R"((?m)(?:^|[ \[<(=:"'])NAME@[A-Za-z][\w-]*(?:(?:\.[\w-]+)*\.[a-z]{2,}\b|)" + prompt + ")");
    return all;
  }();
  return kPhrases;
}

// Calls `visit(name)` with a view into `text` for each name that the phrase gives.
void for_each_name(const NamePhrase& phrase, std::string_view text, const auto& visit) {
  std::array<re2::StringPiece, 2> groups;
  const re2::StringPiece all(text.data(), text.size());
  for (std::size_t at = 0; phrase.pattern.Match(all, at, text.size(), RE2::UNANCHORED, groups.data(), 2);) {
    at = static_cast<std::size_t>(groups[1].data() - text.data()) + groups[1].size();
    visit(std::string_view(groups[1].data(), groups[1].size()));
  }
}

bool is_alphanumeric(char c) { return is_letter(c) || is_digit(c); }
// Codes and symbols' versions are in capitals: EJ0001, GLIBC_2.
bool is_odd(std::string_view name) {
  const bool has_small_letter = std::ranges::any_of(name, [](char c) { return c >= 'a' && c <= 'z'; });
  return contains(name, "-") || (has_small_letter && std::ranges::any_of(name, is_digit));
}
std::string_view first_letters(std::string_view name) {
  return {name.begin(), std::ranges::find_if_not(name, is_letter)};
}

bool is_one_of(std::string_view word, std::string_view list) { return std::ranges::count(split_words(list), word) > 0; }

// "[socket.cpp:464]" and "getty@tty1.service" look like hosts.
bool is_file_name(std::string_view name) {
  return contains(name, ".") &&
         is_one_of(name.substr(name.rfind('.') + 1),
                   "c cc cpp cxx h hpp cu cuh py go rs java so sh log txt json yaml service slice scope");
}

bool is_public_site(std::string_view name) {
  return std::ranges::any_of(
      std::array{"pytorch.org", "github.com", "nvidia.com", "hiascend.com", "huggingface.co", "python.org"},
      [&](std::string_view site) { return name == site || name.ends_with("." + std::string(site)); });
}

// Removes ".cluster.local" from what follows a host's name, and leaves ".log".
void drop_domain(std::string_view& text) {
  std::size_t end = 0;
  for (std::string_view rest = text; consume(rest, ".");) {
    const std::string_view label(rest.begin(),
                                 std::ranges::find_if(rest, [](char c) { return !is_alphanumeric(c) && c != '-'; }));
    rest.remove_prefix(label.size());
    if (label.empty()) break;
    if (is_one_of(label, "local localdomain internal lan cluster svc com net org edu gov io ai cn de uk fr jp"))
      end = text.size() - rest.size();
  }
  text.remove_prefix(end);
}

}  // namespace

Redactor::Redactor(const std::string& secret, const Knowledge& knowledge) : secret_(secret), pseudonyms_(secret) {
  const auto add_words = [&](std::string_view text) {
    while (!text.empty()) {
      const std::string_view word(text.begin(), std::ranges::find_if_not(text, is_alphanumeric));
      if (!word.empty()) common_words_.insert(lower(word));
      text.remove_prefix(std::min(word.size() + 1, text.size()));
    }
  };
  add_words(kPlainWords);
  for (const Rule& rule : knowledge.rules()) {
    for (const std::vector<std::string>& keywords : rule.keywords) std::ranges::for_each(keywords, add_words);
  }
}

bool Redactor::is_common(std::string_view word) const { return word.size() < 2 || common_words_.contains(lower(word)); }

// Hosts "gpu07" and "gpu12" are alike, but "GPU3" is a device.
std::string Redactor::shape_of(std::string_view name) const {
  std::string pattern = name_pattern(lower(name));
  if (pattern.size() != first_letters(name).size() + 1 || !is_common(first_letters(name)) || pattern.size() == 2)
    return pattern;
  std::string shape(name);
  std::ranges::replace_if(shape, is_digit, '#');
  return "=" + shape;
}

void Redactor::add(Kind kind, std::string_view name) {
  if (name.empty() || name.size() > kLongestName || is_one_of(name, "localhost localdomain root nobody")) return;
  if (is_common(name)) {
    common_names_.emplace(name);
    return;
  }
  names_.try_emplace(lower(name), kind);
  beginnings_.insert(lower(first_letters(name)));
  if (kind == Kind::kHost && std::ranges::any_of(name, is_digit)) host_shapes_.insert(shape_of(name));
}

void Redactor::add_host(std::string_view name) {
  if (is_address(name)) return;
  add(Kind::kHost, short_host(name));
  if (const std::string_view domain = after(name, "."); contains(domain, ".")) add(Kind::kDomain, domain);
}

void Redactor::add_user(std::string_view name) { add(Kind::kUser, name); }

void Redactor::add_local_names(const std::string& root) {
  constexpr int kFirstPerson = 1000;
  add_host(net::host_name());
  for (const char* variable : {"USER", "LOGNAME", "SUDO_USER"})
    add_user(net::process_environment(variable).value_or(""));
  const auto for_each_line = [&](const char* file, const auto& visit) {
    const std::string text = read_kernel_file(root + file);
    for (const std::string_view line : split(text, '\n')) visit(before(line, "#"));
  };
  for_each_line("/etc/hosts", [&](std::string_view line) {
    const std::vector<std::string_view> words = split_words(line);
    for (std::size_t i = 1; i < words.size(); ++i) {
      if (!words[i].starts_with("ip6-") && !words[i].starts_with("localhost")) add_host(words[i]);
    }
  });
  for_each_line("/etc/resolv.conf", [&](std::string_view line) {
    if (!consume(line, "search") && !consume(line, "domain")) return;
    for (const std::string_view domain : split_words(line)) {
      if (contains(domain, ".") && domain.size() > 3) add(Kind::kDomain, domain);
    }
  });
  for_each_line("/etc/passwd", [&](std::string_view line) {
    const std::vector<std::string_view> cells = split(line, ':');
    if (cells.size() > 2 && to_int(cells[2]) >= kFirstPerson) add_user(cells[0]);
  });
}

void Redactor::learn(std::string_view lines) {
  std::string plain;
  if (contains(lines, "\x1b")) lines = plain = strip_escapes(lines);
  for (const NamePhrase& phrase : name_phrases()) {
    std::string_view latest;
    for_each_name(phrase, lines, [&](std::string_view name) {
      if (name == std::exchange(latest, name) || is_file_name(name) || std::ranges::all_of(name, is_digit) ||
          is_public_site(name))
        return;
      if (phrase.is_user) return add_user(name);
      const bool is_sure = phrase.sureness == Sureness::kSure;
      if (is_sure || is_odd(short_host(name))) {
        add_host(name);
      } else if (contains(name, ".") && !is_digit(name.back())) {
        add(Kind::kDomain, name);
      }
    });
  }
}

const Redactor::Kind* Redactor::kind_of(std::string_view word) const {
  static constexpr Kind kHost = Kind::kHost;
  if (const auto found = names_.find(lower(word)); found != names_.end()) return &found->second;
  return host_shapes_.contains(shape_of(word)) && !is_common(word) ? &kHost : nullptr;
}

std::string Redactor::pseudonym(Kind kind, std::string_view name) const {
  if (kind == Kind::kDomain) return pseudonyms_.name("domain", lower(name)) + ".invalid";
  return pseudonyms_.name(kind == Kind::kHost ? "host" : "user", lower(name));
}

std::string Redactor::host_pseudonym(std::string_view name) {
  std::string address = pseudonyms_.hide_addresses(name);
  return address != name && is_address(name) ? address : pseudonym(Kind::kHost, short_host(name));
}

// The longest known name that starts `text`.
std::string Redactor::take_name(std::string_view& text) const {
  if (!beginnings_.contains(lower(first_letters(text)))) return {};
  const std::string_view start = text.substr(0, kLongestName);
  const std::string_view run(start.begin(),
                             std::ranges::find_if(start, [](char c) { return !is_word(c) && c != '-' && c != '.'; }));
  // Slurm's "gpu[01-04,7]".
  if (const std::string_view ranges = before(after(start.substr(run.size()), "["), "]");
      start.substr(run.size()).starts_with('[') && ranges.find_first_of("-,") != std::string_view::npos &&
      ranges.find_first_not_of("0123456789,-") == std::string_view::npos &&
      kind_of(std::string(run).append(ranges.substr(0, ranges.find_first_of("-,")))) != nullptr) {
    const std::string_view list = text.substr(0, run.size() + ranges.size() + 2);
    text.remove_prefix(list.size());
    return pseudonyms_.name("hosts", list);
  }
  for (std::size_t end = run.size(); end > 0; --end) {
    if (!is_alphanumeric(run[end - 1]) || (end < run.size() && is_alphanumeric(run[end]))) continue;
    const Kind* kind = kind_of(run.substr(0, end));
    if (kind == nullptr) continue;
    text.remove_prefix(end);
    const std::string_view host = short_host(run.substr(0, end));
    if (const Kind* first = kind_of(host); *kind == Kind::kDomain && first != nullptr && *first == Kind::kHost) {
      return pseudonym(Kind::kHost, host);
    }
    if (*kind == Kind::kHost) drop_domain(text);
    return pseudonym(*kind, run.substr(0, end));
  }
  return {};
}

std::string Redactor::hide_names(std::string_view text) const {
  std::string hidden;
  while (!text.empty()) {
    std::size_t length = 1;
    if (is_alphanumeric(text[0])) {
      // JSON writes a line end as "\n", right before the next word.
      const bool may_be_escape = hidden.ends_with('\\') && contains("nrt", text.substr(0, 1));
      if (const std::string name = take_name(text); !name.empty()) {
        hidden += name;
        continue;
      }
      if (!may_be_escape)
        length = static_cast<std::size_t>(std::ranges::find_if_not(text, is_alphanumeric) - text.begin());
    }
    hidden.append(text.substr(0, length));
    text.remove_prefix(length);
  }
  return hidden;
}

std::string Redactor::hide_common_names(std::string text) const {
  for (const NamePhrase& phrase : name_phrases()) {
    std::string hidden;
    std::size_t copied = 0;
    for_each_name(phrase, text, [&](std::string_view name) {
      if (!common_names_.contains(std::string(short_host(name)))) return;
      const auto at = static_cast<std::size_t>(name.data() - text.data());
      hidden.append(text, copied, at - copied)
          .append(pseudonym(phrase.is_user ? Kind::kUser : Kind::kHost, short_host(name)));
      copied = at + name.size();
    });
    if (copied > 0) text = hidden.append(text, copied);
  }
  return text;
}

std::string Redactor::hide(std::string_view lines) {
  // A colour code could cut a name in two, or run into it.
  std::string text;
  if (contains(lines, "\x1b")) {
    for (const std::string_view line : split(lines, '\n')) text.append(strip_escapes(line)).append(1, '\n');
    text.pop_back();
  } else {
    text = lines;
  }
  constexpr std::size_t kShortestSecret = 8;
  for (std::size_t at = 0; secret_.size() >= kShortestSecret && (at = text.find(secret_, at)) != std::string::npos;
       ++at) {
    text.replace(at, secret_.size(), kMasked);
  }
  text = hide_names(without_secrets(std::move(text)));
  return pseudonyms_.hide_addresses(common_names_.empty() ? text : hide_common_names(std::move(text)));
}

}  // namespace faultline::collect
