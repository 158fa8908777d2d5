faultline_layer(diagnose
  USES base diagnose_blame diagnose_causes diagnose_decide diagnose_nodes diagnose_performance diagnose_propose
       diagnose_runs diagnose_situation fabric knowledge knowledge_files model read_ascend_fd read_bytes read_jobs
       read_lines read_own)
