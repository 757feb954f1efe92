configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

find_package(GTest CONFIG)
if(GTest_FOUND)
  add_subdirectory(unit)
endif()
