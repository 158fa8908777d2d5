faultline_program(probe_curve SOURCES curve.cc USES base live_probe model sim_probe)
