faultline_layer(read
  USES base fabric knowledge knowledge_files model read_ascend_fd read_bytes read_digest read_jobs read_lines
       read_metrics read_nodes read_own)
