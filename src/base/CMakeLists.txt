faultline_layer(base LIBS nlohmann_json::nlohmann_json)
target_link_libraries(faultline_base PUBLIC fmt::fmt tl::expected Threads::Threads)
target_include_directories(faultline_base SYSTEM PRIVATE ${DATE_INCLUDE_DIR})
