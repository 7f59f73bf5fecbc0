# The package stands in python/cleave of the build folder, so that PYTHONPATH=build/python finds it.
set(package ${PROJECT_BINARY_DIR}/python/cleave)

add_library(_calls MODULE module.cpp)
target_include_directories(_calls SYSTEM PRIVATE ${Python_INCLUDE_DIRS})
target_compile_options(_calls PRIVATE -Og)
target_link_libraries(_calls PRIVATE cleave cleave_internal nlohmann_json::nlohmann_json)
set_target_properties(_calls PROPERTIES PREFIX "" SUFFIX .abi3.so LIBRARY_OUTPUT_DIRECTORY ${package})
set_property(TARGET _calls APPEND PROPERTY INSTALL_RPATH $ORIGIN/lib)
add_dependencies(programs _calls)

file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/cleave cleave/*.py cleave/py.typed)
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/cleave/${module} ${package}/${module} SYMBOLIC)
endforeach()

if(SKBUILD)
  install(TARGETS _calls LIBRARY DESTINATION .)
endif()
