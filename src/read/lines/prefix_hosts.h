// Which of the names that stand before a colon are hosts. "gpu7: " is pdsh's label, but "hdf5: " a program's own.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "read/lines/log_line.h"

namespace faultline {

// One object serves one file.
class PrefixHosts {
 public:
  void note(const LogLine& line);
  // Whether `text` gives `host` only as such a name, and nothing in the file shows it to be a host; or it is what
  // every host calls itself.
  [[nodiscard]] bool is_doubtful(std::string_view host, std::string_view text) const;

 private:
  struct Series {
    std::string first;
    bool are_hosts = false;
  };
  std::map<std::string, Series, std::less<>> by_letters_;
};

}  // namespace faultline
