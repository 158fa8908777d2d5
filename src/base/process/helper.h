// For the copies of this program, made by Child::fork(), that work beside a job.
#pragma once

#include <string_view>
#include <vector>

#include "base/error.h"
#include "base/files.h"
#include "base/time.h"

namespace faultline {

// This process is killed when `parent` ends, or now if it has.
void end_with_parent(int parent);

// Names this process, and closes all its descriptors, since launchers wait until their pipes are closed by everybody.
// Gives copies of `keep`. The standard streams are /dev/null afterwards.
std::vector<Descriptor> become_helper(const char* name, const std::vector<int>& keep);

// Puts /dev/null in the place of a standard stream; closes any other descriptor.
void let_go_of(int fd);
[[nodiscard]] std::vector<int> open_descriptors();

// One line on the job's standard error. It is dropped if the stream stays full for `patience`.
void print_aside(int fd, std::string_view line, Duration patience = kSecond);
void print_warning(int fd, const Error& error);

}  // namespace faultline
