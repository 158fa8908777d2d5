faultline_layer(diagnose_decide
  USES base diagnose_blame diagnose_causes diagnose_network diagnose_nodes diagnose_performance diagnose_propose
       diagnose_runs diagnose_situation knowledge knowledge_files model)
