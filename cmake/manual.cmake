# Man pages and shell completions, which a lupe that runs on the build machine writes from the commands' option tables.
if(NOT native_lupe)
  message(STATUS "Leaving out man pages and completions: a cross build needs -DLUPE_NATIVE_EXECUTABLE for them")
  return()
endif()

set(manual_dir ${PROJECT_BINARY_DIR}/manual)
file(GLOB_RECURSE manual_sources CONFIGURE_DEPENDS packaging/*.lua packaging/*.in)
file(GLOB commands CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/scripts scripts/*.lua)
list(TRANSFORM commands REPLACE "\\.lua$" "")
add_custom_command(OUTPUT ${manual_dir}/complete
  COMMAND ${CMAKE_COMMAND} -E rm -rf ${manual_dir}
  COMMAND ${CMAKE_COMMAND} -E make_directory ${manual_dir}/man1
  COMMAND ${native_lupe} --no-init ${PROJECT_SOURCE_DIR}/packaging/generate.lua ${native_lupe} ${manual_dir} ${commands}
  COMMAND ${CMAKE_COMMAND} -E touch ${manual_dir}/complete
  DEPENDS lupe ${manual_sources}
  COMMENT "Writing man pages and completions"
  VERBATIM)
add_custom_target(manual ALL DEPENDS ${manual_dir}/complete)

install(DIRECTORY ${manual_dir}/man1 TYPE MAN)
install(FILES ${manual_dir}/lupe.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME lupe)
install(FILES ${manual_dir}/lupe.fish DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
# Debian's zsh searches site-functions only under /usr/local.
if(EXISTS /etc/debian_version)
  install_by_prefix(zsh_dir ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
else()
  set(zsh_dir ${CMAKE_INSTALL_DATADIR}/zsh/site-functions)
endif()
install(FILES ${manual_dir}/lupe.zsh DESTINATION ${zsh_dir} RENAME _lupe)
