#include "read/jobs/path_hints.h"

#include "base/strings.h"
#include "read/jobs/fields.h"
#include "read/lines/prefixes.h"

namespace faultline {
namespace {

// The number in "rank-3", "rank_3" or "rank3", but not in "node_rank_3" or "local_rank3".
std::optional<int> number_named(std::string_view name, std::string_view word) {
  const std::size_t at = name.rfind(word);
  if (at == std::string_view::npos || (at > 0 && is_letter(name[at - 1]))) return std::nullopt;
  if (at > 1) {
    const std::string_view qualifier = name.substr(0, at - 1);
    for (const std::string_view other : {"node", "local", "machine", "pp", "tp", "dp", "mp"}) {
      if (qualifier.ends_with(other)) return std::nullopt;
    }
  }
  std::string_view rest = name.substr(at + word.size());
  if (!consume(rest, "-") && !consume(rest, "_")) consume(rest, ".");
  return take_rank(rest);
}

void read_cann_name(std::string_view name, PathHints& hints) {
  const bool on_device = consume(name, "device-");
  const bool cleaned = consume(name, "plog-parser-");
  if (!on_device && !cleaned && !consume(name, "plog-")) return;
  const std::optional<int> pid = take_pid(name);
  constexpr std::size_t kStampDigits = 14;
  if (!cleaned && !(consume(name, "_") && name.find_first_not_of("0123456789") >= kStampDigits)) return;
  hints.cann_pid = pid;
  hints.written_on_device = on_device;
}

}  // namespace

PathHints hints_from(std::string_view path) {
  PathHints hints;
  const std::string name = lower(base_name(path));
  const std::vector<std::string_view> parts = split(path, '/');
  for (std::size_t i = 0; i + 1 < parts.size(); ++i) {
    const std::string_view folder = parts[i];
    if (folder.starts_with("rank")) hints.who.rank = number_named(folder, "rank");
    if (folder.starts_with("device-")) hints.who.device = rank_after(folder, "device-");
    if (folder.starts_with("attempt_")) {
      hints.who.attempt = rank_after(folder, "attempt_");
      if (std::string_view local = parts[i + 1]; to_int(local)) hints.who.local_rank = take_rank(local);
    }
  }
  read_cann_name(name, hints);
  if (hints.cann_pid) return hints;
  if (const auto rank = number_named(name, "rank")) {
    hints.who.rank = rank;
    hints.who.device = number_named(name, "device");
  }
  if (name.starts_with("slurm-")) {
    const std::string_view id = before(std::string_view(name).substr(6), ".");
    if (!id.empty() && is_digit(id[0])) hints.job_id = before(id, "-");
  }
  return hints;
}

}  // namespace faultline
