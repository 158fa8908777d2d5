find_package(ZLIB REQUIRED)
find_package(BZip2 REQUIRED)
pkg_check_modules(lzma REQUIRED IMPORTED_TARGET liblzma)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

faultline_layer(read_bytes
  USES base base_output model
  LIBS PkgConfig::archive PkgConfig::re2 PkgConfig::icu PkgConfig::icu_detector ZLIB::ZLIB BZip2::BZip2 PkgConfig::lzma
       PkgConfig::zstd)
