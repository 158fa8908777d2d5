// What `ibdiagnet --rail_validation` does: a switch whose adapters have more than one PCIe address gets a warning.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/error.h"
#include "fabric/rails/rails.h"
#include "model/fabric/survey.h"

namespace faultline::fabric {

struct RailValidation {
  std::string console;               // the stage's output
  std::string rails_file;            // ibdiagnet2.rails
  std::vector<std::string> caveats;  // adapters that could not be checked, for standard error and the log
};

// A search, not a whole match, in RE2's syntax, which covers POSIX's extended one. `option` is for the error.
[[nodiscard]] Result<HostFilter> filter_matching(const std::string& pattern, const std::string& option);

// From the values of --rail_validation_opt: comma-separated, with regex='...' the only key.
[[nodiscard]] Result<HostFilter> parse_validation_options(std::span<const std::string> values);

// `filter` sees whole node descriptions. Fails if no adapter has an address, or if cables were lost to a cut.
[[nodiscard]] Result<RailValidation> validate_rails(const Survey& survey, const HostFilter& filter);

// Writes ibdiagnet2.rails and ibdiagnet2.log. A real ibdiagnet's files, and links, are set aside as NAME.orig.
[[nodiscard]] Result<void> write_validation(const RailValidation& validation, const std::string& folder);

}  // namespace faultline::fabric
