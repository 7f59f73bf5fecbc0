add_executable(class_balance class_balance.cpp)
target_link_libraries(class_balance PRIVATE cleave::cleave)
