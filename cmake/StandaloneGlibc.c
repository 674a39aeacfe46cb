// LLVM and libstdc++ call `arc4random`, which came with glibc 2.36. With this
// one, Debian 12's build also runs on RHEL 9 and Ubuntu 22.04.

#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

uint32_t arc4random(void) {
  uint32_t number = 0;
  if (getentropy(&number, sizeof(number)) != 0)
    abort();
  return number;
}
