foreach(program class_balance count_above)
  add_executable(${program} ${program}.cpp)
  target_link_libraries(${program} PRIVATE cleave::cleave)
endforeach()

add_library(count_above_plugin MODULE count_above_plugin.cpp)
target_link_libraries(count_above_plugin PRIVATE cleave::cleave)
