faultline_layer(model_fabric USES base model)
