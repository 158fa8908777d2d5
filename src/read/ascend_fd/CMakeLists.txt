faultline_layer(read_ascend_fd
  USES base knowledge knowledge_files knowledge_secrets model read_bytes read_jobs read_lines read_nodes)
