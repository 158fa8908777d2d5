faultline_layer(cli_commands
  USES ascend_fd base base_output cli cli_ascend_fd cli_live cli_manual diagnose diagnose_blame diagnose_causes
       diagnose_decide diagnose_network diagnose_nodes diagnose_performance diagnose_propose diagnose_runs
       diagnose_situation fabric fabric_health fabric_ibdiagnet fabric_rails fabric_report knowledge knowledge_files
       live_collect live_net model model_fabric read read_bytes read_digest read_fabric report report_wording)
target_compile_definitions(faultline_cli_commands PRIVATE FAULTLINE_VERSION="${PROJECT_VERSION}")
