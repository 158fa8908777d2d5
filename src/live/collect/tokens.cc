#include "live/collect/tokens.h"

#include <fmt/core.h>
#include <re2/re2.h>

#include <algorithm>
#include <deque>

#include "base/strings.h"

namespace faultline::collect {
namespace {

constexpr const char* kGone = "REDACTED";

// In each, the two groups stay and what is between them goes. A model's logs are full of "tokens", "eos_token" and
// "token: 5", so a token must be the end of its name, and look like one.
const std::deque<RE2>& token_patterns() {
  static const std::deque<RE2> kPatterns = [] {
    std::deque<RE2> all;
    const auto add = [&](const std::string& kept, const std::string& gone, const std::string& kept_after = "") {
      all.emplace_back(fmt::format("({})(?:{})({})", kept, gone, kept_after), RE2::Latin1);
    };
    const std::string secret =
        "(?i:passw(?:or)?d|passphrase|secret|credentials?|"
        "(?:api|access|secret|private|auth|account)[_-]?key(?:_id)?)";
    const std::string quote = R"(\\?["'])";
    // Megatron lists its arguments as "name ....... value".
    const std::string is = fmt::format(R"((?:{})?[ \t]*(?:[:=]|\.{{3,}})[ \t]*)", quote);
    add("://", R"([^/\s:@"']*:[^/\s"']+)", "@");
    add("(?i:authorization|cookie)" + is + "(?:" + quote + ")?", R"([^\r\n"'\\]+)");
    add(R"((?i:\bbearer ))", R"([\w.~+/=-]{8,})");
    add(secret + is + quote, R"([^\r\n"'\\]+)");
    add(secret + is, R"([^\s"'\\]+)");
    add("(?i:token|signature|[?&]sig|_[as]k)" + is + "(?:" + quote + ")?", R"([\w.~+/=%-]{8,})");
    add(R"(--[\w-]*(?:token|)" + secret + R"()(?:[ \t]+|["'], ["']))", R"([^\s"'-][^\s"']*)");
    add(R"(^|[^\w-])", R"(hf_[A-Za-z0-9]{20,}|(?:gh[pousr]|github_pat)_\w{20,}|(?:glpat|sk|xox[a-z])-[\w-]{20,}|)"
                       R"(A[KS]IA[A-Z0-9]{16}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)");
    return all;
  }();
  return kPatterns;
}

}  // namespace

void TokenRemover::remove_key_blocks(std::string& lines) {
  static const RE2 kKeyText(R"([A-Za-z0-9+/=]{16,}|[A-Za-z0-9+/]+=+)", RE2::Latin1);
  std::string kept;
  for (std::string_view rest = lines; !rest.empty();) {
    std::string line(rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1));
    rest.remove_prefix(line.size());
    const bool begins = contains(after(line, "-----BEGIN"), "PRIVATE KEY");
    const bool ends = contains(line, "-----END");
    // A key that is cut off must not take the rest of the log with it.
    const bool had_key = (in_key_block_ || begins) && RE2::GlobalReplace(&line, kKeyText, kGone) > 0;
    in_key_block_ =
        !ends && (begins || had_key ||
                  (in_key_block_ && (trim(line).empty() || contains(line, "-Type:") || contains(line, "-Info:"))));
    kept += line;
  }
  lines = std::move(kept);
}

void TokenRemover::remove_from(std::string& lines) {
  if (in_key_block_ || contains(lines, "PRIVATE KEY")) remove_key_blocks(lines);
  static const std::string kRewrite = std::string("\\1") + kGone + "\\2";
  for (const RE2& pattern : token_patterns()) RE2::GlobalReplace(&lines, pattern, kRewrite);
}

}  // namespace faultline::collect
