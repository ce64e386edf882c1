find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cc)
nanobind_add_module(graphport_python NB_STATIC NB_SUPPRESS_WARNINGS ${sources})
graphport_configure(graphport_python)
target_link_libraries(graphport_python PRIVATE graphport::tools ONNX::onnx)
# The libraries' symbols stay private, so the module cannot clash with another in its process.
target_link_options(graphport_python PRIVATE LINKER:--exclude-libs,ALL)

# The build tree has the whole package, so that `python` in it can be put on PYTHONPATH.
set(package ${PROJECT_BINARY_DIR}/python/graphport)
set_target_properties(graphport_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/graphport graphport/*.*)
foreach(file IN LISTS files)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/graphport/${file} ${package}/${file} SYMBOLIC)
endforeach()
