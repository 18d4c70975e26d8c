/* The C interface of every solver that exa generates.
 *
 * A solver exports one function, `const ExaSpec* SYMBOL(void)`, under a name of its own. The table that it returns is
 * constant and lives as long as the program. Nothing unwinds across this interface. Instances share no state: one may
 * move between threads, and its functions that take a const instance may run at the same time.
 */
#ifndef EXA_H
#define EXA_H

#include <stddef.h>
#include <stdint.h>

#define EXA_ABI_VERSION 1
#define EXA_MAX_AXES 4
#define EXA_MAX_THREADS 1024

typedef uint32_t ExaStatus;
enum {
  EXA_OK = 0,
  EXA_INVALID_ARGUMENT = 1, /* Cell counts, a Param or an index that the spec cannot take. */
  EXA_OUT_OF_MEMORY = 2,
  EXA_NOT_CONVERGED = 3,
  EXA_DIVERGED = 4,
  EXA_NOT_FINITE = 5,
  EXA_INCOMPATIBLE = 6,
  EXA_CANCELLED = 7, /* A callback of the host asked to stop. */
  EXA_FAILED = 8     /* The spec gave up: `exit` with a non-zero status, a division by zero, endless recursion. */
};

typedef uint32_t ExaType;
enum { EXA_UNIT = 0, EXA_BOOL = 1, EXA_I32 = 2, EXA_F32 = 3, EXA_F64 = 4, EXA_TEXT = 5 };

typedef uint32_t ExaAccess;
enum { EXA_READ = 0, EXA_WRITE = 1 };

typedef uint32_t ExaEntryKind;
enum {
  EXA_FUNCTION = 0,
  EXA_APPLICATION = 1, /* `Function Application`. */
  EXA_SOLVE = 2        /* `Solve e for u`, named `solve_e`, with a Param `e_OPTION` for each option. */
};

typedef uint32_t ExaStop;
enum {
  EXA_NO_SOLVE = 0,  /* The call solved nothing. */
  EXA_TOLERANCE = 1, /* The residual and the estimated error are within the tolerance. */
  EXA_ROUNDING = 2   /* The corrections have shrunk to the rounding level, above the tolerance. */
};

typedef struct ExaInstance ExaInstance;

typedef struct ExaError {
  char message[512]; /* Ends in a NUL. */
} ExaError;

/* An argument or a result. A double holds every Bool, Int and Float exactly. */
typedef struct ExaValue {
  double number;
  const char* text; /* For EXA_TEXT, ending in a NUL. A result is valid until the next call on its instance. */
} ExaValue;

typedef struct ExaFieldInfo {
  const char* name;
  ExaType element;                  /* EXA_I32, EXA_F32 or EXA_F64. */
  uint32_t components;              /* Values at each point. */
  uint8_t on_nodes[EXA_MAX_AXES];   /* Per axis: 1 for nodes, 0 for cell centres. */
} ExaFieldInfo;

typedef struct ExaParamInfo {
  const char* name;
  ExaType element;
  uint32_t fixed; /* 1 if only `create` can set it, because a domain bound or an initial value uses it. */
  double initial;
} ExaParamInfo;

typedef struct ExaEntryInfo {
  const char* name;
  ExaEntryKind kind;
  ExaType result;
  uint32_t argument_count;
  const ExaType* arguments;
} ExaEntryInfo;

typedef struct ExaProgress {
  const char* entry; /* The function that reports. */
  int64_t iteration;
  double residual; /* Relative to the right-hand side. */
  double target;   /* The residual at which it hopes to stop. */
} ExaProgress;

/* Callbacks run on the calling thread, and cancel the call by returning non-zero. Either may be null. */
typedef struct ExaHost {
  void* context;
  int32_t (*print)(void* context, const char* text, size_t length); /* Null: C's standard output. */
  int32_t (*progress)(void* context, const ExaProgress* progress);
} ExaHost;

/* What is fixed at construction. Zero it, then set `size` to its sizeof: later versions only append members. */
typedef struct ExaDescriptor {
  uint32_t size;
  uint32_t threads;            /* 0: OpenMP's default. */
  int64_t cells[EXA_MAX_AXES]; /* Per axis of the spec; each at least 1. */
  const double* params;        /* One for each of ExaSpec.params, or null for their initial values. */
  const char* simd;            /* The name of the kernel variant, or null for the widest that this CPU runs. */
} ExaDescriptor;

typedef struct ExaInstanceInfo {
  int64_t cells[EXA_MAX_AXES];
  double lower[EXA_MAX_AXES]; /* The corners of the domain. */
  double upper[EXA_MAX_AXES];
  uint64_t memory_bytes;
  uint32_t threads;
  uint32_t levels;
  const char* simd; /* Lives as long as the program. */
} ExaInstanceInfo;

/* A field's points on the finest grid, without ghosts; x is axis 0. Valid until the next `call` or `destroy`. */
typedef struct ExaView {
  void* data;
  int64_t shape[EXA_MAX_AXES];
  int64_t strides[EXA_MAX_AXES]; /* In elements; positive. */
} ExaView;

/* The solves of one call: `iterations` is their sum, and the rest describes the last. Also set when a call fails. */
typedef struct ExaReport {
  ExaStop stop;
  int64_t iterations;
  double residual; /* Relative to the right-hand side. */
  double seconds;  /* Of the whole call. */
  double removed;  /* The sum of the right-hand side that no solution can match, relative to that of its magnitudes. */
} ExaReport;

typedef struct ExaSpec {
  uint32_t abi_version; /* Stays the first member in every version. */
  uint32_t axes;        /* 0 if the spec has no domain. */
  const char* name;
  int64_t default_cells[EXA_MAX_AXES];
  uint32_t field_count;
  uint32_t param_count;
  uint32_t entry_count;
  const ExaFieldInfo* fields;
  const ExaParamInfo* params;
  const ExaEntryInfo* entries;

  /* Allocates all storage, zeroed, and computes the initial values. `host` may be null and is not kept. */
  ExaStatus (*create)(const ExaDescriptor* descriptor, const ExaHost* host, ExaInstance** instance, ExaError* error);
  void (*destroy)(ExaInstance* instance);
  void (*describe)(const ExaInstance* instance, ExaInstanceInfo* info);
  /* EXA_READ changes nothing in the instance, so it may run beside other reads. Fields never overlap. */
  ExaStatus (*acquire)(ExaInstance* instance, uint32_t field, ExaAccess access, ExaView* view, ExaError* error);
  double (*get_param)(const ExaInstance* instance, uint32_t param);
  /* Refuses a fixed Param, and a value that is not finite or that the Param's type cannot hold. */
  ExaStatus (*set_param)(ExaInstance* instance, uint32_t param, double value, ExaError* error);
  /* `host`, `result` and `report` may be null. The instance stays usable after a failure. */
  ExaStatus (*call)(ExaInstance* instance, uint32_t entry, const ExaValue* arguments, const ExaHost* host,
                    ExaValue* result, ExaReport* report, ExaError* error);
} ExaSpec;

#endif
