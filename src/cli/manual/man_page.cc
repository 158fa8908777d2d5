#include <fmt/core.h>

#include "base/sequences.h"
#include "base/strings.h"
#include "cli/manual/manual.h"

namespace faultline::manual {
namespace {

constexpr std::string_view kOpening = R"(.SH NAME
faultline \- tell which rank, node or link broke or slowed a distributed job
.SH SYNOPSIS
.B faultline
.I COMMAND
.RI [ OPTION ...]
.br
.B faultline
.RI [ COMMAND ]
.B \-\-help
.br
.B faultline \-\-version
.SH DESCRIPTION
faultline names the culprit of a failed or slow training, inference or HPC job, says why, and says what to do.
Reports go to standard output, in English or Chinese; progress and warnings go to standard error.
.SH COMMANDS
)";

constexpr std::string_view kClosing = R"(.SH EXIT STATUS
.TP
.B 0
A report was made, whatever it says.
.TP
.B 1
With \fB\-\-exit\-code\fR, a fault was found.
.TP
.B 2
The call was wrong, or no input could be read.
.PP
\fBrun\fR and \fBrecord\fR exit as their command did.
.SH ENVIRONMENT
.TP
.BR LC_ALL ", " LC_MESSAGES ", " LANG
The language, unless \fB\-\-lang\fR is given.
.TP
.B NO_COLOR
Turns colour and progress bars off.
.TP
.BR FAULTLINE_SECRET ", " FAULTLINE_SECRET_FILE
The secret that the ranks of one \fBrun\fR or \fBprobe\fR share.
.SH FILES
.TP
.I ~/.local/state/faultline/key
Your key for a \fBrun\fR or \fBprobe\fR that has no secret; under \fBXDG_STATE_HOME\fR if that is set.
.TP
.I ~/.config/faultline/rules/
Your own rules; under \fBXDG_CONFIG_HOME\fR if that is set.
.TP
.I PREFIX/share/doc/faultline/
The manual, a page for each task.
)";

// Text that stays text: no request, escape or typographic dash or quote.
std::string roff(std::string_view text) {
  std::string escaped = replace_all(std::string(text), "\\", "\\e");
  for (const auto& [from, to] :
       {std::pair{"-", "\\-"}, {"'", "\\(aq"}, {"`", "\\(ga"}, {"~", "\\(ti"}, {"^", "\\(ha"}}) {
    escaped = replace_all(escaped, from, to);
  }
  return escaped.starts_with('.') ? "\\&" + escaped : escaped;
}

std::string bold(std::string_view text) { return "\\fB" + roff(text) + "\\fR"; }
std::string italic(std::string_view text) { return "\\fI" + roff(text) + "\\fR"; }

std::string value_in_roff(const Option& flag) {
  if (flag.value.empty()) return "";
  return ' ' + (flag.choices.empty() ? italic(flag.value) : bold(join(flag.choices, "|")));
}

std::string synopsis(const Topic& topic) {
  std::string line = bold(topic.path);
  if (!topic.subcommands.empty()) line += ' ' + italic("COMMAND");
  if (!topic.flags.empty()) line += " [" + italic("OPTION") + "...]";
  for (const Option& flag : topic.flags) {
    if (flag.required) line += ' ' + bold(spellings_of(flag).front()) + value_in_roff(flag);
  }
  for (const Option& positional : topic.positionals) {
    const std::string words = italic(positional.name) + (positional.many ? "..." : "");
    line += ' ' + (positional.required ? words : '[' + words + ']');
  }
  return line;
}

// Indented lines are examples, and keep their form.
std::string paragraphs(std::string_view details) {
  std::string page;
  std::string_view previous;
  for (const std::string_view line : split(details, '\n')) {
    const bool is_example = line.starts_with(' ');
    const bool was_example = previous.starts_with(' ');
    if (was_example && !is_example) page += ".EE\n";
    if (!line.empty() && (previous.empty() || is_example != was_example)) page += is_example ? ".PP\n.EX\n" : ".PP\n";
    if (!line.empty()) page += roff(line) + '\n';
    previous = line;
  }
  return previous.starts_with(' ') ? page + ".EE\n" : page;
}

std::string section(const Topic& topic) {
  std::string page = fmt::format(".SS {}\n{}\n.PP\n{}.\n", roff(after(topic.path, " ")), synopsis(topic),
                                 roff(topic.command->summary));
  for (const Option& positional : topic.positionals) {
    page += fmt::format(".TP\n{}\n{}\n", italic(positional.name), roff(positional.help));
  }
  for (const Option& flag : topic.flags) {
    std::vector<std::string> names = spellings_of(flag);
    for (std::string& name : names) name = bold(name);
    page += fmt::format(".TP\n{}{}\n{}\n", join(names, ", "), value_in_roff(flag), roff(flag.help));
  }
  return page + paragraphs(topic.command->details);
}

}  // namespace

std::string man_page(const std::vector<Topic>& topics, std::string_view version) {
  // Without a date, so that every build writes the same page.
  std::string page = fmt::format(".TH FAULTLINE 1 \"\" \"faultline {}\"\n.nh\n.ad l\n{}", version, kOpening);
  for (const Topic& topic : std::span(topics).subspan(1)) page += section(topic);
  return page.append(kClosing);
}

}  // namespace faultline::manual
