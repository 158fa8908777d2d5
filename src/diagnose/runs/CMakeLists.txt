faultline_layer(diagnose_runs USES base model)
