faultline_layer(read_digest USES base model read_bytes LIBS PkgConfig::deflate)
