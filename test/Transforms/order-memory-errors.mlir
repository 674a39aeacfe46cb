// RUN: tile-opt %s --tile-order-memory -verify-diagnostics

tile.entry @other_region() {
  // expected-error @below {{holds memory ops but cannot carry tokens; run --tile-decompose first}}
  scf.execute_region {
    tile.print_tko "inside"
    scf.yield
  }
  tile.return
}
