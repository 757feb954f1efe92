trigon_tablegen(TrigonOps.td
  TrigonDialect.h.inc "-gen-dialect-decls -dialect=trigon"
  TrigonDialect.cpp.inc "-gen-dialect-defs -dialect=trigon"
  TrigonEnums.h.inc -gen-enum-decls
  TrigonEnums.cpp.inc -gen-enum-defs
  TrigonTypes.h.inc "-gen-typedef-decls -typedefs-dialect=trigon"
  TrigonTypes.cpp.inc "-gen-typedef-defs -typedefs-dialect=trigon"
  TrigonOps.h.inc -gen-op-decls
  TrigonOps.cpp.inc -gen-op-defs)

trigon_tablegen(bounds/Enums.td
  BoundEnums.h.inc -gen-enum-decls
  BoundEnums.cpp.inc -gen-enum-defs)
trigon_tablegen(BoundOps.td
  BoundTypes.h.inc "-gen-typedef-decls -typedefs-dialect=trigon"
  BoundTypes.cpp.inc "-gen-typedef-defs -typedefs-dialect=trigon"
  BoundOps.h.inc -gen-op-decls
  BoundOps.cpp.inc -gen-op-defs)

trigon_tablegen(DecisionOps.td
  DecisionOps.h.inc -gen-op-decls
  DecisionOps.cpp.inc -gen-op-defs)

foreach(name Forest Graph)
  trigon_tablegen(${name}Enums.td
    ${name}Enums.h.inc -gen-enum-decls
    ${name}Enums.cpp.inc -gen-enum-defs)
  trigon_tablegen(${name}Ops.td
    ${name}Types.h.inc "-gen-typedef-decls -typedefs-dialect=trigon"
    ${name}Types.cpp.inc "-gen-typedef-defs -typedefs-dialect=trigon"
    ${name}Ops.h.inc -gen-op-decls
    ${name}Ops.cpp.inc -gen-op-defs)
endforeach()

trigon_library(TrigonDialect
  ArrayOps.cpp
  BoundOps.cpp
  Bufferization.cpp
  Canonicalization.cpp
  DecisionOps.cpp
  ExecutionOps.cpp
  ForestOps.cpp
  GraphOps.cpp
  SearchOps.cpp
  SortOps.cpp
  Tiling.cpp
  TrigonDialect.cpp
  Verification.cpp
  bounds/Carried.cpp
  bounds/Facts.cpp
  bounds/Landmarks.cpp
  bounds/Nearest.cpp
  bounds/Projection.cpp
  bounds/Tree.cpp)
