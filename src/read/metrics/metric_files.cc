#include "read/metrics/metric_files.h"

#include <algorithm>
#include <array>

#include "read/metrics/formats.h"

namespace faultline {
namespace {

struct Format {
  bool (*recognises)(const Document&);
  Result<void> (*read)(Document&, Digest&);
};

constexpr std::array kFormats = {
    Format{is_recording, read_recording},       Format{is_host_metrics, read_host_metrics},
    Format{is_step_jsonl, read_step_jsonl},     Format{is_step_array, read_step_array},
    Format{is_dcgm_text, read_dcgm_text},       Format{is_step_table, read_step_table},
    Format{is_device_table, read_device_table}, Format{is_process_table, read_process_table},
    Format{is_port_table, read_port_table},     Format{is_port_summary, read_port_summary},
    Format{is_counter_dump, read_counter_dump},
};

const Format* format_of(const Document& document) {
  if (!document.is_text) return nullptr;
  const auto* found = std::ranges::find_if(kFormats, [&](const Format& format) { return format.recognises(document); });
  return found == kFormats.end() ? nullptr : found;
}

}  // namespace

bool is_metric_file(const Document& document) { return format_of(document) != nullptr; }

Result<void> read_metric_file(Document& document, Digest& digest) {
  const Format* format = format_of(document);
  if (format == nullptr) return fail({.where = document.path, .what = "not a known kind of measurements"});
  return format->read(document, digest);
}

}  // namespace faultline
