// One node's logs, as the flags of `parse` and `single-diag` name them.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ascend_fd/home.h"
#include "read/read_inputs.h"

namespace faultline::ascend_fd {

struct LogFlag {
  std::string_view name;  // "--host_log"
  std::string_view help;
  std::string_view folders;  // that it stands in for below --input_path, with blanks between
  std::string_view files;    // globs of the names that it takes from a folder; with none, it takes all
  bool in_single_diag = true;
};

inline constexpr std::string_view kTrainLogFlag = "--train_log";
inline constexpr std::string_view kCustomLogFlag = "--custom_log";

[[nodiscard]] std::span<const LogFlag> log_flags();

struct NodeLogs {
  std::string node;
  std::string input;  // may be empty
  std::vector<std::pair<const LogFlag*, std::string>> flagged;
};

[[nodiscard]] Result<Digest> read_node_logs(const NodeLogs& logs, const Knowledge& knowledge, Remarks& remarks);

}  // namespace faultline::ascend_fd
