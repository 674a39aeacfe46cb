// RUN: not tile-opt %s 2>&1 | FileCheck %s

tile.entry @k() {
  // CHECK: :[[@LINE+1]]:3: error: {{.*}}a kernel ends with 'tile.return'
  return
}
