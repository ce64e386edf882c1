graphport_expose_headers(tools)

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cc)
add_executable(graphport ${cli_sources})
graphport_configure(graphport)
target_link_libraries(graphport PRIVATE graphport::converters CLI11::CLI11)
