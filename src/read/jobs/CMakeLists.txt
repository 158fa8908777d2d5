faultline_layer(read_jobs USES base knowledge knowledge_files model read_bytes read_lines)
