faultline_layer(diagnose_runs USES base model read_bytes read_jobs)
