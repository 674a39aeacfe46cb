// RUN: tile-opt %s -emit-bytecode -o %t.now
// RUN: tile-opt %t.now | FileCheck %s
// The version has a section of its own: id 7, then length 1 and the value as prefix varints.
// RUN: %python -c "import sys; sys.stdout.buffer.write(open(sys.argv[1], 'rb').read().replace(b'\x07\x03\x03', b'\x07\x03\x05'))" %t.now > %t.newer
// RUN: not tile-opt %t.newer 2>&1 | FileCheck %s --check-prefix=NEWER

// CHECK: tile.entry @empty
// NEWER: the file has version 2 of the 'tile' dialect, but this build reads up to version 1
tile.entry @empty() {
  tile.return
}
