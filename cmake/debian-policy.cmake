# CPack runs this on the staged files, to lay them out as Debian wants.
set(share ${CPACK_TEMPORARY_DIRECTORY}/usr/share)

file(GLOB pages ${share}/man/man1/*.1)
if(pages)
  execute_process(COMMAND gzip -9n ${pages} COMMAND_ERROR_IS_FATAL ANY)
endif()

# The executable contains LuaJIT, whose licence asks for its notice to go along.
file(READ ${CPACK_LUAJIT_HEADER} header)
string(REGEX MATCH "LuaJIT --[^/]*//[^\n]*(\n\\*\\*[^\n]*)*" notice "${header}")
string(REGEX REPLACE "\n\\*\\* ?" "\n" notice "${notice}")
file(RENAME ${share}/doc/lupe/LICENSE ${share}/doc/lupe/copyright)
file(APPEND ${share}/doc/lupe/copyright "\n${notice}\n")
