// What each of ascend-fd's cleaned files holds.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/json.h"
#include "model/digest.h"
#include "read/jobs/keyword_index.h"

namespace faultline::ascend_fd {

struct CleanedFile {
  const std::string& path;
  const Json& json;
  const KeywordIndex& index;

  // The facts in `lines`, read as the log `name` inside this file.
  [[nodiscard]] Digest read_lines(std::string_view name, std::string_view lines) const;
  // Shows one key with its value.
  [[nodiscard]] Quote quote(std::string_view key, const Json& value) const;
};

// Lines from plog lie below this name, inside the files of events.
inline constexpr std::string_view kPlogFolder = "plog/";

// Nothing for the years 0000, 1900 and 9999, which stand for a time that is not known.
[[nodiscard]] std::optional<Time> time_in(const Json& stamp);
// From a number or a string; nothing for "Unknown" or for what is out of a rank's bounds.
[[nodiscard]] std::optional<int> id_in(const Json& value);

void read_events(const CleanedFile& file, Digest& digest);       // kg-parser.json
void read_root_causes(const CleanedFile& file, Digest& digest);  // kg-analyzer.json
void read_processes(const CleanedFile& file, Digest& digest);    // rc-parser.json
void read_addresses(const CleanedFile& file, Digest& digest);    // device_ip_info.json
void read_server(const CleanedFile& file, Digest& digest);       // server-info.json
void read_instances(const CleanedFile& file, Digest& digest);    // mindie-cluster-info.json

}  // namespace faultline::ascend_fd
