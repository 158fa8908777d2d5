#include "fuzz.h"
#include "read/digest/digest_file.h"

namespace faultline {
namespace {

Result<void> load(std::string_view text, Digest& digest) {
  MemorySource bytes(text);
  Document document{.head = text, .bytes = &bytes};
  return read_digest(document, digest);
}

}  // namespace
}  // namespace faultline

// Whatever survives of a damaged digest is stored and loaded again without change.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace faultline;
  Digest first;
  std::ignore = load(fuzz::as_text(data, size), first);
  Digest second;
  fuzz::require(load(to_digest_text(first), second).has_value());
  const std::string text = to_digest_text(second);
  Digest third;
  fuzz::require(load(text, third) && to_digest_text(third) == text);
  return 0;
}
