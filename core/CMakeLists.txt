find_package(TBB REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)
find_package(nanoflann REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
volmatch_stage_sources(stages core/compute/cpu/compile_stage.h cpp)
add_library(volmatch_core STATIC ${sources} ${stages})
target_include_directories(volmatch_core PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(volmatch_core PUBLIC TBB::tbb fmt::fmt hwy::hwy PRIVATE Eigen3::Eigen nanoflann::nanoflann)
# These two sets would be little faster than the baseline, and each set is compiled separately.
target_compile_definitions(volmatch_core PUBLIC "HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4)")
