#include "read/bytes/folder_names.h"

#include <algorithm>
#include <vector>

#include "base/strings.h"

namespace faultline {
namespace {

// Lists of words, with a blank on both sides of each. '#' stands for a number.
constexpr std::string_view kLayouts =
    " dfx event_sched module_info stackcore slogd"
    " process_log plog debug run security ascend atb slog hisi_logs bbox device_log host_log dl_log amct_log bmc_log"
    " lcne_log bus_log ttp_log mindie mindie_log mindio_log pymotor_vllm_log environment_check env_check dump_info"
    " train_log user_log msrun_log extra-info traces trace flight_recorder device-# device-os-# device_# device# "
    "dev-os-# rank_#"
    " rank-# rank# local_rank_# local_rank# ";
constexpr std::string_view kGeneric =
    " log logs output outputs out input tmp var home root data work workspace result results nodes hosts workers"
    " pods dump dumps digests metrics checkpoints checkpoint ckpt wandb tensorboard stdout stderr latest kernel system"
    " attempt_# attempt-# attempt# restart_# restart-# cycle_# host device bmc lcne cann driver firmware message "
    "messages 日志 ";
constexpr std::string_view kJobWords =
    " job jobs run runs exp experiment slurm incident case try test step iter epoch checkpoint version session"
    " part log logs ";
constexpr std::string_view kMachineWords = " worker node host server master pod trainer machine instance ";

bool is_listed(std::string_view list, std::string_view word) {
  return !contains(word, " ") && contains(list, " " + std::string(word) + " ");
}

// Runs of letters and runs of digits: "node-b12" has node, b and 12.
std::vector<std::string_view> words_of(std::string_view name) {
  std::vector<std::string_view> words;
  for (std::size_t at = 0; at < name.size();) {
    const auto same_kind = is_digit(name[at]) ? is_digit : is_letter;
    std::size_t end = at;
    while (end < name.size() && same_kind(name[end])) ++end;
    if (end > at) words.push_back(name.substr(at, end - at));
    at = std::max(end, at + 1);
  }
  return words;
}

// A word for a machine, and after it nothing but numbers and single letters.
bool names_a_machine(const std::vector<std::string_view>& words) {
  const auto is_label = [](std::string_view word) { return word.size() == 1 || is_digit(word[0]); };
  const auto last_word = std::find_if_not(words.rbegin(), words.rend(), is_label);
  return last_word != words.rend() && is_listed(kMachineWords, *last_word) &&
         (last_word != words.rbegin() || words.size() == 1);
}

}  // namespace

FolderKind folder_kind(std::string_view name) {
  const std::string lowered = lower(name);
  const std::string pattern = name_pattern(lowered);
  const std::vector<std::string_view> words = words_of(lowered);
  if (is_listed(kLayouts, pattern)) return FolderKind::kLayout;
  if (is_listed(kGeneric, pattern)) return FolderKind::kGeneric;
  if (pattern == "#.#.#.#" || names_a_machine(words)) return FolderKind::kMachine;
  if (lowered.starts_with("modelarts-job") || lowered.starts_with("ma-job")) return FolderKind::kGeneric;
  const bool ends_in_logs = !words.empty() && (words.back() == "log" || words.back() == "logs");
  if (name.empty() || (ends_in_logs && !contains(pattern, "#"))) {
    return FolderKind::kGeneric;
  }
  const bool is_date = !words.empty() && words[0].size() >= 4 && words[0].starts_with("20");
  return is_date || (!words.empty() && is_listed(kJobWords, words[0])) ? FolderKind::kJob : FolderKind::kOther;
}

bool names_a_card(std::string_view name) {
  const std::string lowered = lower(name);
  const std::vector<std::string_view> words = words_of(lowered);
  return words.size() == 2 && is_listed(" gpu npu card chip dev ", words[0]) && is_digit(words[1][0]);
}

std::string_view without_archive_ending(std::string_view name) {
  for (std::size_t dot = name.rfind('.'); dot != std::string_view::npos && dot > 0; dot = name.rfind('.')) {
    if (!is_listed(" tar gz tgz zst tzst xz txz bz2 tbz tbz2 zip ", lower(name.substr(dot + 1)))) break;
    name = name.substr(0, dot);
  }
  return name;
}

std::string name_pattern(std::string_view name) {
  std::string pattern;
  for (const char c : name) {
    if (!is_digit(c)) {
      pattern += c;
    } else if (!pattern.ends_with('#')) {
      pattern += '#';
    }
  }
  return pattern;
}

}  // namespace faultline
