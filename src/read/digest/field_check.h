// Finds, while compiling, a struct that has a member which fields.h does not list.
#pragma once

#include <cstddef>
#include <utility>

#include "read/digest/fields.h"

namespace faultline::digest_fields {

struct FieldCounter {
  constexpr void operator()(const char* /*name*/, auto /*member*/, Bounds /*bounds*/ = {}) { ++count; }
  constexpr void file(const char* /*name*/, auto /*node*/, auto /*path*/) { count += 2; }
  std::size_t count = 0;
};

template <std::size_t>
struct AnyMember {
  template <typename T>
  operator T() const&&;
};

template <typename T, std::size_t... kIndices>
constexpr bool has_members(std::index_sequence<kIndices...> /*indices*/) {
  return requires { T{AnyMember<kIndices>{}...}; };
}

template <typename T>
constexpr bool lists_every_member() {
  constexpr std::size_t kListed = [] {
    FieldCounter counter;
    fields(Of<T>{}, counter);
    return counter.count;
  }();
  return has_members<T>(std::make_index_sequence<kListed>()) &&
         !has_members<T>(std::make_index_sequence<kListed + 1>());
}

}  // namespace faultline::digest_fields
