faultline_layer(diagnose_performance USES base model)
