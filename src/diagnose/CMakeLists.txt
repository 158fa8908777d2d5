faultline_layer(diagnose
  USES base diagnose_analysis diagnose_causes diagnose_nodes diagnose_performance diagnose_runs fabric knowledge
       knowledge_files live_probe model read_ascend_fd read_bytes read_jobs read_lines read_own)
