#include "read/jobs/path_hints.h"

#include "base/strings.h"
#include "read/bytes/name_numbers.h"
#include "read/jobs/fields.h"
#include "read/lines/prefixes.h"

namespace faultline {
namespace {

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
  PathHints hints{.who = {.rank = rank_of_folder(path)}};
  const std::string name = lower(base_name(path));
  const std::vector<std::string_view> parts = split(path, '/');
  for (std::size_t i = 0; i + 1 < parts.size(); ++i) {
    const std::string_view folder = parts[i];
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
