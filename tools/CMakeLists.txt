# Nothing here runs for each row.
add_compile_options(-Og)

add_library(cleave_terminal STATIC command_line.cpp log.cpp signals.cpp terminal.cpp)
target_link_libraries(cleave_terminal PUBLIC cleave cleave_internal nlohmann_json::nlohmann_json
                                      PRIVATE CLI11::CLI11 spdlog::spdlog)
compile_in_batches(cleave_terminal)

add_executable(cleave_command cleave.cpp command.cpp completion.cpp prompt.cpp shell.cpp show.cpp show_models.cpp words.cpp)
set_target_properties(cleave_command PROPERTIES OUTPUT_NAME cleave)
target_link_libraries(cleave_command PRIVATE cleave_terminal PkgConfig::edit)
compile_in_batches(cleave_command)

add_executable(cleaved cleaved.cpp)
target_link_libraries(cleaved PRIVATE cleave_terminal ${CMAKE_DL_LIBS})

# `command` is all that the command can need, and `programs` also the Python package.
add_custom_target(command DEPENDS cleave_command cleaved)
add_custom_target(programs)
add_dependencies(programs command)
