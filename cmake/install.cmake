# LuaJIT searches these two folders under /usr/local, whatever the system's library folder is called.
set(LUPE_LUA_DIR ${CMAKE_INSTALL_DATADIR}/lua/5.1 CACHE STRING "Where Lua modules are installed")
set(LUPE_LUA_C_DIR lib/lua/5.1 CACHE STRING "Where Lua C modules are installed")

install(TARGETS lupe)
install(TARGETS lupe_module DESTINATION ${LUPE_LUA_C_DIR}/lupe)
install(DIRECTORY lua/lupe DESTINATION ${LUPE_LUA_DIR})
install(DIRECTORY pmu-events DESTINATION ${LUPE_LUA_DIR}/lupe)
install(DIRECTORY scripts lua/meta DESTINATION ${CMAKE_INSTALL_DATADIR}/lupe)
