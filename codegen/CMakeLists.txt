add_subdirectory(device)
trigon_library(TrigonCodegen
  Dialects.cpp
  Pipelines.cpp
  LINK TrigonDialect)
add_subdirectory(driver)
