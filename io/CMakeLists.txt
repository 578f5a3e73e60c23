find_package(ITK 5.2 REQUIRED COMPONENTS ITKNrrdIO ITKNIFTI ITKMetaIO ITKGDCM ITKTransformFactory)
find_package(TIFF REQUIRED)
find_package(ZLIB REQUIRED)
find_package(pugixml REQUIRED)
find_library(ISAL_LIBRARY isal REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(volmatch_io STATIC ${sources})
target_include_directories(volmatch_io SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
target_compile_definitions(volmatch_io PRIVATE VOLMATCH_VERSION="${PROJECT_VERSION}")
target_link_directories(volmatch_io INTERFACE ${ITK_LIBRARY_DIRS})
target_link_libraries(volmatch_io PUBLIC volmatch_core PRIVATE ${ITK_LIBRARIES} TIFF::TIFF ZLIB::ZLIB)
target_link_libraries(volmatch_io PRIVATE pugixml::pugixml ${ISAL_LIBRARY})
# ITK names many libraries that nothing here calls, and each one would slow every start.
target_link_options(volmatch_io INTERFACE LINKER:--as-needed)

# The shared library would load some thirty more at every start, for cloud storage. So programs take the archive.
# Libraries cannot, since Debian's is not position-independent.
find_package(HDF5 REQUIRED COMPONENTS C)
find_library(HDF5_ARCHIVE NAMES libhdf5_serial.a hdf5 REQUIRED)
target_include_directories(volmatch_io SYSTEM PRIVATE ${HDF5_INCLUDE_DIRS})
target_link_libraries(volmatch_io PRIVATE
  "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:${HDF5_ARCHIVE}>" ${HDF5_C_LIBRARIES})

# What Zarr and VTK compress and encode their blocks with.
foreach(name blosc zstd lz4 b64)
  find_library(${name}_LIBRARY ${name} REQUIRED)
  target_link_libraries(volmatch_io PRIVATE ${${name}_LIBRARY})
endforeach()

# What tables, points and checksums need.
find_package(nlohmann_json REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_library(XXHASH_LIBRARY xxhash REQUIRED)
target_link_libraries(volmatch_io PRIVATE nlohmann_json::nlohmann_json ${CSV_LIBRARY} ${XXHASH_LIBRARY})
# Nothing in it is hot, and the JSON library is slow to optimise.
set_source_files_properties(points/markups.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O1>)

volmatch_compile_by_folder(volmatch_io)
