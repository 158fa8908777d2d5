faultline_layer(read_ascend_fd USES base knowledge knowledge_files model read_bytes read_jobs read_lines read_nodes)
