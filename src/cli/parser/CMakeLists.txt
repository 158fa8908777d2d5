faultline_layer(cli_parser USES base cli LIBS CLI11::CLI11)
target_compile_definitions(faultline_cli_parser PRIVATE FAULTLINE_VERSION="${PROJECT_VERSION}")
