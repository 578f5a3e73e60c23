# The Python package, in build/python. `pip install` builds nothing else.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS python/*.cpp)
nanobind_add_module(volmatch_python NB_SUPPRESS_WARNINGS ${sources})
target_link_libraries(volmatch_python PRIVATE volmatch_api)
# Other modules in the process bring their own HDF5 and CUDA runtime.
target_link_options(volmatch_python PRIVATE LINKER:--version-script=${CMAKE_CURRENT_LIST_DIR}/exports.map)
set(package ${PROJECT_BINARY_DIR}/python/volmatch)
set_target_properties(volmatch_python PROPERTIES OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${package}
  INSTALL_RPATH_USE_LINK_PATH ON)

file(GLOB sources CONFIGURE_DEPENDS python/volmatch/*.py python/volmatch/*.pyi python/volmatch/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(source ${sources})
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

install(TARGETS volmatch_python LIBRARY DESTINATION volmatch COMPONENT python EXCLUDE_FROM_ALL)
install(FILES ${sources} DESTINATION volmatch COMPONENT python EXCLUDE_FROM_ALL)
