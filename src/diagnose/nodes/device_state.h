// Turns the readings of device state, taken before and after a job, into events.
#pragma once

#include <span>
#include <vector>

#include "knowledge/knowledge.h"
#include "model/event.h"

namespace faultline {

// From the attributes of state_keys.h. One transcript alone is judged as far as it can be.
[[nodiscard]] std::vector<Event> judge_device_state(std::span<const Attribute> attributes, const Knowledge& knowledge);

}  // namespace faultline
