/* Reads, walks, builds and prints Tile's IR.
 *
 * A module owns its ops, blocks and values, and the strings and arrays that
 * describe them: all stay valid until it is destroyed. Until then a handle of
 * something erased, or of another living module, is safely refused. One thread
 * at a time may use a module; modules share nothing.
 *
 * Types and attributes are given as MLIR text, such as "tensor<64xf32>".
 *
 * A function that fails returns false or NULL, changes nothing unless it says
 * so, and leaves the reason in tileGetDiagnostic. */

#ifndef TILE_C_IR_H
#define TILE_C_IR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)
/* NOLINTBEGIN(performance-enum-size): C99 cannot size an enum. */

typedef struct TileModuleImpl *TileModule;
typedef struct TileOpImpl *TileOp;
typedef struct TileBlockImpl *TileBlock;
typedef struct TileValueImpl *TileValue;

/* Receives a whole result, which is valid during the call. */
typedef void (*TileWriter)(const char *bytes, size_t size, void *userData);

/* Diagnostics */

/* An unknown position has no file: NULL. */
typedef struct TileLocation {
  const char *file;
  unsigned line, column;
} TileLocation;

typedef enum TileSeverity {
  TILE_SEVERITY_ERROR = 0,
  TILE_SEVERITY_WARNING = 1,
  /* Belongs to the error or warning before it. */
  TILE_SEVERITY_NOTE = 2
} TileSeverity;

typedef struct TileDiagnostic {
  TileSeverity severity;
  TileLocation location;
  const char *message;
} TileDiagnostic;

/* Of this thread's latest call that can fail, and valid until its next. NULL
 * past the last. */
const TileDiagnostic *tileGetDiagnostic(size_t index);

/* Modules */

TileModule tileModuleCreate(void);
/* Reads and verifies MLIR text, MLIR bytecode or Tile IR bytecode. `name` is
 * the file name in locations. Of Tile IR's hints, those for `arch` are kept;
 * NULL means sm_90a. */
TileModule tileModuleLoad(const void *bytes, size_t size, const char *name,
                          const char *arch);
/* Accepts NULL. */
void tileModuleDestroy(TileModule module);
/* The `builtin.module` that holds all the rest. */
TileOp tileModuleGetOp(TileModule module);
bool tileModuleVerify(TileModule module);
/* MLIR bytecode, with locations. Fails if the module does not verify. */
bool tileModuleWriteBytecode(TileModule module, TileWriter writer,
                             void *userData);
/* Runs a pipeline such as "tile-inline,cse", which may be wrapped in
 * "builtin.module(...)". On success every earlier op counts as erased. */
bool tileModuleRunPasses(TileModule module, const char *pipeline);

/* Walking */

typedef struct TileOpInfo {
  const char *name;
  TileLocation location;
  /* NULL for the module's own op. */
  TileBlock parent;
  /* NULL for the last op of a block. */
  TileOp next;
  size_t operandCount, resultCount, attributeCount, regionCount;
} TileOpInfo;

typedef struct TileBlockInfo {
  TileOp parent;
  /* NULL for the last block of a region. */
  TileBlock next;
  /* NULL for an empty block. */
  TileOp first;
  /* The last op if that is a terminator, or else NULL. */
  TileOp terminator;
  size_t argumentCount;
} TileBlockInfo;

typedef struct TileValueInfo {
  const char *type;
  /* NULL for an argument of `block`. */
  TileOp definition;
  TileBlock block;
} TileValueInfo;

typedef enum TileAttributeKind {
  TILE_ATTRIBUTE_OTHER = 0,
  TILE_ATTRIBUTE_BOOL = 1,
  TILE_ATTRIBUTE_INTEGER = 2,
  TILE_ATTRIBUTE_FLOAT = 3,
  TILE_ATTRIBUTE_STRING = 4
} TileAttributeKind;

typedef struct TileAttributeInfo {
  const char *name;
  const char *text;
  /* Which of the fields below holds the value; a bool is an integer. */
  TileAttributeKind kind;
  int64_t integer;
  double real;
  const char *string;
  size_t stringSize;
} TileAttributeInfo;

typedef struct TileTypeInfo {
  /* As the type prints, so equal types have equal text. */
  const char *text;
  /* Of a tile, a view or a pointer; otherwise NULL. */
  const char *element;
  /* The sides of a tile, of a tensor view, or of another view's tiles.
   * INT64_MIN marks one that is given at run time. */
  const int64_t *shape;
  size_t rank;
} TileTypeInfo;

bool tileOpDescribe(TileModule module, TileOp op, TileOpInfo *info);
TileValue tileOpGetOperand(TileModule module, TileOp op, size_t index);
TileValue tileOpGetResult(TileModule module, TileOp op, size_t index);
bool tileOpGetAttribute(TileModule module, TileOp op, size_t index,
                        TileAttributeInfo *info);
/* `first` becomes NULL if the region has no block. */
bool tileOpGetRegion(TileModule module, TileOp op, size_t index,
                     TileBlock *first);
bool tileBlockDescribe(TileModule module, TileBlock block, TileBlockInfo *info);
TileValue tileBlockGetArgument(TileModule module, TileBlock block,
                               size_t index);
bool tileValueDescribe(TileModule module, TileValue value, TileValueInfo *info);
bool tileTypeDescribe(TileModule module, const char *type, TileTypeInfo *info);

typedef enum TilePrintFlag {
  TILE_PRINT_LOCATIONS = 1,
  /* IR that does not verify always prints so. */
  TILE_PRINT_GENERIC = 2
} TilePrintFlag;

/* `flags` is a union of TilePrintFlag. */
bool tileOpPrint(TileModule module, TileOp op, uint32_t flags,
                 TileWriter writer, void *userData);

/* Building */

typedef struct TilePlace {
  TileBlock block;
  /* An op of `block`, or NULL for its end. */
  TileOp before;
} TilePlace;

typedef struct TileNamedAttribute {
  const char *name;
  const char *text;
} TileNamedAttribute;

/* An op as its generic form shows it, `operandSegmentSizes` included. */
typedef struct TileOpSpec {
  const char *name;
  TileLocation location;
  const TileValue *operands;
  size_t operandCount;
  const char *const *resultTypes;
  size_t resultCount;
  const TileNamedAttribute *attributes;
  size_t attributeCount;
  /* For each region a block from tileBlockCreate, or NULL to leave it empty. */
  const TileBlock *regions;
  size_t regionCount;
} TileOpSpec;

/* A block to fill and then give to an op that is created in the same block as
 * `place`. Until then a placeholder is its parent, and the module does not
 * verify; erase the placeholder to give the block up. */
TileBlock tileBlockCreate(TileModule module, TilePlace place,
                          const char *const *argumentTypes,
                          size_t argumentCount, TileLocation location);
/* Verifies the op at once; a terminator, with the op that takes its block. If
 * the op does not verify, the blocks that it was given are erased. */
TileOp tileOpCreate(TileModule module, TilePlace place, const TileOpSpec *spec);
/* A `text` of NULL removes the attribute, or restores its default. The op must
 * verify with the change.
 */
bool tileOpSetAttribute(TileModule module, TileOp op, const char *name,
                        const char *text);
/* Fails while a result is in use. */
bool tileOpErase(TileModule module, TileOp op);
/* Replaces each use of `value` at which `other`, of the same type, is in
 * scope. */
bool tileValueReplaceUses(TileModule module, TileValue value, TileValue other);

/* NOLINTEND(performance-enum-size) */
#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif /* TILE_C_IR_H */
