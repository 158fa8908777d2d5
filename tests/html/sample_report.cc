// Prints the reports that no command can be made to print on one machine.
//   sample-report planted           a page with markup in every string
//   sample-report html|json LEAVES  a modelled sweep of 8 hosts a leaf, with a slow cable and a lossy one
#include <cstdio>

#include "base/strings.h"
#include "live/probe/report/sweep_report.h"
#include "report/html/html_report.h"
#include "report/html/test_support.h"
#include "report/json_report.h"
#include "sim/probe/model_fabric.h"

namespace faultline {
namespace {

Report modelled_sweep(int leaves) {
  probe::ModelFabric fabric({.leaves = leaves, .hosts_per_leaf = 8, .spines = 8}, probe::kQuiet, 1);
  fabric.harms[2 * fabric.host_cable(5)] = {.slowdown = 0.5};
  fabric.harms[2 * fabric.host_cable(11) + 1] = {.loss = 0.05};
  const probe::Survey survey = probe::survey(fabric.network(), fabric, {});
  const probe::Sweep sweep = probe::sweep(survey, fabric, {});
  return probe::report_of({survey, sweep, {.transport = "tcp", .least_delay_us = 50}});
}

}  // namespace
}  // namespace faultline

int main(int argc, char** argv) {
  using namespace faultline;
  const std::vector<std::string_view> words(argv + 1, argv + argc);
  std::string text;
  if (words.size() == 1 && words[0] == "planted") {
    text = to_html(html::report_saying(html::kPlanted, 2, 2), Language::kEnglish);
  } else if (words.size() == 2 && to_int(words[1]) >= 2) {
    const Report report = modelled_sweep(*to_int(words[1]));
    text = words[0] == "json" ? to_json(report, Language::kEnglish).dump() : to_html(report, Language::kEnglish);
  } else {
    std::fputs("usage: sample-report planted | html LEAVES | json LEAVES\n", stderr);
    return 2;
  }
  return std::fwrite(text.data(), 1, text.size(), stdout) == text.size() ? 0 : 1;
}
