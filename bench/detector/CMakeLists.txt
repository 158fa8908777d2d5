faultline_program(detector-scale SOURCES scale.cc ring.cc USES base live_detector live_net sim_detector)

faultline_program(detector-soak SOURCES soak.cc USES base live_detector live_net sim_detector)

add_executable(progress-cost progress_cost.c)
target_link_libraries(progress-cost PRIVATE faultline_shared)
