# The Lua module `pty`, through which the tests in this folder drive a terminal.
pkg_check_modules(VTERM REQUIRED IMPORTED_TARGET vterm)
add_library(pty MODULE pty.c)
target_link_libraries(pty PRIVATE PkgConfig::VTERM PkgConfig::LUA util)
set_target_properties(pty PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

# The module `decode`, which turns what is sent to a terminal back into pixels.
add_library(decode MODULE decode.c)
target_link_libraries(decode PRIVATE PkgConfig::ZLIB PkgConfig::LUA)
set_target_properties(decode PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
add_dependencies(pty decode)
