# Builds libjvm.so and lays a JDK home out around it. The Makefile is the front door.
cmake_minimum_required(VERSION 3.20)
project(Bromo VERSION 0.4.1 LANGUAGES C)

set(BROMO_JDK "" CACHE PATH "The JDK 25 whose class library and launchers to use")
set(BROMO_MODE release CACHE STRING "release, debug, sanitize, races or undefined")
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
# These run only after start-up has checked for the instruction.
set_source_files_properties(src/heap/compaction.c src/runtime/stack_chunk.c PROPERTIES COMPILE_OPTIONS -mpopcnt)
set_source_files_properties(src/base/power.c PROPERTIES COMPILE_OPTIONS -ffp-contract=fast) # its bounds allow fusing
if(BROMO_MODE STREQUAL debug)
  add_compile_options(-O1)
  add_compile_definitions(BROMO_DEBUG)
elseif(BROMO_MODE STREQUAL sanitize)
  add_compile_options(-O1 -gline-tables-only -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
                      -fsanitize-address-globals-dead-stripping)
  add_compile_definitions(BROMO_DEBUG BROMO_SANITIZE)
  add_link_options(-fsanitize=address,undefined)
elseif(BROMO_MODE STREQUAL races)
  add_compile_options(-O1 -gline-tables-only -fsanitize=thread)
  add_compile_definitions(BROMO_DEBUG BROMO_RACES)
  add_link_options(-fsanitize=thread)
elseif(BROMO_MODE STREQUAL undefined)
  add_compile_options(-O1 -g1 -fsanitize=undefined -Wno-error)
  add_link_options(-fsanitize=undefined)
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

# Test programs link against archives, so each takes only the objects that it uses. Under a sanitizer each folder is an
# archive, and a program with a line such as `// folders: base os x64/cpu.c` has only those compiled for it.
enable_testing()
if(BROMO_MODE MATCHES "release|debug|undefined")
  add_library(archive STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:objects>)
else()
  file(GLOB all_folders RELATIVE "${PROJECT_SOURCE_DIR}/src" src/*)
  foreach(folder IN LISTS all_folders)
    file(GLOB folder_sources CONFIGURE_DEPENDS src/${folder}/*.c)
    add_library(archive_${folder} STATIC EXCLUDE_FROM_ALL ${folder_sources})
  endforeach()
endif()

# Builds tests/KIND/NAME.c as KIND/NAME, for each NAME, and lists the names in KIND_names.
function(add_test_programs kind)
  add_custom_target(${kind}_tests)
  file(GLOB programs CONFIGURE_DEPENDS tests/${kind}/*.c)
  if(BROMO_MODE STREQUAL sanitize)
    list(FILTER programs EXCLUDE REGEX shared_heap) # ASan's shadow lies where the Java heap does
  endif()
  foreach(source IN LISTS programs)
    get_filename_component(name "${source}" NAME_WE)
    list(APPEND names ${name})
    set(archives archive)
    set(files "")
    if(all_folders)
      set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${source}")
      file(STRINGS "${source}" line REGEX "^// folders: ")
      string(REGEX REPLACE "^// folders: " "" line "${line}")
      string(REPLACE " " ";" archives "${line}")
      if(NOT archives)
        set(archives ${all_folders})
      endif()
      set(files ${archives})
      list(FILTER files INCLUDE REGEX /)
      list(FILTER archives EXCLUDE REGEX /)
      list(TRANSFORM files PREPEND src/)
      list(TRANSFORM archives PREPEND archive_)
    endif()
    add_executable(${kind}_${name} EXCLUDE_FROM_ALL "${source}" ${files})
    set_target_properties(${kind}_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${kind} OUTPUT_NAME ${name})
    target_link_libraries(${kind}_${name} PRIVATE -Wl,--start-group ${archives} -Wl,--end-group ${ARGN})
    add_dependencies(${kind}_tests ${kind}_${name})
  endforeach()
  set(${kind}_names ${names} PARENT_SCOPE)
endfunction()

add_test_programs(unit cmocka capstone)
foreach(name IN LISTS unit_names)
  add_test(NAME ${name} COMMAND unit_${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 120)
endforeach()
if(BROMO_MODE STREQUAL sanitize)
  add_test_programs(fuzz -fsanitize=fuzzer)
endif()
