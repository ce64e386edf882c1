# A project of its own that uses graphport: an installed one, or the repository at GRAPHPORT_URL.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(GRAPHPORT_URL)
  include(FetchContent)
  FetchContent_Declare(graphport GIT_REPOSITORY ${GRAPHPORT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(graphport)
else()
  find_package(graphport 0.1 REQUIRED)
endif()

add_executable(consumer consumer.cc)
target_link_libraries(consumer PRIVATE graphport::tools)
