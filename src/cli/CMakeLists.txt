faultline_layer(cli USES base base_output knowledge knowledge_files model read report report_html EXCLUDE main.cc)

faultline_program(faultline SOURCES main.cc USES ascend_fd base cli cli_ascend_fd cli_commands cli_parser)
