#include "ascend_fd/fault_label.h"

#include <algorithm>

#include "ascend_fd/site_rules.h"
#include "base/strings.h"
#include "read/ascend_fd/catalogue_codes.h"
#include "read/ascend_fd/cleaned.h"

namespace faultline::ascend_fd {
namespace {

std::string upper(std::string_view text) {
  std::string out(text);
  for (char& c : out) c = c >= 'a' && c <= 'z' ? static_cast<char>(c - 'a' + 'A') : c;
  return out;
}

FaultLabel label_by_rule(const Finding& finding, const Event* event) {
  const std::string_view family = before(finding.id, ".");
  FaultLabel label{.code = finding.id, .kind = "Software", .component = "AI Framework", .module = upper(family)};
  const Category category = finding.category;
  if (category == Category::kDeviceHardware) label.kind = "Hardware";
  if (category == Category::kUserCode || category == Category::kConfig) label.kind = "User";
  if (category == Category::kNetwork || category == Category::kLinkDegraded || category == Category::kCabling)
    label.kind = "Network";
  const Source source = event != nullptr ? event->source : Source::kService;
  if (source == Source::kCann || family == "cann" || family == "hccl") label.component = "CANN";
  if (source == Source::kHost) label.component = "HostOS";
  if (source == Source::kDevice || family.starts_with("npu")) label.component = "NPU";
  for (const auto& [own, component] : {std::pair{"bmc", "BMC"},
                                       {"switch", "Switch"},
                                       {"mindie", "MindIE"},
                                       {"mindcluster", "MindX"},
                                       {"vllm", "VLLM"}}) {
    if (family == own) label.component = component;
  }
  return label;
}

// ascend-fd builds these codes from the vendor's own. Empty for any other.
std::string catalogue_form_of(std::string_view code) {
  if (code.starts_with("0x") && code.size() == 10) return "0x" + upper(code.substr(2));
  if (code.starts_with("MIE")) return fmt::format("AISW_MindIE_ERRCODE_Common_{}", code);
  if (code.starts_with("ERR") && code.size() == 8) return fmt::format("AISW_PyTorch_ERRCODE_Common_{}", code);
  const bool is_of_cann = code.size() == 6 && contains("EWI", code.substr(0, 1)) && to_int(code.substr(2));
  return is_of_cann ? fmt::format("AISW_CANN_ERRCODE_Custom_{}", code) : "";
}

}  // namespace

FaultLabel fault_label(const Finding& finding, const Event* event, const Knowledge& knowledge, const Json& entity) {
  if (finding.id == kNoFaultCode) return {.code = finding.id};
  FaultLabel label = label_by_rule(finding, event);
  const Rule* rule = knowledge.find(finding.id);
  if (rule == nullptr) return label;
  const auto known = std::ranges::find(catalogue_codes(), finding.id, &CatalogueCode::rule);
  if (known != catalogue_codes().end()) {
    return {std::string(known->code), std::string(known->kind), std::string(known->component),
            std::string(known->module)};
  }
  if (const Json& own = entity["attribute"]; !own.is_null()) {
    return {std::string(entity_code_of(*rule)), std::string(own["class"].string()),
            std::string(own["component"].string()), std::string(own["module"].string())};
  }
  const std::string_view captured = captured_code(event);
  if (const std::string_view code = entity_code_of(*rule); !code.empty()) {
    label.code = contains(code, "ERRCODE") && !captured.empty() ? fmt::format("{}_{}", code, captured) : code;
  } else if (finding.id == kForeignEventRule && !captured.empty()) {
    label.code = captured;
  } else if (finding.id == "python.exception" && event != nullptr && event->captures.contains("key")) {
    const std::string& type = event->captures.at("key");
    label.code = "AISW_TRACEBACK_" + type.substr(type.rfind('.') + 1);
  } else if (event != nullptr) {
    const bool has_rows = !rule->table.empty() && !captured.empty();
    const Meaning meaning = knowledge.meaning(finding.id, event->captures).value_or(Meaning());
    for (const std::string& vendors : meaning.codes) {
      if (label.code == finding.id && !catalogue_form_of(vendors).empty()) label.code = catalogue_form_of(vendors);
    }
    if (label.code == finding.id && has_rows) label.code = fmt::format("{}:{}", finding.id, captured);
  }
  return label;
}

std::string_view log_kind_of(const Event& event) {
  const std::string_view path = event.quote.file;
  const std::string_view name = base_name(path);
  const auto first_in = [](std::string_view text, std::initializer_list<std::pair<const char*, const char*>> kinds,
                           const char* otherwise) {
    const auto* found = std::ranges::find_if(kinds, [&](const auto& one) { return contains(text, one.first); });
    return found == kinds.end() ? otherwise : found->second;
  };
  switch (event.source) {
    case Source::kCann:
      return name.starts_with("device-") ? "CANN_Device" : "CANN_Plog";
    case Source::kHost:
      return first_in(name, {{"vmcore", "OS-vmcore-dmesg"}, {"dmesg", "OS-dmesg"}, {"sysmonitor", "OS-sysmon"}}, "OS");
    case Source::kDevice:
      return first_in(
          path,
          {{"hisi_logs", "NPU_History"}, {"host_kernel", "NPU_Host"}, {"device-os", "NPU_OS"}, {"event_", "NPU_OS"}},
          "NPU_Device");
    case Source::kCluster:
      return first_in(path,
                      {{"noded", "NodeDLog"},
                       {"volcano-scheduler", "DL_Volcano_Scheduler"},
                       {"volcano-controller", "DL_Volcano_Controller"},
                       {"ascend-docker-runtime", "DL_Docker_Runtime"},
                       {"npu-exporter", "DL_Npu_Exporter"}},
                      "DL_DevicePlugin");
    case Source::kManagement:
      return first_in(path,
                      {{"AppDump", "BMCAppDumpLog"},
                       {"DeviceDump", "BMCDeviceDumpLog"},
                       {"LogDump", "BMCLogDumpLog"},
                       {"bmc", "BMCLogDumpLog"}},
                      "LCNELog");
    case Source::kState:
      return "";
    case Source::kService:
      break;
  }
  return first_in(name,
                  {{"vllm-", "PyMotor_vLLM_Log"},
                   {"mindie-motor", "PyMotor_vLLM_Log"},
                   {"mindie-", "MindIE"},
                   {"amct", "CANN_Amct"},
                   {"ttp_log", "MindIO"}},
                  "TrainLog");
}

std::string_view captured_code(const Event* event) {
  if (event == nullptr) return "";
  const auto code = event->captures.find("code");
  return code == event->captures.end() ? std::string_view() : code->second;
}

}  // namespace faultline::ascend_fd
