#include "read/readers_in_use.h"

#include "read/fabric/facts.h"
#include "read/jobs/flight_recorder.h"
#include "read/metric_readers.h"
#include "read/nodes/nodes.h"
#include "read/own/events_format.h"
#include "read/probe/saved_sweep_format.h"

namespace faultline {

std::vector<FileFormat> all_file_formats() {
  std::vector<FileFormat> formats;
  formats.push_back(live_events_format());
  formats.push_back(saved_sweep_format());
  formats.push_back(flight_recorder_format());
  for (const FileFormat& format : node_formats()) formats.push_back(format);
  formats.push_back({"fabric", fabric::is_dump_and_no_log, fabric::read_facts});
  formats.push_back(metric_format());
  return formats;
}

std::vector<DialectKind> all_dialects() {
  std::vector<DialectKind> dialects = job_dialects();
  for (DialectKind& dialect : node_dialects()) dialects.push_back(std::move(dialect));
  dialects.push_back(step_timers());
  return dialects;
}

}  // namespace faultline
