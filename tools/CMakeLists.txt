graphport_expose_headers(tools)

# Only ONNX Runtime's headers are needed to build. The library is loaded when a command uses it.
find_path(ONNXRUNTIME_INCLUDE_DIR onnxruntime_cxx_api.h
          PATH_SUFFIXES onnxruntime onnxruntime/core/session)
graphport_add_library(tools FOLDERS pipeline runtime tuning inspect batch
  PUBLIC graphport::converters graphport::passes
  PRIVATE absl::str_format protobuf::libprotobuf ONNX::onnx ONNX::onnx_proto re2::re2
          nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_include_directories(graphport_tools SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
if(ONNXRUNTIME_INCLUDE_DIR)
  target_include_directories(graphport_tools SYSTEM PRIVATE ${ONNXRUNTIME_INCLUDE_DIR})
  target_compile_definitions(graphport_tools PRIVATE GRAPHPORT_HAS_ONNXRUNTIME)
endif()

# `view` runs this Graphviz even if its environment is not active, or else the one on the PATH.
find_program(DOT_PROGRAM dot)
set_source_files_properties(inspect/view/graphviz.cc PROPERTIES
                            COMPILE_DEFINITIONS "GRAPHPORT_DOT_PROGRAM=\"${DOT_PROGRAM}\"")

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cc)
add_executable(graphport ${cli_sources})
graphport_configure(graphport)
target_compile_definitions(graphport PRIVATE CLI11_COMPILE)
# These files only parse flags and print, and their libraries are slow to optimise.
target_compile_options(graphport PRIVATE $<$<CONFIG:Release>:-O1>)
target_link_libraries(graphport PRIVATE graphport::tools CLI11::CLI11 nlohmann_json::nlohmann_json
                      absl::str_format utf8_range::utf8_validity)
