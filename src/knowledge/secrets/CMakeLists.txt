faultline_layer(knowledge_secrets USES base LIBS PkgConfig::re2)
