find_package(GTest REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
include(GoogleTest)

add_subdirectory(io)

file(GLOB sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(volmatch_unit_tests ${sources})
target_link_libraries(volmatch_unit_tests PRIVATE volmatch_library Eigen3::Eigen GTest::gtest_main)
gtest_discover_tests(volmatch_unit_tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES)

add_executable(volmatch_search_benchmark benchmarks/search_benchmark.cpp)
target_link_libraries(volmatch_search_benchmark PRIVATE volmatch_cuda)
add_executable(volmatch_registration_benchmark benchmarks/registration_benchmark.cpp)
target_link_libraries(volmatch_registration_benchmark PRIVATE volmatch_library volmatch_io)
add_executable(volmatch_large_pair_benchmark benchmarks/large_pair_benchmark.cpp)
target_link_libraries(volmatch_large_pair_benchmark PRIVATE volmatch_library volmatch_io)
add_subdirectory(sweep)

# The distribution's Python has the packages that scripts/install-dependencies brings.
find_program(VOLMATCH_PYTHON python3 HINTS /usr/bin REQUIRED)
file(GLOB modules CONFIGURE_DEPENDS cli/test_*.py)
foreach(module ${modules})
  get_filename_component(name ${module} NAME_WE)
  add_test(NAME cli.${name} COMMAND ${VOLMATCH_PYTHON} -m pytest -q -rs ${module} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(cli.${name} PROPERTIES
    ENVIRONMENT "VOLMATCH=$<TARGET_FILE:volmatch>;VOLMATCH_ITK_APPLY=$<TARGET_FILE:itk_apply>;PYTHONDONTWRITEBYTECODE=1"
    SKIP_REGULAR_EXPRESSION "\n[0-9]+ skipped in")
endforeach()
