find_package(ITK 5.2 REQUIRED COMPONENTS ITKNrrdIO ITKNIFTI ITKMetaIO ITKGDCM ITKTransformFactory)
find_package(TIFF REQUIRED)
find_package(ZLIB REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(volmatch_io STATIC ${sources})
target_include_directories(volmatch_io SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
target_link_directories(volmatch_io INTERFACE ${ITK_LIBRARY_DIRS})
target_link_libraries(volmatch_io PUBLIC volmatch_core PRIVATE ${ITK_LIBRARIES} TIFF::TIFF ZLIB::ZLIB)
# ITK names many libraries that nothing here calls, and each one would slow every start.
target_link_options(volmatch_io INTERFACE LINKER:--as-needed)

# What tables, points, checksums and the report need.
find_package(nlohmann_json REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_library(BASE64_LIBRARY b64 REQUIRED)
find_library(TURBOJPEG_LIBRARY turbojpeg REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)
target_link_libraries(volmatch_io PRIVATE
  nlohmann_json::nlohmann_json ${CSV_LIBRARY} ${BASE64_LIBRARY} ${TURBOJPEG_LIBRARY} ${XXHASH_LIBRARY})
# Nothing in these is hot, and the JSON library is slow to optimise.
set_source_files_properties(points/markups.cpp report/pictures.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)

foreach(kind html css js)
  file(READ report/page.${kind} report_${kind})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS report/page.${kind})
endforeach()
configure_file(report/report_assets.h.in generated/report_assets.h @ONLY)
set_source_files_properties(report/report.cpp PROPERTIES INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/generated)
