faultline_layer(knowledge_files USES base model EXCLUDE pack_rules_main.cc)
target_include_directories(faultline_knowledge_files PRIVATE ${TOMLPLUSPLUS_INCLUDE_DIR})

faultline_program(pack_rules SOURCES pack_rules_main.cc USES base knowledge_files model)
