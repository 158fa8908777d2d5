#include "fuzz.h"
#include "live/probe/agent/orders.h"
#include "live/probe/judge/history.h"
#include "read/probe/saved_sweep.h"
#include "report/probe/findings.h"

// The probe's two files and two messages. What is accepted can be written and read again.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace faultline;
  const std::string_view bytes = fuzz::as_text(data, size);
  if (const auto order = probe::decode_order(bytes)) fuzz::require(probe::decode_order(encode(*order)).has_value());
  if (const auto answer = probe::decode_answer(bytes)) fuzz::require(probe::decode_answer(encode(*answer)).has_value());
  if (const auto history = probe::History::parse(bytes))
    fuzz::require(probe::History::parse(history->dump()).has_value());
  if (const auto sweep = probe::parse_saved_sweep(bytes)) {
    for (const ProbedFault& fault : sweep->faults) fuzz::require(!probe::finding_of(fault).summary.empty());
  }
  return 0;
}
