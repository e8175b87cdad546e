# Builds libjvm.so and lays a JDK home out around it. The Makefile is the front door.
cmake_minimum_required(VERSION 3.20)
project(Bromo VERSION 0.1.0 LANGUAGES C)

set(BROMO_JDK "" CACHE PATH "The JDK 25 whose class library and launchers to use")
set(BROMO_MODE release CACHE STRING "release or debug")
if(NOT EXISTS "${BROMO_JDK}/include/jni.h")
  message(FATAL_ERROR "BROMO_JDK must name a JDK 25; `make` finds or installs one")
endif()

set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
find_program(CCACHE ccache)
if(CCACHE)
  set(CMAKE_C_COMPILER_LAUNCHER "${CCACHE}")
endif()

add_compile_options(
  -std=gnu17 -g -Wall -Wextra -Werror -fPIC -fvisibility=hidden -ffunction-sections -fdata-sections
  -fno-strict-aliasing # the heap is read through many types
  -fwrapv -ffp-contract=off # C arithmetic is then Java's
  -fno-omit-frame-pointer # a crash report walks native frames
  -ftls-model=initial-exec # the current thread is one load, in a signal handler too
  # Objects name their sources from the project's root, wherever it is checked out.
  "-ffile-prefix-map=${PROJECT_SOURCE_DIR}/=" -ffile-prefix-map=../= "-ffile-prefix-map=${PROJECT_BINARY_DIR}=.")
add_compile_definitions(_GNU_SOURCE)
set_source_files_properties(src/heap/compaction.c PROPERTIES COMPILE_OPTIONS -mpopcnt) # start-up checks for it
if(BROMO_MODE STREQUAL debug)
  add_compile_options(-O1)
  add_compile_definitions(BROMO_DEBUG)
else()
  add_compile_options(-O2)
endif()
add_link_options(LINKER:-z,noexecstack LINKER:--gc-sections)
include_directories(src)
include_directories(SYSTEM "${BROMO_JDK}/include" "${BROMO_JDK}/include/linux")
link_libraries(pthread dl m)

file(GLOB sources CONFIGURE_DEPENDS src/*/*.c)
add_library(objects OBJECT ${sources})
file(GLOB page_parts CONFIGURE_DEPENDS src/observatory/page/*)
set_source_files_properties(src/observatory/page.c PROPERTIES OBJECT_DEPENDS "${page_parts}") # it embeds them

# The home. Its layout is redone when the JDK under it is changed or updated.
set(home "${PROJECT_BINARY_DIR}/jdk")
add_custom_command(
  OUTPUT "${home}/release"
  COMMAND "${PROJECT_SOURCE_DIR}/tools/lay-out-home" "${BROMO_JDK}" "${home}"
  DEPENDS tools/lay-out-home "${BROMO_JDK}/release"
  COMMENT "Laying out jdk/"
  VERBATIM)

set(exports "${PROJECT_SOURCE_DIR}/tools/libjvm.map")
add_library(jvm SHARED $<TARGET_OBJECTS:objects>)
set_target_properties(jvm PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${home}/lib/server" LINK_DEPENDS "${exports}")
target_link_options(jvm PRIVATE LINKER:--build-id LINKER:-z,defs LINKER:-z,now LINKER:-Bsymbolic-functions "LINKER:--version-script=${exports}")

add_custom_command(
  OUTPUT exports.checked
  COMMAND "${PROJECT_SOURCE_DIR}/tools/check-exports" "${home}"
  COMMAND "${CMAKE_COMMAND}" -E touch exports.checked
  DEPENDS jvm tools/check-exports "${home}/release"
  COMMENT "Comparing the JDK's imports with libjvm.so's exports"
  VERBATIM)
add_custom_target(home ALL DEPENDS exports.checked)

# The base layer of the warm-start cache belongs to one build of the library, so each link trains it anew.
file(GLOB training_programs CONFIGURE_DEPENDS training/*.java)
add_custom_command(
  OUTPUT base-layer.trained
  COMMAND "${PROJECT_SOURCE_DIR}/tools/train-base-layer" "${home}" "${PROJECT_BINARY_DIR}/training"
  COMMAND "${CMAKE_COMMAND}" -E touch base-layer.trained
  DEPENDS jvm exports.checked tools/train-base-layer ${training_programs}
  COMMENT "Training the base layer of the warm-start cache"
  VERBATIM)
add_custom_target(base_layer DEPENDS base-layer.trained)
add_dependencies(base_layer home)

include(packaging/packaging.cmake)

# Unit tests, one executable a file. They link against an archive, so each takes only the objects that it uses.
enable_testing()
add_library(archive STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:objects>)
add_custom_target(unit_tests)
file(GLOB unit_sources CONFIGURE_DEPENDS tests/unit/*.c)
foreach(source IN LISTS unit_sources)
  get_filename_component(name "${source}" NAME_WE)
  add_executable(unit_${name} EXCLUDE_FROM_ALL "${source}")
  set_target_properties(unit_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY unit OUTPUT_NAME ${name})
  target_link_libraries(unit_${name} PRIVATE archive cmocka capstone)
  add_dependencies(unit_tests unit_${name})
  add_test(NAME ${name} COMMAND unit_${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 120)
endforeach()
