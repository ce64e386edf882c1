graphport_expose_headers(converters)

# Files and protobuf encodings; knows nothing of the IR.
graphport_add_library(encodings FOLDERS io wire text
  PUBLIC absl::status absl::statusor absl::status_macros absl::strings absl::function_ref
         Threads::Threads
  PRIVATE absl::flat_hash_map protobuf::libprotobuf ONNX::onnx_proto)
target_include_directories(graphport_encodings SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
