faultline_layer(diagnose
  USES base diagnose_analysis diagnose_causes diagnose_network diagnose_nodes diagnose_performance fabric fabric_health
       fabric_rails knowledge knowledge_files model model_fabric read_ascend_fd read_bytes read_jobs read_lines
       read_probe)
