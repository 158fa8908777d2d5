faultline_layer(cli_ascend_fd
  USES ascend_fd base base_output cli cli_parser knowledge knowledge_files model read read_ascend_fd read_bytes
       read_digest read_jobs read_lines report)
