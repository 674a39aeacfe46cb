// Bytecode of a dialect that only the caller has is left for the caller to read.
// RUN: mlir-opt %s --emit-bytecode -o %t.mlirbc
// RUN: tile-opt --load-dialect-plugin=%{build}/test/tools/tile-reader/ForeignDialectPlugin.so %t.mlirbc | FileCheck %s
// CHECK: pdl.pattern : benefit(3)
// RUN: not tile-opt %t.mlirbc 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: cannot read '{{.*}}.mlirbc': dialect 'pdl' is unknown
pdl.pattern : benefit(3) {
  %op = pdl.operation
  pdl.rewrite %op with "other"
}

// RUN: echo '"other.op"() : () -> ()' | tile-opt --allow-unregistered-dialect --emit-bytecode \
// RUN:   | tile-opt --allow-unregistered-dialect | FileCheck %s --check-prefix=UNREGISTERED
// UNREGISTERED: "other.op"()

// RUN: rm -rf %t && mkdir -p %t/bin && cp %{build}/bin/tile-opt %t/bin
// RUN: not %t/bin/tile-opt %t.mlirbc 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: cannot run {{.*}}/libexec/tile/tile-reader: No such file or directory
