faultline_layer(ascend_fd
  USES base base_output diagnose diagnose_analysis diagnose_blame diagnose_nodes knowledge knowledge_files model read
       read_ascend_fd read_bytes read_jobs read_lines read_nodes)
