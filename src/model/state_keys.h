// The attributes in which a transcript of device state is kept. Each file is read alone, and what changed between two
// of them is worked out later, from the digest.
#pragma once

namespace faultline::state {

inline constexpr const char* kPrefix = "state.";
inline constexpr const char* kCheck = "state.check.";  // and a rule's name; the value is kSound, or what is wrong
inline constexpr const char* kSound = "ok";
inline constexpr const char* kCounter = "state.counter.";  // and the counter's name
inline constexpr const char* kHealthCodes = "state.health-codes";
inline constexpr const char* kLinkChange = "state.link-change";  // "up" or "down", at the quote's own time
inline constexpr const char* kPciList = "state.pci-list";        // the bus ids that are listed
inline constexpr const char* kPciDevice = "state.pci-device";
inline constexpr const char* kBusId = "state.bus-id";
inline constexpr const char* kAddress = "state.address";
inline constexpr const char* kTls = "state.tls";
inline constexpr const char* kFolder = "state.folder";  // of hisi_logs, which the device `who.device` writes to

}  // namespace faultline::state
