// pack_rules OUTPUT.cc RULES.toml...: the step of the build that defines packed_built_in_rules().
#include <fmt/core.h>

#include <cstdio>
#include <fstream>

#include "base/strings.h"
#include "knowledge/files/rule_file.h"
#include "knowledge/files/rule_pack.h"

namespace faultline {
namespace {

std::string as_source(std::string_view bytes) {
  std::string out =
      "#include <string_view>\nnamespace faultline {\nstd::string_view packed_built_in_rules() {\nreturn {\"";
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    if (i % 200 == 199) out += "\"\n\"";
    const auto byte = static_cast<unsigned char>(bytes[i]);
    if (is_word(bytes[i]) || byte == ' ') {
      out += bytes[i];
    } else {
      out += '\\';
      for (const int shift : {6, 3, 0}) out += static_cast<char>('0' + ((byte >> shift) & 7));
    }
  }
  return out + fmt::format("\", {}}};\n}}\n}}\n", bytes.size());
}

int run(const std::string& output, const std::vector<std::string>& paths) {
  RuleSet set;
  std::vector<Error> mistakes;
  for (const std::string& path : paths) read_rule_file(path, set, mistakes);
  for (Rule& rule : set.rules) rule.built_in = true;
  if (mistakes.empty() && !(std::ofstream(output) << as_source(pack(set.rules)) << std::flush))
    mistakes.push_back(fail_with_errno(output, "cannot write it").value());
  for (const Error& mistake : mistakes) std::fputs(describe(mistake).c_str(), stderr);
  return mistakes.empty() ? 0 : 1;
}

}  // namespace
}  // namespace faultline

int main(int argc, char** argv) { return argc < 2 ? 2 : faultline::run(argv[1], {argv + 2, argv + argc}); }
