graphport_expose_headers(converters)

# Files and protobuf encodings; knows nothing of the IR.
graphport_add_library(encodings FOLDERS io wire text
  PUBLIC absl::status absl::statusor absl::status_macros absl::strings absl::function_ref
         Threads::Threads
  PRIVATE absl::cleanup absl::str_format protobuf::libprotobuf utf8_range::utf8_validity
          ONNX::onnx_proto)
target_include_directories(graphport_encodings SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})

set(ge_proto ${CMAKE_CURRENT_SOURCE_DIR}/wire/ge.proto)
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated})

# The library embeds GE's schema as data, so it can share a process with another ge.proto.
add_custom_command(OUTPUT ${generated}/ge_descriptor_set.inc
  COMMAND protobuf::protoc -I${CMAKE_CURRENT_SOURCE_DIR}/wire -o${generated}/ge.desc ${ge_proto}
  COMMAND ${CMAKE_COMMAND} -DINPUT=${generated}/ge.desc -DOUTPUT=${generated}/ge_descriptor_set.inc
          -P ${CMAKE_CURRENT_SOURCE_DIR}/wire/embed.cmake
  DEPENDS ${ge_proto} wire/embed.cmake
  VERBATIM)
target_sources(graphport_encodings PRIVATE ${generated}/ge_descriptor_set.inc)
target_include_directories(graphport_encodings PRIVATE ${generated})

# libprotobuf's classes for GE ("ge.pb.h"): the oracle in tests and the peer in benchmarks.
add_custom_command(OUTPUT ${generated}/ge.pb.cc ${generated}/ge.pb.h
  COMMAND protobuf::protoc -I${CMAKE_CURRENT_SOURCE_DIR}/wire --cpp_out=${generated} ${ge_proto}
  DEPENDS ${ge_proto}
  VERBATIM)
add_library(graphport_ge_proto STATIC EXCLUDE_FROM_ALL ${generated}/ge.pb.cc)
target_compile_features(graphport_ge_proto PUBLIC cxx_std_20)
target_include_directories(graphport_ge_proto SYSTEM PUBLIC ${generated})
target_link_libraries(graphport_ge_proto PUBLIC protobuf::libprotobuf)

file(GLOB top_level_sources CONFIGURE_DEPENDS *.cc)
graphport_add_library(converters FOLDERS mapping weights ge ge_view om torchair onnx carry ops
  SOURCES ${top_level_sources}
  PUBLIC graphport::ir graphport::encodings
  PRIVATE absl::cleanup absl::crc32c absl::node_hash_map utf8_range::utf8_validity protobuf::libprotobuf ONNX::onnx
          ONNX::onnx_proto nlohmann_json::nlohmann_json)
target_include_directories(graphport_converters SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
set_source_files_properties(version.cc PROPERTIES
  COMPILE_DEFINITIONS GRAPHPORT_VERSION="${PROJECT_VERSION}")
