// What the verdict makes of each member and machine of its picture.
#pragma once

#include <cstdint>
#include <vector>

#include "model/report.h"
#include "model/run_picture.h"

namespace faultline::html {

// The most notable first. The names are classes of report.css.
enum class Standing : std::uint8_t { kCulprit, kMissing, kErred, kVictim, kStopped, kWaited, kQuiet };
constexpr auto names_of(Standing) {
  return std::array{"culprit", "missing", "erred", "victim", "stopped", "waited", "quiet"};
}

// Tells standings apart without colour.
[[nodiscard]] const char* sign_of(Standing standing);
[[nodiscard]] Text meaning_of(Standing standing);

struct Standings {
  std::vector<Standing> members;
  // For each machine, the culprit on it that is none of its members: the node itself, a link, a device without a rank.
  std::vector<const Place*> machines;
  std::vector<const Place*> elsewhere;  // culprits on no machine of the picture

  // A culprit's only if all its members are culprits.
  [[nodiscard]] Standing of(const RunPicture::Party& party) const;
};

// Points into `verdict`.
[[nodiscard]] Standings standings_of(const RunPicture& picture, const Verdict& verdict);

}  // namespace faultline::html
