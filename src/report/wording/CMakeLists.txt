faultline_layer(report_wording
  USES base diagnose diagnose_blame diagnose_causes diagnose_decide diagnose_network diagnose_nodes
       diagnose_performance diagnose_propose diagnose_runs diagnose_situation fabric fabric_health fabric_rails
       fabric_report knowledge knowledge_files model model_fabric report_probe
  TEST_USES read_bytes read_fabric read_fabric_formats sim_fabric)
