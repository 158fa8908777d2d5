faultline_program(score_slow SOURCES score_slow.cc USES base diagnose_performance model read_bytes read_metrics)
set_target_properties(score_slow PROPERTIES EXCLUDE_FROM_ALL ON)
