/* Loads and compiles each file that is named, and counts the forks. */

#include "tile-c/Compiler.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

static int forks = 0;

static void countFork(void) { ++forks; }

static const char *compileFile(const char *path) {
  static char bytes[1 << 16];
  FILE *file = fopen(path, "rb");
  if (!file)
    return "no file";
  const size_t size = fread(bytes, 1, sizeof bytes, file);
  fclose(file);
  TileModule module = tileModuleLoad(bytes, size, "input", "");
  if (!module)
    return tileGetDiagnostic(0)->message;
  TileCompilation compiled =
      tileCompile(module, &(TileCompileOptions){"sm_80", .optLevel = 3});
  if (!compiled)
    return tileGetDiagnostic(0)->message;
  tileCompilationDestroy(compiled);
  tileModuleDestroy(module);
  return "compiled";
}

int main(int argc, char **argv) {
  pthread_atfork(countFork, NULL, NULL);
  for (int number = 1; number < argc; ++number)
    puts(compileFile(argv[number]));
  printf("forks: %d\n", forks);
  if (fork() == 0)
    _exit(0);
  printf("forks after one of our own: %d\n", forks);
  return 0;
}
