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
