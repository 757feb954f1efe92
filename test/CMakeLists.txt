configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

add_subdirectory(aarch64)
add_subdirectory(fuzz)

find_package(GTest CONFIG)
if(GTest_FOUND)
  add_subdirectory(unit)
endif()
