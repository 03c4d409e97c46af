# One CTest test for each file: unit/*_test.c, and */*_test.lua, which frmlab itself runs.
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

set(known_leaks LSAN_OPTIONS=print_suppressions=0:suppressions=${CMAKE_CURRENT_SOURCE_DIR}/support/leaks.supp)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/*_test.c)
if(APPLE) # its linker cannot wrap a function
  list(FILTER unit_tests EXCLUDE REGEX "/allocation_test")
endif()
file(GLOB unit_support CONFIGURE_DEPENDS unit/*.c)
list(FILTER unit_support EXCLUDE REGEX "_test\\.c$")
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source} ${unit_support})
  target_link_libraries(${name} PRIVATE frm_front PkgConfig::CMOCKA)
  list(APPEND unit_programs ${name})
  string(REGEX REPLACE "_test$" "" subject ${name})
  add_test(NAME unit/${subject} COMMAND ${name})
  set_tests_properties(unit/${subject} PROPERTIES ENVIRONMENT "OPENBLAS_NUM_THREADS=1;${known_leaks}" TIMEOUT 300)
endforeach()
if(TARGET allocation_test)
  target_compile_definitions(allocation_test PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
  if(FRM_SANITIZE)
    target_compile_definitions(allocation_test PRIVATE FRM_SANITIZED)
  endif()
  target_link_options(allocation_test PRIVATE
                      LINKER:--wrap=frm_allocate,--wrap=frm_allocate_zeroed,--wrap=frm_reallocate,--wrap=realloc)
endif()
add_custom_target(unit_tests DEPENDS ${unit_programs})
if(CMAKE_CROSSCOMPILING) # the other tests start programs of their own, which an emulator does not follow
  return()
endif()

add_subdirectory(tui)
add_subdirectory(fuzz)

find_program(LUA_INTERPRETER NAMES lua5.4 lua NAMES_PER_DIR HINTS ${LUA_PREFIX}/bin)
set(search_paths "FRMLAB_LUA=${LUA_INTERPRETER}" "LUA_PATH=${CMAKE_CURRENT_SOURCE_DIR}/?.lua"
                 "LUA_CPATH=${CMAKE_CURRENT_BINARY_DIR}/?.so" "FRMLAB=$<TARGET_FILE:frmlab>"
                 "XDG_STATE_HOME=${CMAKE_CURRENT_BINARY_DIR}/state"
                 "XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache"
                 "HF_HUB_CACHE=${CMAKE_CURRENT_BINARY_DIR}/cache/hub")

if(FRM_SANITIZE)
  list(APPEND search_paths FRMLAB_SANITIZED=1 ${known_leaks})
endif()
if(NOT SIXEL_FOUND)
  list(APPEND search_paths FRMLAB_WITHOUT_SIXEL=1)
endif()

function(add_lua_test name source)
  add_test(NAME ${name} COMMAND frmlab run ${source} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${search_paths};${ARGN}" TIMEOUT 600
                                          SKIP_RETURN_CODE 77 FAIL_REGULAR_EXPRESSION "(^|\n)FAIL ")
endfunction()

file(GLOB lua_tests CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */*_test.lua)
foreach(source ${lua_tests})
  string(REGEX REPLACE "_test\\.lua$" "" name ${source})
  # The tests already share the cores. Those of the threads, and of the explorer, use more than one.
  set(threads FRMLAB_THREADS=1)
  if(name MATCHES "^(tui/|lua/threads|lua/limits)")
    set(threads "")
  endif()
  add_lua_test(${name} tests/${source} ${threads})
endforeach()
# The longest go first, so that none is left running alone at the end.
set_tests_properties(lua/lessons lua/install released/scenes tui/examples tui/house tui/course lua/regularization_scenes
                     lua/experiments lua/misuse PROPERTIES COST 100)
foreach(subject tensor objective numerics)
  foreach(kernels portable avx2)
    add_lua_test(${kernels}/${subject} tests/lua/${subject}_test.lua FRMLAB_KERNELS=${kernels})
  endforeach()
endforeach()
