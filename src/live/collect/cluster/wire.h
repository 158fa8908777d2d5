// How a digest travels through the output of srun, clush or pdsh, among whatever banners and warnings they add:
// packed, in short marked lines.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

namespace faultline::collect {

// The first line from a node, followed by Slurm's name for it if there is one.
inline constexpr std::string_view kHelloMark = "faultline:hello";
inline constexpr std::string_view kNoProgramMark = "faultline:no-program";
inline constexpr std::string_view kErrorMark = "faultline:error ";
inline constexpr std::string_view kDataMark = "faultline:data ";
inline constexpr std::string_view kEndMark = "faultline:end";
inline constexpr std::size_t kLargestReply = std::size_t{256} << 20U;  // unpacked

[[nodiscard]] std::string gzip(std::string_view bytes);
// As much as can be unpacked, up to kLargestReply.
[[nodiscard]] std::string gunzip(std::string_view bytes);
[[nodiscard]] std::string to_base64(std::string_view bytes);
[[nodiscard]] std::optional<std::string> from_base64(std::string_view text);

[[nodiscard]] std::string reply_lines(std::string_view digest_text);

// What one node has sent so far.
struct Reply {
  bool began = false;
  bool ended = false;
  bool lacks_program = false;
  bool is_broken = false;  // a line was lost or damaged; `packed` has what came before
  std::size_t lines = 0;
  std::string packed;
  std::string error;       // faultline's own
  std::string last_words;  // the last line of any other kind

  // `line` is without the launcher's label.
  void take(std::string_view line);
};

}  // namespace faultline::collect
