faultline_layer(diagnose_causes USES base knowledge knowledge_files model)
