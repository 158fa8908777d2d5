faultline_layer(report_wording
  USES base diagnose diagnose_blame diagnose_causes diagnose_decide diagnose_nodes diagnose_performance
       diagnose_propose diagnose_runs diagnose_situation fabric knowledge knowledge_files model read_bytes)
