# Nothing here is hot, and the headers of the JSON and option libraries are slow to optimise.
set(VOLMATCH_LIGHT_OPTIMISATION $<$<CONFIG:Release>:-O1>)

find_package(nlohmann_json REQUIRED)
include(library/library.cmake)

if(VOLMATCH_PYTHON_PACKAGE)
  include(python/python.cmake)
endif()
if(NOT SKBUILD)
  include(cli/cli.cmake)
  include(install/install.cmake)
endif()
