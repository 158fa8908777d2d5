// The one writer. It replaces only an empty file, or what faultline wrote as the same kind of output; writes to
// devices, pipes and descriptors as they are; and follows no link that another user may have planted.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/files.h"
#include "base/output/kinds.h"

namespace faultline {

struct PlannedOutput {
  std::string path;
  OutputKind kind;
};

// For before the work. Refuses what write_output() would, one file that is named twice, and an output that is among
// `inputs` (files, folders, or "-"). With `may_fail`, one that merely cannot be written passes.
[[nodiscard]] Result<void> check_outputs(const std::vector<PlannedOutput>& outputs,
                                         std::span<const std::string> inputs = {}, bool may_fail = false);

// A file appears whole or not at all: it is written beside `path`, synced and renamed. privacy.h gives its mode.
[[nodiscard]] Result<void> write_output(const std::string& path, const OutputKind& kind, std::string_view bytes);
// `fill` sets errno if it fails.
[[nodiscard]] Result<void> write_output(const std::string& path, const OutputKind& kind,
                                        const std::function<bool(int fd)>& fill);

// A file that grows, or a lock, open to read and to append. Its name is our choice, so no link of that name is
// followed.
[[nodiscard]] Result<Descriptor> open_output(const std::string& path, const OutputKind& kind);

// Removes the file if it is of that kind.
void remove_output(const std::string& path, const OutputKind& kind);

// Frees a name that another program uses too: a link there, or a file of another kind, becomes PATH.orig or
// PATH.orig.N.
[[nodiscard]] Result<void> set_aside(const std::string& path, const OutputKind& kind);

// Makes the folder and its parents, if they are not there.
[[nodiscard]] Result<void> make_folder(const std::string& path);

}  // namespace faultline
