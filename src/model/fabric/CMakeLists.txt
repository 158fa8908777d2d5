faultline_layer(model_fabric USES base knowledge_secrets model)
