# The package finds libTrigon.so in its own folder: a link, except in a wheel.

set(package ${PROJECT_BINARY_DIR}/python/trigon)
file(MAKE_DIRECTORY ${package})
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/trigon
  trigon/*.py trigon/py.typed)
foreach(name ${files})
  configure_file(trigon/${name} ${package}/${name} COPYONLY)
endforeach()
file(CREATE_LINK ../../lib/libTrigon.so ${package}/libTrigon.so SYMBOLIC)

if(SKBUILD)
  install(TARGETS trigon${TRIGON_INSTALLED_SUFFIX} Trigon${TRIGON_INSTALLED_SUFFIX}
    TrigonRuntime TrigonSimulator
    RUNTIME COMPONENT Wheel LIBRARY DESTINATION . COMPONENT Wheel)
  install(FILES ../runtime/Abi.h ../runtime/Graph.h ../runtime/GraphAbi.h
    ../runtime/Forest.h ../runtime/ForestAbi.h ../runtime/Runtime.h
    DESTINATION include/trigon/runtime COMPONENT Wheel)
  add_custom_target(Wheel
    DEPENDS trigon${TRIGON_INSTALLED_SUFFIX} Trigon${TRIGON_INSTALLED_SUFFIX})
else()
  install(DIRECTORY ${package} DESTINATION python PATTERN __pycache__ EXCLUDE
    PATTERN libTrigon.so EXCLUDE)
  set(link ${CMAKE_CURRENT_BINARY_DIR}/installed/libTrigon.so)
  file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/installed)
  cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR
    BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}/python/trigon OUTPUT_VARIABLE libdir)
  file(CREATE_LINK ${libdir}/libTrigon.so ${link} SYMBOLIC)
  install(FILES ${link} DESTINATION python/trigon)
endif()
