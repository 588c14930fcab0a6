# A user's project, which uses every target of the installed package.
cmake_minimum_required(VERSION 3.13)
project(user C Fortran)
find_package(regionstat ${WANTED} REQUIRED)
find_package(regionstat REQUIRED)

add_executable(touch touch.c)
target_compile_definitions(touch PRIVATE _GNU_SOURCE)
target_link_libraries(touch PRIVATE regionstat::regionstat)
add_executable(marked ../languages/marked.f90)
target_link_libraries(marked PRIVATE regionstat::fortran)

add_custom_target(profile
  COMMAND regionstat::command run -q -- $<TARGET_FILE:touch>
  COMMAND ${CMAKE_COMMAND} -E env LD_PRELOAD=$<TARGET_FILE:regionstat::shim> $<TARGET_FILE:marked>
  DEPENDS touch marked)
