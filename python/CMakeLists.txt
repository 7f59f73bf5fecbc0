# The package stands in python/cleave of the build folder, so that PYTHONPATH=build/python finds it.
set(package ${PROJECT_BINARY_DIR}/python/cleave)

nanobind_add_module(_native STABLE_ABI NB_SUPPRESS_WARNINGS module.cpp)
target_link_libraries(_native PRIVATE cleave cleave_internal nlohmann_json::nlohmann_json)
set_target_properties(_native PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
set_property(TARGET _native APPEND PROPERTY INSTALL_RPATH $ORIGIN/lib)
target_compile_options(nanobind-static-abi3 PRIVATE -w)
add_dependencies(programs _native)

file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/cleave cleave/*.py cleave/*.pyi cleave/py.typed)
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/cleave/${module} ${package}/${module} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS _native LIBRARY DESTINATION .)
endif()
