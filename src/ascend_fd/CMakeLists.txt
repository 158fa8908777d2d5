faultline_layer(ascend_fd
  USES base base_output diagnose diagnose_blame diagnose_causes diagnose_decide diagnose_network diagnose_nodes
       diagnose_performance diagnose_propose diagnose_runs diagnose_situation fabric fabric_health fabric_rails
       knowledge knowledge_files model model_fabric read read_ascend_fd read_bytes read_jobs read_lines read_nodes
       report_wording)
