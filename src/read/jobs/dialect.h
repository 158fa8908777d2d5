// A reader of one library's or launcher's lines. Vendors end here: what comes out is neutral facts.
#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "model/vocabulary.h"
#include "read/jobs/fact_sink.h"
#include "read/lines/log_line.h"

namespace faultline {

// One object serves one file, and is made when the first line for it turns up.
class Dialect {
 public:
  virtual ~Dialect() = default;

  // Gets each line that holds one of its keywords, before the rules do, and may add to `line.who` whom the line is
  // about. Answers whether it understood the line, which is then no "error that no rule knows".
  virtual bool read(LogLine& line, FactSink& sink) = 0;
  // While true, it gets every line.
  [[nodiscard]] virtual bool wants_next_line() const { return false; }
  // At the end of the file: for what it was still putting together.
  virtual void finish(FactSink& /*sink*/) {}
};

struct DialectKind {
  std::vector<Source> sources;
  std::vector<std::string_view> keywords;
  // Keywords that occur in a CANN log on ERROR lines only. Routine lines are not searched for them.
  std::vector<std::string_view> error_keywords;
  // In a CANN log, the routine lines of the runtime and the compilers are not searched for its keywords.
  bool only_from_hccl = false;
  // It also gets the last lines of a console log, whatever they hold.
  bool reads_last_lines = false;
  std::unique_ptr<Dialect> (*make)() = nullptr;
};

template <typename D>
[[nodiscard]] std::unique_ptr<Dialect> make_dialect() {
  return std::make_unique<D>();
}

// Each is defined in the file of its name.
[[nodiscard]] DialectKind hccl_identity();
[[nodiscard]] DialectKind hccl_setup();
[[nodiscard]] DialectKind hccl_tasks();
[[nodiscard]] DialectKind hccl_heartbeat();
[[nodiscard]] DialectKind nccl();
[[nodiscard]] DialectKind nccl_ras();
[[nodiscard]] DialectKind torch_groups();
[[nodiscard]] DialectKind plain_waits();
[[nodiscard]] DialectKind torchrun();
[[nodiscard]] DialectKind other_launchers();
[[nodiscard]] DialectKind exit_reports();
[[nodiscard]] DialectKind named_peers();
[[nodiscard]] DialectKind job_progress();
[[nodiscard]] DialectKind finishes();

// All of those.
[[nodiscard]] std::vector<DialectKind> job_dialects();

}  // namespace faultline
