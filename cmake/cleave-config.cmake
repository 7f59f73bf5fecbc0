include(CMakeFindDependencyMacro)
find_dependency(cereal)
include(${CMAKE_CURRENT_LIST_DIR}/cleave-targets.cmake)
