# A second program, so that the first can stay static and free of any one site's MPI library.
option(FAULTLINE_MPI "Also build faultline-mpi, whose probe can measure through MPI" OFF)
if(FAULTLINE_MPI)
  find_package(MPI REQUIRED COMPONENTS C)
  faultline_program(faultline-mpi
    SOURCES main.cc mpi_transport.cc
    USES base cli cli_commands cli_parser live_net live_probe live_probe_agent model)
  target_compile_definitions(faultline-mpi PRIVATE OMPI_SKIP_MPICXX MPICH_SKIP_MPICXX)
  target_link_libraries(faultline-mpi PRIVATE MPI::MPI_C)
endif()
