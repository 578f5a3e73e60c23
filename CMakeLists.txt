cmake_minimum_required(VERSION 3.22)
# ITK's configuration needs C.
project(volmatch VERSION 0.4.0 DESCRIPTION "Fast deformable registration of 3D volumes" LANGUAGES C CXX)

option(VOLMATCH_CUDA "Build the CUDA back end if nvcc is found" ON)
option(VOLMATCH_ALL_GPUS "Build for every card from sm_75 on, as a package should" OFF)
option(VOLMATCH_PYTHON_PACKAGE "Build the Python package too" OFF)
option(VOLMATCH_TESTS "Build the tests and benchmarks" OFF)
option(VOLMATCH_WERROR "Treat compiler warnings as errors" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
# The same objects go into the program and the shared library, which exports only what it marks.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_CUDA_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# Fused multiply-adds round differently, and every processor must give the same bytes.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-ffp-contract=off;-fno-math-errno;-fno-trapping-math>")
if(VOLMATCH_WERROR)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Werror> $<$<COMPILE_LANGUAGE:CUDA>:-Werror=all-warnings>)
endif()

include(core/compile_by_folder.cmake)
include(core/compute/stage_families.cmake)
include(cuda/find_cuda.cmake)
add_subdirectory(core)
add_subdirectory(cuda)
add_subdirectory(io)
add_subdirectory(app)

if(VOLMATCH_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
