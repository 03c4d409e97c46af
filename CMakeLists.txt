cmake_minimum_required(VERSION 3.18)
project(frmlab VERSION 0.2.0 LANGUAGES C)

option(FRM_TESTS "Build the tests, which need cmocka and libvterm" OFF)
option(FRM_WERROR "Treat compiler warnings as errors" OFF)
option(FRM_PORTABLE "On Linux, use the system calls that other systems must use" OFF)
set(FRM_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

add_compile_definitions(_GNU_SOURCE _DARWIN_C_SOURCE NCURSES_WIDECHAR=1 $<$<BOOL:${FRM_PORTABLE}>:FRM_PORTABLE>)
add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes
                    -Wmissing-prototypes -Wvla -Wno-missing-field-initializers
                    $<$<C_COMPILER_ID:Clang,AppleClang>:-Wno-enum-float-conversion>) # our constants are enums
if(FRM_WERROR)
  add_compile_options(-Werror)
endif()
if(FRM_SANITIZE)
  add_compile_options(-fsanitize=${FRM_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer
                      $<$<C_COMPILER_ID:Clang>:-Wno-pass-failed>) # instrumented loops cannot vectorize
  add_link_options(-fsanitize=${FRM_SANITIZE})
endif()

include(src/package/libraries.cmake)

function(layer_sources variable)
  list(TRANSFORM ARGN REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/src/\\1/*.c")
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  list(FILTER sources EXCLUDE REGEX "_(avx[0-9]+|neon)\\.c$")
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

layer_sources(library_sources base tensor graph learn stats io figure)
add_library(frm STATIC ${library_sources}) # for the program and the tests, which also use its private parts
target_include_directories(frm PUBLIC include src)
target_include_directories(frm SYSTEM PRIVATE ${CAIRO_INCLUDE_DIRS} ${ZIP_INCLUDE_DIRS})
target_compile_definitions(frm PRIVATE FRM_VERSION="${PROJECT_VERSION}"
                           FRM_CAIRO_FILE="${pkgcfg_lib_CAIRO_cairo}" FRM_ZIP_FILE="${pkgcfg_lib_ZIP_zip}")
# These let loops vectorize without changing any result, as -ffast-math would. On ARM, clang would also fuse products
# with sums unasked.
target_compile_options(frm PRIVATE -fno-math-errno -fno-trapping-math -fopenmp-simd -ffp-contract=off)
target_link_libraries(frm PRIVATE linear_algebra PkgConfig::UTF8PROC GIF::GIF PkgConfig::EXPAT Iconv::Iconv
                      Threads::Threads ${CMAKE_DL_LIBS}
                      PUBLIC PkgConfig::ZLIB PkgConfig::JANSSON m)

# On x86, the vector loops are chosen at run time.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  file(GLOB avx2_sources CONFIGURE_DEPENDS src/tensor/*_avx2.c)
  file(GLOB avx512_sources CONFIGURE_DEPENDS src/tensor/*_avx512.c)
  target_sources(frm PRIVATE ${avx2_sources} ${avx512_sources})
  set(fused -mavx2 -mfma -ffp-contract=fast)
  set_property(SOURCE ${avx2_sources} PROPERTY COMPILE_OPTIONS ${fused})
  set_property(SOURCE ${avx512_sources} PROPERTY COMPILE_OPTIONS ${fused}
               -mavx512f -mavx512dq -mavx512vl -mprefer-vector-width=512)
  if(FRM_SANITIZE AND CMAKE_C_COMPILER_ID STREQUAL GNU) # counting lines there makes every test several times as slow
    set_property(SOURCE ${avx2_sources} ${avx512_sources} APPEND PROPERTY COMPILE_OPTIONS -fprofile-exclude-files=.)
  endif()
  target_compile_definitions(frm PRIVATE FRM_HAVE_VECTORS)
  include(CheckLibraryExists)
  check_library_exists(mvec _ZGVdN8v_tanhf "" FRM_HAVE_MVEC) # glibc 2.35 or later
  if(FRM_HAVE_MVEC)
    target_compile_definitions(frm PRIVATE FRM_HAVE_MVEC)
    target_link_libraries(frm PRIVATE mvec)
  endif()
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  file(GLOB neon_sources CONFIGURE_DEPENDS src/tensor/*_neon.c)
  target_sources(frm PRIVATE ${neon_sources})
  set_property(SOURCE ${neon_sources} PROPERTY COMPILE_OPTIONS -ffp-contract=fast)
  target_compile_definitions(frm PRIVATE FRM_HAVE_NEON)
endif()

include(src/package/exports.cmake)
add_library(frm_shared SHARED $<TARGET_OBJECTS:frm>)
# Public structs may grow from one minor version to the next, so a program must be compiled again for it.
set_target_properties(frm_shared PROPERTIES OUTPUT_NAME frm EXPORT_NAME frm VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
target_include_directories(frm_shared INTERFACE $<INSTALL_INTERFACE:include>)
target_link_libraries(frm_shared PRIVATE $<BUILD_INTERFACE:frm>)
list_public_functions(public_functions)
export_only(frm_shared ${public_functions})

# The bindings do not link Lua: in the module, that is the interpreter's own.
layer_sources(script_sources script)
add_library(frm_script STATIC ${script_sources})
target_include_directories(frm_script SYSTEM PUBLIC ${LUA_INCLUDE_DIRS})
target_link_libraries(frm_script PUBLIC frm Threads::Threads)

add_library(frm_module MODULE src/module/frm.c)
set_target_properties(frm_module PROPERTIES OUTPUT_NAME frm PREFIX "" LIBRARY_OUTPUT_DIRECTORY lib/lua/5.4)
target_link_libraries(frm_module PRIVATE frm_script ${CMAKE_DL_LIBS})
export_only(frm_module luaopen_frm)
target_link_options(frm_module PRIVATE $<$<PLATFORM_ID:Darwin>:LINKER:-undefined,dynamic_lookup>)

layer_sources(front_sources tui)
add_library(frm_front STATIC ${front_sources})
target_link_libraries(frm_front PUBLIC frm_script Threads::Threads
                      PRIVATE PkgConfig::LUA PkgConfig::CURSES PkgConfig::READLINE)
if(SIXEL_FOUND)
  target_compile_definitions(frm_front PRIVATE FRM_HAVE_SIXEL)
  target_link_libraries(frm_front PRIVATE PkgConfig::SIXEL)
endif()

layer_sources(program_sources cli)
add_executable(frmlab ${program_sources})
target_link_libraries(frmlab PRIVATE frm_front)

# The program looks for its Lua library and scenes in share/frmlab.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/frmlab)
foreach(folder lua scenes)
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${PROJECT_BINARY_DIR}/share/frmlab/${folder}
       SYMBOLIC)
endforeach()

# The Lua reference's manual page comes from the comments in the source.
file(GLOB_RECURSE lua_sources CONFIGURE_DEPENDS lua/*.lua)
add_custom_command(OUTPUT frmlab-lua.3 COMMAND frmlab reference --man > frmlab-lua.3.part
                   COMMAND ${CMAKE_COMMAND} -E rename frmlab-lua.3.part frmlab-lua.3
                   DEPENDS frmlab ${lua_sources})
add_custom_target(reference ALL DEPENDS frmlab-lua.3)

add_custom_command(OUTPUT share/frmlab/compiled COMMAND frmlab run ${PROJECT_SOURCE_DIR}/src/package/compile.lua
                   DEPENDS frmlab ${lua_sources})
add_custom_target(program ALL DEPENDS ${PROJECT_BINARY_DIR}/share/frmlab/compiled)

include(src/package/install.cmake)

if(FRM_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
