faultline_layer(report USES base model)
