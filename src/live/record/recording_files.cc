#include "live/record/recording_files.h"

#include <fmt/core.h>

#include "base/output/output.h"
#include "read/metrics/recording.h"

namespace faultline {
namespace {

constexpr std::int64_t kMostFiles = 8;

}  // namespace

RecordingFiles::RecordingFiles(std::string stem, std::string host, std::int64_t most_bytes)
    : stem_(std::move(stem)), host_(std::move(host)), most_file_bytes_(most_bytes / kMostFiles) {}

Result<void> RecordingFiles::start_file(double time) {
  std::string start = recording_header(host_);
  if (std::ssize(paths_) == kMostFiles) {
    remove_output(paths_[1], output::kRecording);
    paths_.erase(paths_.begin() + 1);
    // Only the newest file is sure to last, so each from now on says it.
    start += recording_gap(time);
  }
  const std::string path = fmt::format("{}-{:04}.jsonl", stem_, ++files_made_);
  Result<Descriptor> opened = open_output(path, output::kRecording);
  if (!opened) return fail(opened.error());
  file_ = *std::move(opened);
  if (!write_all(file_.get(), start)) return fail_with_errno(path, "cannot be written");
  paths_.push_back(path);
  file_bytes_ = std::ssize(start);
  return {};
}

Result<void> RecordingFiles::write(std::string_view lines, double time) {
  if (!file_.valid() || file_bytes_ + std::ssize(lines) > most_file_bytes_) {
    if (auto started = start_file(time); !started) return started;
  }
  if (!write_all(file_.get(), lines)) return fail_with_errno(paths_.back(), "cannot be written");
  file_bytes_ += std::ssize(lines);
  return {};
}

}  // namespace faultline
