# The package finds libTrigon.so in its own folder: a link, except in a wheel.

set(package ${PROJECT_BINARY_DIR}/python/trigon)
file(MAKE_DIRECTORY ${package})
file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/trigon
  trigon/*.py trigon/*.tg trigon/py.typed)
foreach(name ${files})
  configure_file(trigon/${name} ${package}/${name} COPYONLY)
endforeach()
file(CREATE_LINK ../../lib/libTrigon.so ${package}/libTrigon.so SYMBOLIC)

# What a wheel holds beside the Python files.
add_custom_target(Wheel DEPENDS trigon-static Trigon-static)
install(TARGETS trigon-static Trigon-static TrigonRuntime TrigonSimulator
  RUNTIME COMPONENT Wheel EXCLUDE_FROM_ALL
  LIBRARY DESTINATION . COMPONENT Wheel EXCLUDE_FROM_ALL)
install(FILES ../runtime/Abi.h ../runtime/Graph.h ../runtime/GraphAbi.h
  ../runtime/Forest.h ../runtime/ForestAbi.h ../runtime/Runtime.h
  DESTINATION include/trigon/runtime COMPONENT Wheel EXCLUDE_FROM_ALL)

# Debian has no position-independent archives of these.
foreach(name libpthreadpool.so.0 libbz2.so.1.0)
  find_library(TRIGON_${name} ${name})
  if(TRIGON_${name})
    file(REAL_PATH ${TRIGON_${name}} path)
    install(FILES ${path} DESTINATION . RENAME ${name}
      COMPONENT Wheel EXCLUDE_FROM_ALL)
  endif()
endforeach()
foreach(linked libarchive-dev libboost-context-dev libbz2-dev liblzma-dev
    libmlir-22-dev libpthreadpool-dev libzstd-dev libeigen3-dev llvm-22-dev
    nettle-dev nlohmann-json3-dev zlib1g-dev)
  file(REAL_PATH /usr/share/doc/${linked}/copyright licence)
  install(FILES ${licence} DESTINATION licences RENAME ${linked}.txt OPTIONAL
    COMPONENT Wheel EXCLUDE_FROM_ALL)
endforeach()

install(DIRECTORY ${package} DESTINATION python PATTERN __pycache__ EXCLUDE
  PATTERN libTrigon.so EXCLUDE)
set(link ${CMAKE_CURRENT_BINARY_DIR}/installed/libTrigon.so)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/installed)
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR
  BASE_DIRECTORY ${CMAKE_INSTALL_PREFIX}/python/trigon OUTPUT_VARIABLE libdir)
file(CREATE_LINK ${libdir}/libTrigon.so ${link} SYMBOLIC)
install(FILES ${link} DESTINATION python/trigon)
