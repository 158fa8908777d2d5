faultline_layer(read_lines USES base model LIBS PkgConfig::vectorscan)
