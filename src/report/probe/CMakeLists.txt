faultline_layer(report_probe USES base model)
