# The table of Tuning's members is read from its header, so that none can be forgotten.
set(tuning ${PROJECT_SOURCE_DIR}/core/registration/tuning.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${tuning})
file(READ ${tuning} members)
string(REGEX MATCHALL "\n  (int|float) [a-z_]+" members "${members}")
list(TRANSFORM members REPLACE "\n  [a-z]+ (.*)" "{\"\\1\", &Tuning::\\1},\n")
list(JOIN members "" members)
file(CONFIGURE OUTPUT tuning_members.inc CONTENT "${members}")

find_package(CLI11 REQUIRED)
add_executable(volmatch_sweep sweep.cpp suite.cpp)
target_include_directories(volmatch_sweep PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(volmatch_sweep PRIVATE volmatch_library volmatch_io CLI11::CLI11)
set_source_files_properties(sweep.cpp PROPERTIES COMPILE_OPTIONS -O0)
