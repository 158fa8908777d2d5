faultline_layer(live_net TIMED USES base LIBS PkgConfig::sodium)
