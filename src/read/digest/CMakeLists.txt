faultline_layer(read_digest USES base knowledge_secrets model read_bytes LIBS PkgConfig::deflate)
