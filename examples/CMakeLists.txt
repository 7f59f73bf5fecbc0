foreach(program class_balance count_above iterate)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE cleave::cleave)
endforeach()

foreach(plugin count_above_plugin iterate_plugin)
  add_library(${plugin} MODULE ${plugin}.cpp)
  target_link_libraries(${plugin} PRIVATE cleave::cleave)
endforeach()
