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
  target_link_libraries(${name}_test PRIVATE ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  add_test(NAME ${name} COMMAND ${name}_test)
endfunction()

graphport_expose_headers(tests)

graphport_add_test(encodings FOLDERS converters/text converters/wire
  LIBRARIES graphport::encodings graphport_ge_proto ONNX::onnx_proto absl::log_globals
            absl::str_format)
# ONNX's Python package, which holds its test models, shares a prefix with its library.
file(GLOB onnx_test_data ${ONNX_DIR}/../../python3.*/site-packages/onnx/backend/test/data)
list(POP_FRONT onnx_test_data onnx_test_folder)
target_compile_definitions(encodings_test PRIVATE GRAPHPORT_ONNX_TEST_DATA="${onnx_test_folder}")

graphport_add_test(ir FOLDERS ir LIBRARIES graphport::ir)
graphport_add_test(model_io FOLDERS converters/model_io LIBRARIES graphport::converters)
graphport_add_test(passes FOLDERS passes LIBRARIES graphport::passes)

option(GRAPHPORT_BUILD_FUZZERS "Link the fuzzers with libFuzzer, as the preset fuzz does" OFF)
add_subdirectory(fuzz)
