// Spellings that HCCL's messages of all phases share.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/time.h"
#include "model/job_facts.h"
#include "read/jobs/fact_sink.h"

namespace faultline::hccl {

inline constexpr Duration kDefaultConnectTimeout = 120 * kSecond;
inline constexpr Duration kDefaultExecutionTimeout = 1836 * kSecond;

// "10.0.0.2/3" or "10.0.0.2%eth0": a host, and perhaps a physical device.
[[nodiscard]] Peer party(std::string_view text);
// "(server 10.0.0.2, device ID 3, device IP 29.0.0.4)", from where `text` starts.
[[nodiscard]] Peer party_in_words(std::string_view text);

// Error lines often say where their writer is, which matters when rotation has taken its start-up lines.
void note_own_place(const LogLine& line, const Peer& own, FactSink& sink);

// The operator that a tag such as "AllReduce_group_name_0" or "HcomAllGather_58_0" starts with; empty if none.
[[nodiscard]] std::string operation_of_tag(std::string_view tag);

// The name that facts give a communicator.
[[nodiscard]] std::string group_name(std::string_view identifier);

}  // namespace faultline::hccl
