faultline_layer(read_nodes USES base model read_bytes read_jobs read_lines)
