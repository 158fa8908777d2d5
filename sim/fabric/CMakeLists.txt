faultline_layer(sim_fabric EXCLUDE main.cc)

faultline_program(simulate-fabric SOURCES main.cc USES base sim_fabric)
