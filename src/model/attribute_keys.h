// The keys of the attributes that the analysis of a job understands.
#pragma once

namespace faultline::attribute {

inline constexpr const char* kHostAddress = "address.host";
inline constexpr const char* kDeviceAddress = "address.device";  // unique in the cluster
inline constexpr const char* kLocalAddress = "address.local";    // repeats on every node
inline constexpr const char* kInterface = "interface";           // of the host address
inline constexpr const char* kPhysicalDevice = "device.physical";
inline constexpr const char* kBusId = "device.bus_id";
inline constexpr const char* kConnectTimeout = "timeout.connect";  // seconds
inline constexpr const char* kExecutionTimeout = "timeout.execution";
inline constexpr const char* kWorldSize = "job.size";
inline constexpr const char* kJobId = "job.id";
// Some of what its writer wrote is lost, so its silence says nothing.
inline constexpr const char* kReadInPart = "job.read_in_part";
// A later attempt in its file begins with its line.
inline constexpr const char* kRestart = "job.restart";
// The number of the attempt that holds its line, from 0. Given only where earlier attempts were not kept.
inline constexpr const char* kAttemptNumber = "job.attempt";

// Ranks cannot connect unless they agree on it.
inline constexpr const char* kTls = "agree.TLS";
// Ranks that connect by local addresses must be in the same one.
inline constexpr const char* kLocalDomain = "local.domain";

}  // namespace faultline::attribute
