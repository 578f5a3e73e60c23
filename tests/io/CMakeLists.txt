find_package(ITK REQUIRED COMPONENTS ITKDisplacementField ITKImageGrid ITKIONRRD ITKIONIFTI ITKIOMeta
  ITKIOTransformInsightLegacy ITKIOTransformMatlab ITKIOTransformHDF5)

file(GLOB sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(io_tests ${sources})
find_package(HDF5 REQUIRED COMPONENTS C)
find_package(ZLIB REQUIRED)
target_include_directories(io_tests SYSTEM PRIVATE ${ITK_INCLUDE_DIRS} ${HDF5_INCLUDE_DIRS})
target_link_libraries(io_tests PRIVATE volmatch_io ZLIB::ZLIB GTest::gmock GTest::gtest_main)
gtest_discover_tests(io_tests DISCOVERY_MODE PRE_TEST)

# The independent judge of the command-line tests.
add_executable(itk_apply itk_apply.cpp)
target_include_directories(itk_apply SYSTEM PRIVATE ${ITK_INCLUDE_DIRS})
target_link_directories(itk_apply PRIVATE ${ITK_LIBRARY_DIRS})
target_link_libraries(itk_apply PRIVATE ${ITK_LIBRARIES})
target_link_options(itk_apply PRIVATE LINKER:--as-needed)
# Its templates take minutes to optimise, and it sees only small volumes.
target_compile_options(itk_apply PRIVATE -O0)

# Compiled so that it stays in step with the library. The script `fuzz` links and runs it.
add_library(fuzz_readers OBJECT fuzz_readers.cpp)
target_link_libraries(fuzz_readers PRIVATE volmatch_io)
