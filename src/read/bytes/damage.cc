#include "read/bytes/damage.h"

#include <algorithm>
#include <array>

namespace faultline {
namespace {

struct Wording {
  const char* en;
  const char* zh;
};

constexpr std::array<Wording, 6> kWordings = {{
    {"could not be read", "无法读取"},
    {"cut short; what is there was read", "文件被截断，已读取现有部分"},
    {"damaged; what comes before the damage was read", "文件已损坏，已读取损坏处之前的部分"},
    {"damaged; an entry is lost, and the others were read", "文件已损坏，有条目丢失，其余条目已读取"},
    {"it shrank while it was read, as a log does when it is rotated; look for the rotated copy, and run this again",
     "文件在读取过程中变小了（日志轮转时会这样）；请找到轮转后的副本并重新运行"},
    {"expands past the limit for packed data; unpack it first to have all of it read",
     "解压后的大小超出上限；如需完整读取，请先解压"},
}};

}  // namespace

Error error_of(Damage damage, std::string detail) {
  return {.what = kWordings[static_cast<std::size_t>(damage)].en, .why = std::move(detail)};
}

Text skip_reason(const Error& error) {
  for (const Wording& wording : kWordings) {
    if (error.what != wording.en) continue;
    const Text what{wording.en, wording.zh};
    return error.why.empty() ? what : say("{} ({})", "{}（{}）", what, error.why);
  }
  return verbatim(reason(error));
}

bool is_damage(const Text& reason) {
  return std::ranges::any_of(kWordings, [&](const Wording& wording) { return reason.en.starts_with(wording.en); });
}

Text errno_reason() { return skip_reason(error_of(Damage::kUnreadable, fail_with_errno({}, {}).value().why)); }

}  // namespace faultline
