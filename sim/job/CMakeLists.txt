faultline_layer(sim_job USES base base_output model EXCLUDE main.cc)

faultline_program(simulate-job SOURCES main.cc USES base model sim_job)
