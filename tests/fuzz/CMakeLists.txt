# Defines <name>_fuzzer. Without GRAPHPORT_BUILD_FUZZERS it is never linked, but clang-tidy still
# finds its compile command.
function(graphport_add_fuzzer name)
  if(GRAPHPORT_BUILD_FUZZERS)
    add_executable(${name}_fuzzer EXCLUDE_FROM_ALL ${name}_fuzzer.cc)
    target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name}_fuzzer OBJECT EXCLUDE_FROM_ALL ${name}_fuzzer.cc)
  endif()
  graphport_configure(${name}_fuzzer)
  target_link_libraries(${name}_fuzzer PRIVATE fuzz_oracle ${ARGN})
endfunction()

function(graphport_add_fuzz_support name)
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${ARGN})
  graphport_configure(${name})
  # Coverage of the tests' own code would only distract the search.
  if(GRAPHPORT_BUILD_FUZZERS)
    target_compile_options(${name} PRIVATE -fno-sanitize=fuzzer-no-link)
  endif()
  target_link_libraries(${name} PUBLIC graphport::encodings graphport_ge_proto ONNX::onnx_proto
                        absl::log_globals)
endfunction()

graphport_add_fuzz_support(fuzz_oracle ../converters/wire/oracle.cc
                           ../converters/wire/random_message.cc)
graphport_add_fuzz_support(fuzz_mutator mutate_fields.cc mutate_file.cc)

graphport_add_fuzzer(text)
graphport_add_fuzzer(wire)
graphport_add_fuzzer(load fuzz_mutator graphport::converters)
graphport_add_fuzzer(convert fuzz_mutator graphport::converters)
