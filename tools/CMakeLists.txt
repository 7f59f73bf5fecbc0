# Nothing here runs for each row.
add_compile_options(-Og)

add_library(cleave_terminal STATIC command_line.cpp log.cpp signals.cpp terminal.cpp)
target_link_libraries(cleave_terminal PUBLIC cleave cleave_internal nlohmann_json::nlohmann_json
                                      PRIVATE CLI11::CLI11 spdlog::spdlog)

add_executable(cleave_command cleave.cpp command.cpp completion.cpp prompt.cpp shell.cpp show.cpp show_models.cpp words.cpp)
set_target_properties(cleave_command PROPERTIES OUTPUT_NAME cleave)
target_link_libraries(cleave_command PRIVATE cleave_terminal PkgConfig::edit)
target_precompile_headers(cleave_command PRIVATE ../cmake/precompiled.h)

add_executable(cleaved cleaved.cpp)
target_link_libraries(cleaved PRIVATE cleave_terminal)

add_custom_target(programs DEPENDS cleave_command cleaved)
