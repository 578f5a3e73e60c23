# Compiles each folder of `target` as one unit, since most of the time goes to the same library headers and templates.
# So a private name must be unique in its folder; tests/cli/test_private_names.py finds what the compiler would not.
# Call it last: it copies the target's settings. A second argument is a pattern for the folders to take.
function(volmatch_compile_by_folder target)
  get_target_property(sources ${target} SOURCES)
  foreach(source ${sources})
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
    string(MAKE_C_IDENTIFIER ${folder} group)
    if(folder MATCHES "^${ARGN}")
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)

  # Never built. It gives editors a command for each file.
  add_library(${target}_files OBJECT EXCLUDE_FROM_ALL ${sources})
  foreach(property COMPILE_DEFINITIONS COMPILE_OPTIONS LINK_LIBRARIES)
    get_property(value TARGET ${target} PROPERTY ${property})
    set_property(TARGET ${target}_files PROPERTY ${property} ${value})
  endforeach()
  get_property(folders TARGET ${target} PROPERTY INCLUDE_DIRECTORIES)
  list(REMOVE_ITEM folders ${PROJECT_SOURCE_DIR})
  target_include_directories(${target}_files SYSTEM PRIVATE ${folders})
  target_include_directories(${target}_files PRIVATE ${PROJECT_SOURCE_DIR})
endfunction()
