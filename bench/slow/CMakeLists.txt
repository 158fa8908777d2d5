faultline_program(score_slow SOURCES score_slow.cc USES base diagnose_performance model read_bytes read_metrics)
