faultline_layer(diagnose_nodes
  USES base diagnose_causes knowledge knowledge_files model read_bytes read_jobs read_lines read_nodes
  TEST_USES read)
