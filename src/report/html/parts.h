// The parts of the page. Each writes nothing if it has nothing to show; html_report.cc gives them their headings.
#pragma once

#include <span>

#include "model/grid.h"
#include "model/report.h"
#include "model/run_picture.h"
#include "report/html/markup.h"
#include "report/html/standing.h"

namespace faultline::html {

void write_chain(Markup& page, std::span<const ChainStep> chain);
// The first `unfolded` show their surrounding lines from the start.
void write_quotes(Markup& page, std::span<const Quote> quotes, Bound bound, std::size_t unfolded);
void write_advice(Markup& page, std::span<const Text> advice);

void write_causes(Markup& page, const Report& report);
void write_other_findings(Markup& page, const Report& report);
void write_charts(Markup& page, std::span<const Finding> findings);

void write_node_map(Markup& page, const RunPicture& picture, const Standings& standings);
void write_wait_diagram(Markup& page, const RunPicture& picture, const Standings& standings);
void write_timeline(Markup& page, const RunPicture& picture, const Standings& standings,
                    std::span<const ChainStep> chain);

void write_grid(Markup& page, const Grid& grid, std::size_t most_bytes);

void write_jobs(Markup& page, std::span<const JobVerdict> jobs);
void write_coverage(Markup& page, const Report& report);

}  // namespace faultline::html
