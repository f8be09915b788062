cmake_minimum_required(VERSION 3.25)

# The simulator needs PTX and the shared runtime, and -lineinfo for source lines.
set(CMAKE_CUDA_ARCHITECTURES 90)
set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
set(CMAKE_CUDA_FLAGS_INIT -lineinfo)
project(own_kernel CXX CUDA)

find_package(tilecheck REQUIRED)
add_executable(normalize_test normalize.cu normalize_test.cpp)
target_link_libraries(normalize_test tilecheck::properties)

enable_testing()
add_test(NAME normalize COMMAND tilecheck::tilecheck run -- $<TARGET_FILE:normalize_test>)
