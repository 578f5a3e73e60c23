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
foreach(kind html css js)
  file(READ report/page.${kind} report_${kind})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/page.${kind})
endforeach()
configure_file(report/report_assets.h.in generated/report_assets.h @ONLY)
target_include_directories(volmatch_jobs PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
volmatch_compile_by_folder(volmatch_jobs)
