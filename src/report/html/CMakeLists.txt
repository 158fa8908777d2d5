faultline_layer(report_html USES base model report)

set(style ${CMAKE_CURRENT_BINARY_DIR}/style.cc)
add_custom_command(OUTPUT ${style}
                   COMMAND ${CMAKE_COMMAND} -DINPUT=report.css -DOUTPUT=${style} -P EmbedStyle.cmake
                   DEPENDS report.css EmbedStyle.cmake WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
                   COMMENT "Embedding the report's style" VERBATIM)
target_sources(faultline_report_html PRIVATE ${style})
