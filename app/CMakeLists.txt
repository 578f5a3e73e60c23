find_package(CLI11 REQUIRED)
find_package(ITK REQUIRED COMPONENTS ITKCommon)  # Only for its version.
find_package(spdlog REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS library/*.cpp)
add_library(volmatch_library STATIC ${sources})
target_link_libraries(volmatch_library PUBLIC volmatch_cuda)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cli/*.cpp report/*.cpp)
add_executable(volmatch ${sources})
target_link_libraries(volmatch PRIVATE volmatch_library volmatch_io CLI11::CLI11 spdlog::spdlog nlohmann_json::nlohmann_json)
target_compile_definitions(volmatch PRIVATE VOLMATCH_VERSION="${PROJECT_VERSION}" VOLMATCH_ITK_VERSION="${ITK_VERSION}")
# Nothing here is hot, and these libraries' headers are slow to optimise.
target_compile_options(volmatch PRIVATE $<$<CONFIG:Release>:-O1>)

find_library(BASE64_LIBRARY b64 REQUIRED)
find_library(TURBOJPEG_LIBRARY turbojpeg REQUIRED)
target_link_libraries(volmatch PRIVATE ${BASE64_LIBRARY} ${TURBOJPEG_LIBRARY})
foreach(kind html css js)
  file(READ report/page.${kind} report_${kind})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/page.${kind})
endforeach()
configure_file(report/report_assets.h.in generated/report_assets.h @ONLY)
target_include_directories(volmatch PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
volmatch_compile_by_folder(volmatch)

include(install/install.cmake)
