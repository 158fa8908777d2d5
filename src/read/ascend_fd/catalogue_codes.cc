#include "read/ascend_fd/catalogue_codes.h"

#include <array>

namespace faultline::ascend_fd {

std::span<const CatalogueCode> catalogue_codes() {
  static constexpr auto kCodes = std::to_array<CatalogueCode>({
      {"cann.aicpu-failed", "AISW_CANN_Runtime_033", "Software/Hardware", "CANN", "RUNTIME"},
      {"cann.aicpu-timeout", "AISW_CANN_AICPU_13", "Software/User", "CANN", "AICPU"},
      {"cann.channel-broken", "AISW_CANN_Runtime_Drv_002", "Software/Hardware", "CANN", "RUNTIME/DRV"},
      {"cann.copy-failed", "AISW_CANN_Runtime_039", "Software/Hardware", "CANN", "RUNTIME"},
      {"cann.device-process-failed", "AISW_CANN_Runtime_056", "Software", "CANN", "RUNTIME"},
      {"cann.hbm-ecc", "0x80E01801", "Hardware", "NPU", "HBM"},
      {"cann.kernel-failed", "AISW_CANN_Runtime_032", "Software/Hardware", "CANN", "RUNTIME"},
      {"cann.notify-wait-failed", "AISW_CANN_Runtime_021", "Software", "CANN", "RUNTIME"},
      {"cann.streams-exhausted", "AISW_CANN_Runtime_012", "Software", "CANN", "RUNTIME"},
      {"cann.too-many-kernels", "AISW_CANN_Runtime_014", "Software", "CANN", "RUNTIME"},
      {"disk.file-system-error", "Comp_OS_Kernel_FS_02", "Software", "HostOS", "OS"},
      {"disk.io-error", "Comp_OS_HW_Stor_02", "Software", "HostOS", "OS"},
      {"hccl.device-port-in-use", "AISW_CANN_HCCL_013", "Software", "CANN", "HCCL"},
      {"hccl.ei0004", "AISW_CANN_ERRMSG_Custom_02", "Software", "CANN", "HCCL"},
      {"hccl.ei0006", "AISW_CANN_ERRMSG_Custom_04", "Software/Hardware", "CANN", "HCCL"},
      {"hccl.error-cqe", "AISW_CANN_HCCL_029", "Software/Hardware", "CANN", "HCCL"},
      {"hccl.host-port-in-use", "AISW_CANN_HCCL_013", "Software", "CANN", "HCCL"},
      {"hccl.link-timeout", "AISW_CANN_HCCL_017", "Software/Hardware", "CANN", "HCCL"},
      {"hccl.notify-timeout", "AISW_CANN_HCCL_027", "Software/Hardware", "CANN", "HCCL"},
      {"hccl.p2p-timeout", "AISW_CANN_HCCL_016", "Software", "CANN", "HCCL"},
      {"hccl.peer-closed", "AISW_CANN_HCCL_018", "Software", "CANN", "HCCL"},
      {"hccl.port-down", "AISW_CANN_HCCL_014", "Software", "CANN", "HCCL"},
      {"hccl.rank-table-unreadable", "AISW_CANN_HCCL_009", "Software", "CANN", "HCCL"},
      {"hccl.receive-timeout", "AISW_CANN_HCCL_018", "Software", "CANN", "HCCL"},
      {"hccl.root-reply-timeout", "AISW_CANN_HCCL_006", "Software", "CANN", "HCCL"},
      {"linux.conntrack-full", "Comp_OS_Custom_03", "Software", "HostOS", "OS"},
      {"linux.hard-lockup", "Comp_OS_Kernel_CPU_04", "Software", "HostOS", "OS"},
      {"linux.hung-task", "Comp_OS_Kernel_CPU_12", "Software", "HostOS", "OS"},
      {"linux.page-allocation", "Comp_OS_Kernel_Mem_04", "Software", "HostOS", "OS"},
      {"linux.rcu-stall", "Comp_OS_Kernel_CPU_06", "Software", "HostOS", "OS"},
      {"mindcluster.plugin-no-driver", "AISW_MindX_Device_Plugin_01", "Software", "MindX", "Device-plugin"},
      {"mindspore.undefined-name", "AISW_MindSpore_Compiler_01", "Software", "AI Framework", "Compiler"},
      {"npu-state.card-lost", "Comp_NPU_DRV_Custom_01", "Hardware", "NPU", "DRV"},
      {"npu-state.card-rejected", "Comp_NPU_DRV_Custom_02", "Software", "NPU", "DRV"},
      {"npu-state.driver-silent", "Comp_Network_Custom_06", "Network", "Network", "Network"},
      {"npu-state.link-down", "Comp_Network_Custom_01", "Network", "Network", "Network"},
      {"npu-state.memory-shrunk", "AISW_CANN_DRV_Custom_01", "Software", "CANN", "DRV"},
      {"npu-state.net-unhealthy", "Comp_Network_Custom_03", "Network", "Network", "Network"},
      {"npu-state.no-address", "Comp_Network_Custom_07", "Network", "Network", "Network"},
      {"npu-state.no-fec", "Comp_Network_Custom_02", "Network", "Network", "Network"},
      {"npu-state.optics-absent", "Comp_Network_Custom_05", "Network", "Network", "Network"},
      {"npu-state.optics-no-lock", "Comp_Network_Custom_10", "Network", "Network", "Network"},
      {"npu-state.optics-no-signal", "Comp_Network_Custom_09", "Network", "Network", "Network"},
      {"npu-state.optics-power", "Comp_Network_Custom_08", "Network", "Network", "Network"},
      {"npu.heartbeat-lost", "0x40F84E00", "Hardware", "NPU", "OS"},
      {"npu.port-signal-fault", "Comp_Network_Custom_11", "Network", "Network", "Network"},
      {"pcie.corrected-error", "Comp_OS_HW_PCIE_01", "Software", "HostOS", "OS"},
      {"python.port-in-use", "AISW_PyTorch_Init_05", "User", "AI Framework", "Environment"},
      {"torch-npu.environment-not-set", "AISW_PyTorch_Env_02", "User", "AI Framework", "Environment"},
      {"torch-npu.force-stop", "AISW_PyTorch_Train_33", "User", "AI Framework", "ModelScript"},
      {"torch-npu.out-of-memory", "AISW_Framework_Custom_01", "User", "AI Framework", "Vm"},
      {"torch-npu.tensor-not-contiguous", "AISW_PyTorch_Train_06", "User", "AI Framework", "ModelScript"},
      {"vllm.no-cache-memory", "AISW_VLLM_ENGINE_001", "Software", "VLLM", "engine"},
  });
  return kCodes;
}

}  // namespace faultline::ascend_fd
