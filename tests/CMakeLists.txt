find_package(GTest CONFIG REQUIRED)

# Defines the test program <name>_test from every *_test.cc in and below the given folders.
function(graphport_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "FOLDERS;LIBRARIES")
  list(TRANSFORM arg_FOLDERS APPEND "/*.cc")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${arg_FOLDERS})
  add_executable(${name}_test ${sources})
  graphport_configure(${name}_test)
  # Tests spend their time in the library; optimising them would only slow the build.
  target_compile_options(${name}_test PRIVATE -O0)
  target_link_libraries(${name}_test PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main
                        absl::status_matchers)
  add_test(NAME ${name} COMMAND ${name}_test)
endfunction()

graphport_expose_headers(tests)
