faultline_layer(diagnose
  USES base diagnose_blame diagnose_causes diagnose_decide diagnose_network diagnose_nodes diagnose_performance
       diagnose_propose diagnose_runs diagnose_situation fabric fabric_health fabric_rails knowledge knowledge_files
       model model_fabric read_ascend_fd read_bytes read_jobs read_lines read_own read_probe)
