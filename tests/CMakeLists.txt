find_package(GTest REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
include(GoogleTest)

add_subdirectory(io)

file(GLOB sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(volmatch_unit_tests ${sources})
target_link_libraries(volmatch_unit_tests PRIVATE volmatch_library Eigen3::Eigen GTest::gtest_main)
gtest_discover_tests(volmatch_unit_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

file(GLOB sources CONFIGURE_DEPENDS library/*.cpp)
add_executable(volmatch_library_tests ${sources})
target_link_libraries(volmatch_library_tests PRIVATE volmatch_api GTest::gmock GTest::gtest_main)
target_compile_options(volmatch_library_tests PRIVATE -O1)
gtest_discover_tests(volmatch_library_tests DISCOVERY_MODE PRE_TEST)

add_executable(volmatch_search_benchmark benchmarks/search_benchmark.cpp)
target_link_libraries(volmatch_search_benchmark PRIVATE volmatch_cuda)
add_executable(volmatch_registration_benchmark benchmarks/registration_benchmark.cpp)
target_link_libraries(volmatch_registration_benchmark PRIVATE volmatch_library volmatch_io)
if(CMAKE_CUDA_COMPILER)
  find_package(CUDAToolkit)
endif()
if(TARGET CUDA::cupti)
  target_sources(volmatch_registration_benchmark PRIVATE benchmarks/gpu_trace.cpp)
  target_link_libraries(volmatch_registration_benchmark PRIVATE CUDA::cupti)
  target_compile_definitions(volmatch_registration_benchmark PRIVATE VOLMATCH_HAS_CUPTI)
endif()
add_executable(volmatch_large_pair_benchmark benchmarks/large_pair_benchmark.cpp)
target_link_libraries(volmatch_large_pair_benchmark PRIVATE volmatch_library volmatch_io)
add_subdirectory(sweep)

# Each module of `folder` is one test.
function(volmatch_add_pytest folder python)
  file(GLOB modules CONFIGURE_DEPENDS ${folder}/test_*.py)
  foreach(module ${modules})
    get_filename_component(name ${module} NAME_WE)
    add_test(NAME ${folder}.${name} COMMAND ${python} -m pytest -q -rs ${module} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
    set_tests_properties(${folder}.${name} PROPERTIES
      ENVIRONMENT "VOLMATCH=$<TARGET_FILE:volmatch>;PYTHONDONTWRITEBYTECODE=1;${ARGN}"
      SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in")
  endforeach()
endfunction()

# scripts/test names a Python that has the packages of scripts/install-dependencies, and SimpleITK.
find_program(VOLMATCH_PYTHON python3 HINTS /usr/bin REQUIRED)
volmatch_add_pytest(cli ${VOLMATCH_PYTHON} VOLMATCH_ITK_APPLY=$<TARGET_FILE:itk_apply>)
if(VOLMATCH_PYTHON_PACKAGE)
  find_package(Python REQUIRED COMPONENTS Interpreter)
  volmatch_add_pytest(python ${Python_EXECUTABLE} PYTHONPATH=${PROJECT_BINARY_DIR}/python)
endif()
