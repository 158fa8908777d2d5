faultline_layer(base_output USES base LIBS PkgConfig::re2)
