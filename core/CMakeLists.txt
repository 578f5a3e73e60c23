find_package(TBB REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(nanoflann REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
volmatch_stage_sources(stages core/compute/cpu/compile_stage.h cpp)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  # `flatten` misses lambdas within lambdas, and a loop with a call in it is not vectorised. Jamming two turns of
  # a loop over lanes leaves scalar remainders.
  set_source_files_properties(${stages} PROPERTIES COMPILE_OPTIONS
    "--param=max-inline-insns-single=5000;--param=inline-unit-growth=5000;--param=large-function-growth=5000;-fno-loop-unroll-and-jam")
endif()
add_library(volmatch_core STATIC ${sources} ${stages})
target_include_directories(volmatch_core PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(volmatch_core PUBLIC TBB::tbb fmt::fmt hwy::hwy PRIVATE Eigen3::Eigen nanoflann::nanoflann)
# These two sets would be little faster than the baseline, and each set is compiled separately.
target_compile_definitions(volmatch_core PUBLIC "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4)")
volmatch_compile_by_folder(volmatch_core "core/(registration|fields)")
