// What a project's extension module `_site_initialize_0` does for Tile.

#define MLIR_PYTHON_PACKAGE_PREFIX iree.compiler.

#include "mlir-c/Bindings/Python/Interop.h"
#include "tile-c/Dialect.h"

static PyObject *registerDialects(PyObject *module, PyObject *registry) {
  PyObject *capsule =
      PyObject_GetAttrString(registry, MLIR_PYTHON_CAPI_PTR_ATTR);
  mlirTileRegisterAllDialects(mlirPythonCapsuleToDialectRegistry(capsule));
  mlirRegisterTilePasses();
  Py_DECREF(capsule);
  Py_RETURN_NONE;
}

// NOLINTNEXTLINE(readability-identifier-naming)
PyMODINIT_FUNC PyInit__site_initialize_0(void) {
  static PyMethodDef methods[] = {
      {"register_dialects", registerDialects, METH_O, NULL}, {NULL}};
  static PyModuleDef module = {PyModuleDef_HEAD_INIT,
                               .m_name = "_site_initialize_0",
                               .m_methods = methods};
  return PyModule_Create(&module);
}
