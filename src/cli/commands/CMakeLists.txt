faultline_layer(cli_commands
  USES ascend_fd base base_output cli cli_ascend_fd cli_live cli_manual diagnose diagnose_analysis fabric fabric_health
       fabric_ibdiagnet fabric_rails fabric_report knowledge knowledge_files live_collect live_net model model_fabric
       read read_bytes read_digest read_fabric report)
target_compile_definitions(faultline_cli_commands PRIVATE FAULTLINE_VERSION="${PROJECT_VERSION}")
