#include "read/metric_readers.h"

#include "read/metrics/metric_files.h"
#include "read/metrics/step_lines.h"

namespace faultline {
namespace {

class StepTimers final : public Dialect {
 public:
  bool read(LogLine& line, FactSink& sink) override {
    forget_earlier_attempt(sink);
    if (!line.level.starts_with('E')) lines_.read({line.who, line.time, line.number, line.text, line.body});
    return false;
  }

  void finish(FactSink& sink) override {
    forget_earlier_attempt(sink);
    lines_.move_to(sink.unbounded());
  }

 private:
  void forget_earlier_attempt(const FactSink& sink) {
    if (std::exchange(attempt_, sink.attempt()) != sink.attempt()) lines_ = StepLines();
  }

  StepLines lines_;
  std::int64_t attempt_ = 0;
};

}  // namespace

FileFormat metric_format() { return {"measurements", is_metric_file, read_metric_file}; }

DialectKind step_timers() {
  return {.sources = {Source::kService},
          .keywords = {"teration", "step ", "step:", "step=", "step\":", "step':", "Step ", "Step:", "iter ",
                       "iter:", "iter=", "Iter", "%|", "{'loss': "},
          .make = make_dialect<StepTimers>};
}

}  // namespace faultline
