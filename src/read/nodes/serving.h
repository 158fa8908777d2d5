// MindIE and vLLM: who each process is, which links between instances failed, and which files make up one instance.
#pragma once

#include "model/digest.h"
#include "read/jobs/dialect.h"

namespace faultline {

inline constexpr const char* kServingContainer = "serving.container";  // the address of the writer's container
inline constexpr const char* kServingMember = "serving.member";  // "ADDRESS INSTANCE [RANK]", of a container or device

[[nodiscard]] DialectKind serving();

// Whether any line was an inference service's.
[[nodiscard]] bool shows_serving(const Digest& digest);

// Gives each file of an inference instance that instance's name as its job, so that each gets a verdict of its own.
void name_instances(Digest& digest);

}  // namespace faultline
