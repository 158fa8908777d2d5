#include "cli/output.h"

#include <unistd.h>

#include <cerrno>

#include "base/environment.h"
#include "base/output/privacy.h"
#include "base/strings.h"
#include "report/html/html_report.h"
#include "report/json_report.h"
#include "report/text_report.h"

namespace faultline {
namespace {

std::string format_of(const Arguments& arguments) {
  if (auto format = arguments.value("--format")) return *format;
  const std::string file = lower(arguments.value("--output").value_or(""));
  if (file.ends_with(".html") || file.ends_with(".htm")) return "html";
  return file.ends_with(".json") ? "json" : "text";
}

std::string render(const Report& report, const Arguments& arguments, bool colour) {
  const std::string format = format_of(arguments);
  const Language language = language_of(arguments);
  if (format == "html") return to_html(report, language);
  if (format == "json") return to_json(report, language).dump(2) + '\n';
  return to_text(report, {.language = language, .colour = colour});
}

}  // namespace

Option language_option() {
  return {.name = "--lang", .value = "LANG", .help = "Language; by default from the locale", .choices = {"en", "zh"}};
}

std::vector<Option> with_report_options(std::vector<Option> own) {
  own.push_back(
      {.name = "--format", .value = "FORMAT", .help = "Form of the report", .choices = {"text", "json", "html"}});
  own.push_back({.name = "--output",
                 .alias = "-o",
                 .value = "FILE",
                 .help = "Write the report to FILE, whose ending picks the format"});
  own.push_back(language_option());
  own.push_back({.name = "--exit-code", .help = "Exit with 1 if a fault was found"});
  return own;
}

Language language_of(const Arguments& arguments) {
  std::string name = arguments.value("--lang").value_or("");
  for (const char* variable : {"LC_ALL", "LC_MESSAGES", "LANG"}) {
    if (name.empty()) name = process_environment(variable).value_or("");
  }
  return name.starts_with("zh") ? Language::kChinese : Language::kEnglish;
}

bool wants_colour(int fd) {
  return ::isatty(fd) != 0 && !process_environment("NO_COLOR") && process_environment("TERM") != "dumb";
}

Result<void> print(std::string_view text) {
  if (write_all(STDOUT_FILENO, text) || errno == EPIPE) return {};
  return fail_with_errno("standard output", "cannot write it");
}

Result<void> check_output_options(const Arguments& arguments, std::vector<PlannedOutput> outputs, bool may_fail) {
  std::erase_if(outputs, [&](const PlannedOutput& one) {
    return !arguments.has(one.path) || (one.path == "--output" && arguments.value(one.path) == "-");
  });
  for (PlannedOutput& one : outputs) one.path = *arguments.value(one.path);
  std::vector<std::string> inputs;
  for (const char* option : {"PATH", "FILE", "--load_from_file", "--topology", "--rules", "--secret-file"}) {
    for (std::string& path : arguments.values(option)) inputs.push_back(std::move(path));
  }
  for (const std::string& path : arguments.values("--rules")) note_input(path);
  return check_outputs(outputs, inputs, may_fail);
}

Result<int> deliver(const Report& report, const Arguments& arguments, std::optional<bool> fault_found) {
  const std::string file = arguments.value("--output").value_or("-");
  const std::string page = render(report, arguments, file == "-" && wants_colour(STDOUT_FILENO));
  if (const Result<void> written = file == "-" ? print(page) : write_output(file, output::kReport, page); !written) {
    return fail(written.error());
  }
  return exit_status(report, arguments, fault_found);
}

int exit_status(const Report& report, const Arguments& arguments, std::optional<bool> fault_found) {
  const Verdict& verdict = report.verdict;
  const bool fault = fault_found.value_or(verdict.outcome == Outcome::kFailed ||
                                          verdict.outcome == Outcome::kDegraded || !verdict.culprits.empty());
  return fault && arguments.has("--exit-code") ? kExitFault : kExitOk;
}

}  // namespace faultline
