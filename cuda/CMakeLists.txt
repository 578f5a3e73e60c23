if(NOT CMAKE_CUDA_COMPILER)
  add_library(volmatch_cuda STATIC without_cuda.cpp)
  target_link_libraries(volmatch_cuda PUBLIC volmatch_core)
  return()
endif()

# Debian 12's CMake is one patch release short of knowing this.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20)
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cu)
volmatch_stage_sources(stages cuda/compile_stage.cuh cu)
# Nothing calls the stages' kernels by name, so a static library would lose them.
add_library(volmatch_cuda OBJECT ${sources} ${stages})
target_link_libraries(volmatch_cuda PUBLIC volmatch_core)
target_sources(volmatch_cuda INTERFACE $<TARGET_OBJECTS:volmatch_cuda>)
# The static runtime opens the driver only when asked, so the program also starts where there is none.
set_target_properties(volmatch_cuda PROPERTIES CUDA_STANDARD 20 CUDA_RUNTIME_LIBRARY Static)
target_compile_options(volmatch_cuda PRIVATE --fmad=false --expt-relaxed-constexpr -Xcompiler=-Wall,-ffp-contract=off)
# Compiles the architectures side by side: one after the other, they take longer than all the rest.
target_compile_options(volmatch_cuda PRIVATE --threads=0)
