// What the name of a folder or archive suggests that it holds.
#pragma once

#include <string>
#include <string_view>

namespace faultline {

enum class FolderKind {
  kLayout,   // part of a layout that tools make on one machine: process_log, rank_77
  kGeneric,  // says nothing: logs, output
  kJob,      // a job or run: job-4730, 2025-03-10
  kOther,
  kMachine,  // worker-3, node-b, 10.0.0.7
};

[[nodiscard]] FolderKind folder_kind(std::string_view name);

// gpu3, npu_7. Machines have such names too, so this only settles a doubt.
[[nodiscard]] bool names_a_card(std::string_view name);

// "worker-0" for "worker-0.tar.gz".
[[nodiscard]] std::string_view without_archive_ending(std::string_view name);

// The same for names that differ only in their numbers, as machines' names do: "cn#" for cn017 and cn018.
[[nodiscard]] std::string name_pattern(std::string_view name);

}  // namespace faultline
