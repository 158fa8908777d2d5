// The evidence, laid out as a folder of node folders. Both the digest and the bundle are made from it, so that they
// agree, and so that what redaction took out can reach neither. A file that is taken as it is, is only linked.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "live/collect/find/log_files.h"
#include "live/collect/redactor.h"
#include "read/bytes/document.h"
#include "read/read_inputs.h"

namespace faultline::collect {

class Stage {
 public:
  struct Entry {
    std::string node;
    std::string shown;  // where the user finds the original
    std::int64_t first_line = 1;
  };

  // `folder` is made if need be. What cannot be staged goes to `skipped`, under the name that it is shown by.
  Stage(std::string folder, std::vector<Skipped>& skipped) : folder_(std::move(folder)), skipped_(skipped) {}

  // Of a log that reaches beyond `window`, only the lines within.
  void add(const LogFile& file, Window window);
  void add_text(const std::string& node, const std::string& name, std::string_view text, std::optional<Window> window);

  void teach(Redactor& redactor) const;
  // Adds all of `plain`, unpacked and redacted. What is not text cannot be redacted, and is left out.
  void add_redacted(const Stage& plain, Redactor& redactor);

  // Its quotes give the originals' nodes, paths and line numbers.
  [[nodiscard]] Digest read(const Knowledge& knowledge, ReadOptions options) const;

  [[nodiscard]] const std::string& folder() const { return folder_; }
  // By their paths in folder().
  [[nodiscard]] const std::map<std::string, Entry>& entries() const { return entries_; }

 private:
  class Writer;

  [[nodiscard]] std::string free_name(const std::string& name) const;
  [[nodiscard]] bool make_room(const std::string& name) const;
  void add_lines(ByteSource& log, LineRange range, const std::string& name, Entry entry);
  void add_redacted_document(Document& document, const std::string& name, Entry entry, Redactor& redactor);

  std::string folder_;
  std::vector<Skipped>& skipped_;
  std::map<std::string, Entry> entries_;
};

}  // namespace faultline::collect
