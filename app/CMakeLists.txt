find_package(CLI11 REQUIRED)
find_package(ITK REQUIRED COMPONENTS ITKCommon)  # Only for its version.
find_package(spdlog REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(volmatch ${sources})
target_link_libraries(volmatch PRIVATE volmatch_io volmatch_cuda CLI11::CLI11 spdlog::spdlog nlohmann_json::nlohmann_json)
target_compile_definitions(volmatch PRIVATE VOLMATCH_VERSION="${PROJECT_VERSION}" VOLMATCH_ITK_VERSION="${ITK_VERSION}")
# Nothing here is hot, and these libraries' headers are slow to optimise.
target_compile_options(volmatch PRIVATE $<$<CONFIG:Release>:-O1>)

include(install/install.cmake)
