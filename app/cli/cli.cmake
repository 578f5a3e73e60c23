find_package(CLI11 REQUIRED)
find_package(spdlog REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(volmatch ${sources})
target_link_libraries(volmatch PRIVATE volmatch_api CLI11::CLI11 spdlog::spdlog)
target_compile_options(volmatch PRIVATE ${VOLMATCH_LIGHT_OPTIMISATION})
volmatch_compile_by_folder(volmatch)
