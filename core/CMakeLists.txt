find_package(TBB REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(hwy REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(volmatch_core STATIC ${sources})
target_include_directories(volmatch_core PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(volmatch_core PUBLIC TBB::tbb fmt::fmt hwy::hwy PRIVATE Eigen3::Eigen)
