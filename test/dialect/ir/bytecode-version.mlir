// A file from a later version of the dialect is refused. The version is the one
// byte that follows the header of the dialect's version section, 07 03.

// RUN: trigon-opt %s --emit-bytecode -o %t.current
// RUN: trigon-opt %t.current | FileCheck %s --check-prefix=CURRENT
// RUN: env LC_ALL=C sed 's/\x07\x03\x03/\x07\x03\x7f/' %t.current > %t.later
// RUN: not trigon-opt %t.later 2>&1 | FileCheck %s --check-prefix=LATER

// CURRENT: trigon.check
// LATER: this file holds version 63 of the trigon dialect, but this build reads up to version 1
func.func @checked(%holds: i1) {
  trigon.check %holds, "no"
  return
}
