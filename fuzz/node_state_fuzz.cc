#include "base/strings.h"
#include "diagnose/nodes/settle.h"
#include "fuzz.h"
#include "knowledge/knowledge.h"
#include "read/bytes/byte_source.h"
#include "read/nodes/nodes.h"

// The text up to the first form feed is the transcript before a job, and the rest the one after it.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace faultline;
  static const Knowledge kKnowledge = Knowledge::load().value();
  const std::string_view both = fuzz::as_text(data, size);
  Digest digest;
  for (const auto& [path, text] : {std::pair{"before", before(both, "\f")}, std::pair{"after", after(both, "\f")}}) {
    for (const FileFormat& format : node_formats()) {
      MemorySource bytes(text);
      Document document{.path = path, .head = text, .bytes = &bytes};
      std::ignore = format.recognises(document);
      std::ignore = format.read(document, digest);
    }
  }
  std::ignore = settle_node_facts(digest, kKnowledge);
  for (const Event& event : digest.events) fuzz::require(kKnowledge.find(event.rule) != nullptr);
  return 0;
}
