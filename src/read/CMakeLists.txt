faultline_layer(read
  USES base knowledge knowledge_files knowledge_secrets model model_fabric read_ascend_fd read_bytes read_digest
       read_fabric read_fabric_formats read_jobs read_lines read_metrics read_nodes read_own read_probe)
