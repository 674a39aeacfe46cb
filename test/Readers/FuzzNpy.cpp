// An .npy file is refused with a reason, or it survives being saved again.

#include "Harness.h"
#include "tile-run/Npy.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace mlir::tile::run;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  Expected<HostArray> array = decodeNpy(toStringRef(ArrayRef(data, size)));
  if (!array) {
    expectThat(!toString(array.takeError()).empty(), "a refusal has a reason");
    return 0;
  }
  const HostArray again = cantFail(decodeNpy(encodeNpy(*array)));
  expectThat(again.type.str() == array->type.str() &&
                 again.shape == array->shape &&
                 again.getBytes() == array->getBytes(),
             "a saved array reads back the same");
  return 0;
}
