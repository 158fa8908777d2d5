// ascend-fd's names for what has another name here: the codes of its catalogue, and the keys of versions.
#pragma once

#include <array>
#include <span>
#include <string_view>
#include <utility>

namespace faultline::ascend_fd {

struct CatalogueCode {
  std::string_view rule;
  std::string_view code;
  std::string_view kind;  // its "class"
  std::string_view component;
  std::string_view module;
};

// The faults that have a rule of the same meaning. A code may stand for several rules, but a rule has one code.
[[nodiscard]] std::span<const CatalogueCode> catalogue_codes();

// Each with the component whose attribute is "version.COMPONENT".
inline constexpr auto kVersionKeys = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"driver_version", "driver"},
    {"firm_version", "firmware"},
    {"nnae_version", "nnae"},
    {"cann_version", "cann"},
    {"pytorch_version", "torch"},
    {"torch_npu_version", "torch-npu"},
    {"mindspore_version", "mindspore"},
});

}  // namespace faultline::ascend_fd
