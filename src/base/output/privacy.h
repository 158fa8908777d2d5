// No output is more readable than the most private input. The process keeps one account of what it has read, so that
// no reader has to pass it on to a writer. Safe from many threads.
#pragma once

#include <sys/stat.h>

#include <optional>
#include <string>

#include "base/files.h"

namespace faultline {

// Outputs may quote from this file. A pipe counts as its reader's alone.
void note_input(int fd);
void note_input(const std::string& path);
// They may quote from something whose rights are not known here, such as another node's logs.
void note_private_input();
// Later outputs owe nothing to earlier inputs.
void forget_inputs();

namespace output {

[[nodiscard]] bool was_input(const struct stat& file);

// Makes a new file with the mode and the group that the inputs allow, and no wider than the file that it will replace.
[[nodiscard]] Descriptor create_in(int folder, const std::string& name, const std::optional<struct stat>& earlier);

}  // namespace output
}  // namespace faultline
