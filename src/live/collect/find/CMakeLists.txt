faultline_layer(live_collect_find USES base base_process live_net model read_bytes read_jobs read_lines)
