faultline_layer(live_net TIMED USES base base_output LIBS PkgConfig::sodium)
