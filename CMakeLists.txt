cmake_minimum_required(VERSION 3.25)
project(graphport VERSION 0.1.0 LANGUAGES CXX)

option(GRAPHPORT_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(GRAPHPORT_BUILD_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(GRAPHPORT_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)

set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

find_package(Threads REQUIRED)
find_package(absl CONFIG REQUIRED)
find_package(Protobuf CONFIG REQUIRED)
find_package(ONNX CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(re2 CONFIG REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)

include(cmake/targets.cmake)

add_subdirectory(ir)
add_subdirectory(converters)
add_subdirectory(passes)
add_subdirectory(tools)

if(GRAPHPORT_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(GRAPHPORT_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
