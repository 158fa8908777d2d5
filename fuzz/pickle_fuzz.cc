#include "read/bytes/pickle.h"

#include "fuzz.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace faultline;
  const Result<Json> value = parse_pickle("\x80\x02" + std::string(fuzz::as_text(data, size)));
  if (value) fuzz::require(!value->dump().empty());
  return 0;
}
