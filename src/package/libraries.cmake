# The libraries that frmlab is built on.
include(CheckFunctionExists)
find_package(PkgConfig REQUIRED)

pkg_search_module(LUA REQUIRED IMPORTED_TARGET lua5.4 lua-5.4 lua54 lua)
if(NOT LUA_VERSION MATCHES "^5\\.4(\\.|$)")
  unset(LUA_FOUND CACHE) # so that the next run looks again
  message(FATAL_ERROR "frmlab needs Lua 5.4, but the Lua that was found is ${LUA_VERSION}.")
endif()

# Many systems have no pkg-config file for these.
find_package(Threads REQUIRED)
find_package(GIF REQUIRED)
find_package(Iconv REQUIRED)
set(BLA_VENDOR OpenBLAS) # frmlab asks OpenBLAS about its threads, so no other BLAS will do
find_package(BLAS REQUIRED)
find_path(OPENBLAS_INCLUDE_DIR openblas_config.h PATH_SUFFIXES openblas openblas-pthread REQUIRED)
find_path(LAPACKE_INCLUDE_DIR lapacke.h HINTS ${OPENBLAS_INCLUDE_DIR} PATH_SUFFIXES lapacke REQUIRED)
add_library(linear_algebra INTERFACE IMPORTED)
target_include_directories(linear_algebra INTERFACE ${OPENBLAS_INCLUDE_DIR} ${LAPACKE_INCLUDE_DIR})
# OpenBLAS first, so that LAPACKE's calls land in it and not in the system's default BLAS.
target_link_libraries(linear_algebra INTERFACE ${BLAS_LIBRARIES})
set(CMAKE_REQUIRED_LIBRARIES ${BLAS_LIBRARIES})
check_function_exists(LAPACKE_dsyevd_work OPENBLAS_HAS_LAPACKE)
unset(CMAKE_REQUIRED_LIBRARIES)
if(NOT OPENBLAS_HAS_LAPACKE)
  find_library(LAPACKE_LIBRARY lapacke REQUIRED)
  target_link_libraries(linear_algebra INTERFACE ${LAPACKE_LIBRARY})
endif()

pkg_check_modules(ZLIB REQUIRED IMPORTED_TARGET zlib)
pkg_check_modules(EXPAT REQUIRED IMPORTED_TARGET expat)
pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(UTF8PROC REQUIRED IMPORTED_TARGET libutf8proc)
pkg_check_modules(CURSES REQUIRED IMPORTED_TARGET ncursesw>=6.1)
pkg_check_modules(READLINE REQUIRED IMPORTED_TARGET readline)
pkg_check_modules(SIXEL IMPORTED_TARGET libsixel) # without it, sixel terminals get characters

# These two are not linked, but loaded when they are first needed.
pkg_check_modules(ZIP REQUIRED libzip)
pkg_check_modules(CAIRO REQUIRED cairo)
