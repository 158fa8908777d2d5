// report.css, which the build embeds.
#pragma once

namespace faultline::html {

extern const char* const kStyle;
extern const char* const kStyleHash;  // as a Content-Security-Policy names it

}  // namespace faultline::html
