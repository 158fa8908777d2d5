// The events of one line: the rules that it matches, or else a Python exception, or else an error that no rule knows.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "knowledge/knowledge.h"
#include "read/jobs/tracebacks.h"

namespace faultline {

// `understood` says that a dialect has read the line. Quotes have no file yet.
[[nodiscard]] std::vector<Event> events_of(const LogLine& line, Source source, const TracebackPart& part,
                                           bool understood, std::span<const std::size_t> candidate_rules,
                                           const Knowledge& knowledge, const Surroundings& around = {});

// The message with what varies (numbers, addresses, quoted names, paths) replaced by '#', so that its like are equal.
[[nodiscard]] std::string template_of(std::string_view message);

}  // namespace faultline
