find_package(ZLIB REQUIRED)

faultline_layer(live_collect TIMED
  USES base base_process fabric knowledge knowledge_files live_net live_record model read read_bytes read_digest
       read_jobs read_lines read_metrics
  LIBS PkgConfig::archive PkgConfig::re2 PkgConfig::sodium ZLIB::ZLIB
  TEST_USES read_own)
set_source_files_properties(clean_many.cc PROPERTIES COMPILE_DEFINITIONS FAULTLINE_VERSION="${PROJECT_VERSION}")
