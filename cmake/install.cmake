# What `cmake --install` puts where. No installed file holds the prefix, so it can be chosen late, and moved.
set(LUPE_LUA_DIR ${CMAKE_INSTALL_DATADIR}/lua/5.1 CACHE STRING "Where Lua modules are installed")
set(LUPE_LUA_C_DIR "" CACHE STRING "Where Lua C modules are installed; by default where LuaJIT looks under the prefix")
set(LUPE_NATIVE_EXECUTABLE "" CACHE FILEPATH "In a cross build, the same lupe built for the build machine")

# Writes the man pages and completions, and imports the vendors' events.
if(CMAKE_CROSSCOMPILING)
  set(native_lupe ${LUPE_NATIVE_EXECUTABLE})
else()
  set(native_lupe $<TARGET_FILE:lupe>)
endif()

# lupe finds its data from where it is itself, so it knows these folders as seen from the prefix.
foreach(folder CMAKE_INSTALL_BINDIR CMAKE_INSTALL_DATADIR LUPE_LUA_DIR)
  get_filename_component(absolute ${${folder}} ABSOLUTE BASE_DIR ${CMAKE_INSTALL_PREFIX})
  get_filename_component(prefix ${CMAKE_INSTALL_PREFIX} ABSOLUTE)
  file(RELATIVE_PATH relative ${prefix} ${absolute})
  set_property(SOURCE core/lua/core.c APPEND PROPERTY COMPILE_DEFINITIONS ${folder}="${relative}")
endforeach()

# Sets `name` to a destination that is settled when installing, since --prefix and CPack choose the prefix only then.
function(install_by_prefix name under_usr elsewhere)
  install(CODE "
    set(${name} \"${elsewhere}\")
    if(CMAKE_INSTALL_PREFIX MATCHES \"/usr/?$\")
      set(${name} \"${under_usr}\")
    endif()")
  set(${name} "\${${name}}" PARENT_SCOPE)
endfunction()

if(LUPE_LUA_C_DIR)
  set(module_dir ${LUPE_LUA_C_DIR})
elseif(CMAKE_LIBRARY_ARCHITECTURE)
  install_by_prefix(module_dir lib/${CMAKE_LIBRARY_ARCHITECTURE}/lua/5.1 lib/lua/5.1)
else()
  install_by_prefix(module_dir ${CMAKE_INSTALL_LIBDIR}/lua/5.1 lib/lua/5.1)
endif()

install(TARGETS lupe)
install(TARGETS lupe_module DESTINATION ${module_dir}/lupe)
install(DIRECTORY lua/lupe DESTINATION ${LUPE_LUA_DIR})
install(DIRECTORY pmu-events DESTINATION ${LUPE_LUA_DIR}/lupe)
install(FILES docs/api.md DESTINATION ${LUPE_LUA_DIR}/lupe)
install(DIRECTORY scripts lua/meta DESTINATION ${CMAKE_INSTALL_DATADIR}/lupe)
install(FILES README.md LICENSE TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(FILES packaging/lupe-export.service DESTINATION ${CMAKE_INSTALL_DOCDIR}/examples)
