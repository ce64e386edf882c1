# Helpers that give every target the same language level, warnings and include path.

set(GRAPHPORT_INCLUDE_DIR ${PROJECT_BINARY_DIR}/include)
file(MAKE_DIRECTORY ${GRAPHPORT_INCLUDE_DIR}/graphport)

# Makes the top-level folder `name` includable as "graphport/<name>/...".
function(graphport_expose_headers name)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${name} ${GRAPHPORT_INCLUDE_DIR}/graphport/${name} SYMBOLIC)
endfunction()

function(graphport_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${GRAPHPORT_INCLUDE_DIR}>)
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wno-missing-field-initializers
                         -Wno-sign-compare -fno-semantic-interposition)
  set_target_properties(${target} PROPERTIES COMPILE_WARNING_AS_ERROR ${GRAPHPORT_WARNINGS_AS_ERRORS})
endfunction()

# Defines graphport::<name> from every source file in and below the given folders.
function(graphport_add_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;SOURCES;PUBLIC;PRIVATE")
  list(TRANSFORM arg_FOLDERS APPEND "/*.cc")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${arg_FOLDERS})
  add_library(graphport_${name} STATIC ${sources} ${arg_SOURCES})
  add_library(graphport::${name} ALIAS graphport_${name})
  graphport_configure(graphport_${name})
  target_link_libraries(graphport_${name} PUBLIC ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
endfunction()
