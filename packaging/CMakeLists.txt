# What `cmake --install` installs beside the C library. scripts/package takes it by its components.
include(GNUInstallDirs)
add_subdirectory(static)

install(TARGETS faultline COMPONENT program)

# The name ascend-fd is kept off the usual PATH, where a real one may be.
set(alias_folder ${CMAKE_INSTALL_LIBEXECDIR}/faultline)
file(RELATIVE_PATH way_back ${CMAKE_INSTALL_FULL_LIBEXECDIR}/faultline ${CMAKE_INSTALL_FULL_BINDIR}/faultline)
file(CREATE_LINK ${way_back} ${CMAKE_CURRENT_BINARY_DIR}/ascend-fd SYMBOLIC)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ascend-fd DESTINATION ${alias_folder} COMPONENT extras)

# A cross build has no shared libraries to link the usual program with.
set(describer faultline)
if(CMAKE_CROSSCOMPILING)
  set(describer faultline_static)
endif()
set(described "")
macro(install_description form name folder)
  add_custom_command(OUTPUT ${name} COMMAND ${describer} describe ${form} > ${name} DEPENDS ${describer} VERBATIM)
  list(APPEND described ${CMAKE_CURRENT_BINARY_DIR}/${name})
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name} DESTINATION ${folder} COMPONENT extras)
endmacro()
install_description(man faultline.1 ${CMAKE_INSTALL_MANDIR}/man1)
install_description(bash faultline ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install_description(zsh _faultline ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
install_description(fish faultline.fish ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
add_custom_target(manual ALL DEPENDS ${described})

install(FILES ../README.md ../README.zh.md ../CHANGELOG.md TYPE DOC COMPONENT extras)
install(DIRECTORY ../docs ../examples TYPE DOC USE_SOURCE_PERMISSIONS COMPONENT extras)
