add_executable(custom_pass custom_pass.cc)
graphport_configure(custom_pass)
target_link_libraries(custom_pass PRIVATE graphport::converters graphport::passes)
