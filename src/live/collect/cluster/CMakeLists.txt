find_package(ZLIB REQUIRED)

faultline_layer(live_collect_cluster
  USES base base_output base_process knowledge knowledge_files knowledge_secrets live_collect live_collect_find model
       read read_bytes read_digest
  LIBS PkgConfig::sodium ZLIB::ZLIB)
