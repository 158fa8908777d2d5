faultline_layer(diagnose_situation
  USES base diagnose_blame diagnose_causes diagnose_network diagnose_nodes diagnose_performance diagnose_runs knowledge
       knowledge_files model)
