// The arguments and the reading that `clean` and `diagnose` share.
#pragma once

#include <vector>

#include "cli/command.h"
#include "read/read_inputs.h"

namespace faultline {

// PATH..., then `own`, then --rules and --threads.
[[nodiscard]] std::vector<Option> with_input_options(const std::vector<Option>& own);

// Reads the paths, with a progress bar if that takes long.
[[nodiscard]] Result<Digest> read_named_inputs(const Arguments& arguments, const Knowledge& knowledge,
                                               ReadOptions options = {});

}  // namespace faultline
