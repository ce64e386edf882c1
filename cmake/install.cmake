# What `cmake --install` installs, and what goes into a wheel.

set_target_properties(graphport PROPERTIES INSTALL_RPATH "$ORIGIN/../lib"
                      INSTALL_RPATH_USE_LINK_PATH ON)

if(SKBUILD)
  # The module lies in <prefix>/lib/python3.x/site-packages/graphport.
  set_target_properties(graphport_python PROPERTIES INSTALL_RPATH "$ORIGIN/../../.."
                        INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS graphport_python DESTINATION graphport)
  install(TARGETS graphport DESTINATION ${SKBUILD_SCRIPTS_DIR})
  return()
endif()

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

foreach(name ir encodings converters passes tools)
  set_target_properties(graphport_${name} PROPERTIES EXPORT_NAME ${name})
  install(TARGETS graphport_${name} EXPORT graphport INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
endforeach()
install(TARGETS graphport)
install(DIRECTORY ir converters passes tools DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/graphport
        FILES_MATCHING PATTERN "*.h" PATTERN cli EXCLUDE PATTERN python EXCLUDE)
install(FILES LICENSE TYPE DOC)

set(config_dir ${CMAKE_INSTALL_LIBDIR}/cmake/graphport)
write_basic_package_version_file(graphportConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT graphport NAMESPACE graphport:: FILE graphportTargets.cmake DESTINATION ${config_dir})
install(FILES cmake/graphportConfig.cmake ${PROJECT_BINARY_DIR}/graphportConfigVersion.cmake
        DESTINATION ${config_dir})
