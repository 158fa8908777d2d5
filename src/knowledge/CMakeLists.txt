faultline_layer(knowledge USES base knowledge_files model LIBS PkgConfig::re2)

# Parsing TOML would cost every run more than reading a small log does, so a program of the build turns the rule files
# into one string of bytes. When cross-compiling, CMake runs it under CMAKE_CROSSCOMPILING_EMULATOR.
file(GLOB rule_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/rules/*/*.toml)
list(SORT rule_files COMPARE FILE_BASENAME)
list(TRANSFORM rule_files PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE rule_paths)
set(packed ${CMAKE_CURRENT_BINARY_DIR}/packed_rules.cc)
add_custom_command(OUTPUT ${packed} COMMAND pack_rules ${packed} ${rule_files} DEPENDS pack_rules ${rule_paths}
                   WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMENT "Packing the built-in rules" VERBATIM)
target_sources(faultline_knowledge PRIVATE ${packed})
set_source_files_properties(${packed} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
