cmake_minimum_required(VERSION 3.18)
project(line LANGUAGES C)

find_package(frm REQUIRED)
add_executable(line line.c)
target_link_libraries(line PRIVATE frm::frm)
