find_package(ZLIB REQUIRED)
faultline_layer(read_digest USES base model read_bytes LIBS ZLIB::ZLIB)
