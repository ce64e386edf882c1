graphport_expose_headers(ir)
graphport_add_library(ir FOLDERS .
  PUBLIC absl::status absl::statusor absl::status_macros absl::strings absl::flat_hash_map
         absl::flat_hash_set absl::inlined_vector absl::function_ref)
