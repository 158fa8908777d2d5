// The kinds of file that metric_files.h stands for: how each is recognised, and read.
#pragma once

#include "model/digest.h"
#include "read/bytes/document.h"

namespace faultline {

// npu_smi_N_details.csv, and the CSV of nvidia-smi --query-gpu.
[[nodiscard]] bool is_device_table(const Document& document);
Result<void> read_device_table(Document& document, Digest& digest);

// One scrape of the DCGM exporter, or several in a row.
[[nodiscard]] bool is_dcgm_text(const Document& document);
Result<void> read_dcgm_text(Document& document, Digest& digest);

// host_metrics_CORES.json.
[[nodiscard]] bool is_host_metrics(const Document& document);
Result<void> read_host_metrics(Document& document, Digest& digest);

// process.csv: time, pid and cpu.
[[nodiscard]] bool is_process_table(const Document& document);
Result<void> read_process_table(Document& document, Digest& digest);

// npu_N_details.csv, and any other table of a time and ports' counters.
[[nodiscard]] bool is_port_table(const Document& document);
Result<void> read_port_table(Document& document, Digest& digest);

// ascend-fd's nic_clean.csv: each port's means over a whole job.
[[nodiscard]] bool is_port_summary(const Document& document);
Result<void> read_port_summary(Document& document, Digest& digest);

// What ethtool -S, hccn_tool -stat, perfquery or a grep of sysfs printed, run again and again.
[[nodiscard]] bool is_counter_dump(const Document& document);
Result<void> read_counter_dump(Document& document, Digest& digest);

// Step timers as JSON Lines, as one JSON array, and as a table.
[[nodiscard]] bool is_step_jsonl(const Document& document);
Result<void> read_step_jsonl(Document& document, Digest& digest);
[[nodiscard]] bool is_step_array(const Document& document);
Result<void> read_step_array(Document& document, Digest& digest);
[[nodiscard]] bool is_step_table(const Document& document);
Result<void> read_step_table(Document& document, Digest& digest);

// What `faultline record` wrote.
[[nodiscard]] bool is_recording(const Document& document);
Result<void> read_recording(Document& document, Digest& digest);

}  // namespace faultline
