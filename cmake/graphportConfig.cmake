# For find_package(graphport). The libraries are static, so their users link these too.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
find_dependency(absl CONFIG)
find_dependency(Protobuf CONFIG)
find_dependency(ONNX CONFIG)
find_dependency(nlohmann_json CONFIG)
find_dependency(re2 CONFIG)

include(${CMAKE_CURRENT_LIST_DIR}/graphportTargets.cmake)
