add_executable(text_format_peer peers/text_format_peer.cc)
graphport_configure(text_format_peer)
target_link_libraries(text_format_peer PRIVATE graphport_ge_proto)

add_executable(schema_peer peers/schema_peer.cc)
graphport_configure(schema_peer)
target_link_libraries(schema_peer PRIVATE ONNX::onnx)

find_package(benchmark CONFIG REQUIRED)
add_executable(library_bench library_bench.cc)
graphport_configure(library_bench)
target_link_libraries(library_bench PRIVATE graphport::converters benchmark::benchmark)

add_executable(streams_bench streams_bench.cc)
graphport_configure(streams_bench)
target_link_libraries(streams_bench PRIVATE graphport::converters graphport::passes
                      benchmark::benchmark)

add_executable(cleanup_bench cleanup_bench.cc)
graphport_configure(cleanup_bench)
target_link_libraries(cleanup_bench PRIVATE graphport::tools benchmark::benchmark)

add_executable(control_flow_bench control_flow_bench.cc)
graphport_configure(control_flow_bench)
target_link_libraries(control_flow_bench PRIVATE graphport::passes benchmark::benchmark_main)
