# The sources compile in every test build, for the linters. Only clang can link them with libFuzzer.
add_library(fuzz_targets OBJECT main.c answers.c binary.c keys.c scripted.c mutate.c)
target_link_libraries(fuzz_targets PUBLIC frm_front)
target_compile_definitions(fuzz_targets PRIVATE SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")

if(FRM_SANITIZE MATCHES fuzzer)
  add_executable(fuzz)
  target_link_libraries(fuzz PRIVATE fuzz_targets)
  # What the fuzzer types must never run as Lua: keys.c stands in for the worker.
  target_link_options(fuzz PRIVATE -fsanitize=fuzzer
                      LINKER:--wrap=frm_worker_send,--wrap=frm_worker_interrupt)
endif()
