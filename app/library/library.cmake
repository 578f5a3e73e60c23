# Volumes in memory.
file(GLOB sources CONFIGURE_DEPENDS library/*.cpp)
add_library(volmatch_library STATIC ${sources})
target_link_libraries(volmatch_library PUBLIC volmatch_cuda)

# Whole jobs, with their options, files, summaries and reports.
file(GLOB sources CONFIGURE_DEPENDS library/jobs/*.cpp library/pair/*.cpp report/*.cpp)
add_library(volmatch_jobs STATIC ${sources})
target_link_libraries(volmatch_jobs PUBLIC volmatch_library volmatch_io nlohmann_json::nlohmann_json)
target_compile_definitions(volmatch_jobs PUBLIC VOLMATCH_VERSION="${PROJECT_VERSION}")
target_compile_options(volmatch_jobs PRIVATE ${VOLMATCH_LIGHT_OPTIMISATION})

find_library(BASE64_LIBRARY b64 REQUIRED)
find_library(TURBOJPEG_LIBRARY turbojpeg REQUIRED)
target_link_libraries(volmatch_jobs PRIVATE ${BASE64_LIBRARY} ${TURBOJPEG_LIBRARY})
foreach(file page.html page.css page.js template_page.html)
  string(MAKE_C_IDENTIFIER ${file} variable)
  file(READ report/${file} ${variable})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/${file})
endforeach()
configure_file(report/report_assets.h.in generated/report_assets.h @ONLY)
target_include_directories(volmatch_jobs PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
volmatch_compile_by_folder(volmatch_jobs)

# The public interface. The program, the shared library and the Python module each hold all of it.
find_package(ITK REQUIRED COMPONENTS ITKCommon)  # Only for its version.
file(GLOB sources CONFIGURE_DEPENDS library/api/*.cpp library/batch/*.cpp library/population/*.cpp library/tools/*.cpp)
add_library(volmatch_api OBJECT ${sources})
target_include_directories(volmatch_api PUBLIC library/include)
target_link_libraries(volmatch_api PUBLIC volmatch_jobs)
target_compile_definitions(volmatch_api PRIVATE VOLMATCH_ITK_VERSION="${ITK_VERSION}")
target_compile_options(volmatch_api PRIVATE ${VOLMATCH_LIGHT_OPTIMISATION})
volmatch_compile_by_folder(volmatch_api)

add_library(volmatch_shared SHARED)
add_library(volmatch::volmatch ALIAS volmatch_shared)
target_link_libraries(volmatch_shared PRIVATE volmatch_api)
target_include_directories(volmatch_shared INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_LIST_DIR}/include>)
target_compile_features(volmatch_shared INTERFACE cxx_std_20)
target_link_options(volmatch_shared PRIVATE LINKER:--no-undefined,--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map)
# Until 1.0, each minor version may change the interface.
set_target_properties(volmatch_shared PROPERTIES OUTPUT_NAME volmatch EXPORT_NAME volmatch
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LINK_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/exports.map)
