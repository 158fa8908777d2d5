faultline_layer(fabric_ibdiagnet USES base base_output fabric_rails model model_fabric LIBS PkgConfig::re2)
