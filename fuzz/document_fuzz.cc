#include "read/bytes/document.h"

#include <sys/mman.h>

#include "base/files.h"
#include "base/unicode.h"
#include "fuzz.h"
#include "read/bytes/encoding.h"
#include "read/bytes/line_blocks.h"
#include "read/bytes/node_names.h"

// One file through archives, decompression and encodings to lines, and its entries' names to nodes.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace faultline;
  const Descriptor file(memfd_create("input", 0));
  fuzz::require(write_all(file.get(), fuzz::as_text(data, size)));
  const std::vector<std::string> arguments = {"job.zip"};

  std::vector<PathInArgument> paths;
  const auto visit = [&](Document& document) {
    fuzz::require(document.path == valid_utf8(document.path));
    paths.push_back({0, document.path});
    LineBlocks blocks(*document.bytes, 300);
    for (std::string_view block; !(block = blocks.next().value_or("")).empty();) {
      const std::string text = to_utf8(block);
      fuzz::require(block.size() <= 300 && text == valid_utf8(text));
    }
  };
  std::vector<Skipped> skipped;
  for_each_document({.location = "/proc/self/fd/" + std::to_string(file.get()), .path = arguments[0]}, visit, skipped,
                    {.free_bytes = 20'000, .ratio = 2});
  fuzz::require(name_nodes(arguments, paths).size() == paths.size());
  return 0;
}
