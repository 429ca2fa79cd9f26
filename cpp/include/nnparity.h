/* nnparity.h: the C ABI between the nnparity harness (the host) and a side (a shared library).
 * SPDX-License-Identifier: MIT OR Apache-2.0
 *
 * A library exports one function, nnparity_side(), which returns a table. The host builds an
 * instance of a module or function, calls it, and asks for gradients and state.
 *
 * Memory.   Who allocates frees; nothing changes owner. The host copies what it is given (results,
 *           messages, tapped values) before the function that received it returns, so a library
 *           may pass stack memory. What the host lends (an nnp_build, an nnp_call, everything they
 *           point to, and whatever the host's functions return) stays valid until the instance is
 *           released, so a library may keep pointers to weights and inputs. Guard bytes surround
 *           each lent tensor: writing outside one is reported.
 * Threads.  The host never enters a library from two threads at once, but may use another thread
 *           for each entry. An nnp_host is valid only during the entry that received it, and only
 *           on that thread.
 * Errors.   Return a status through host->fail(). No exception or longjmp may cross the ABI.
 * Growth.   Structs that begin with `size` only ever gain fields at their end. Read a field only
 *           if `size` covers it. NNP_ABI_VERSION changes only if that is not enough.
 */
#ifndef NNPARITY_H
#define NNPARITY_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

#define NNP_ABI_VERSION 1

#if defined(_WIN32)
#define NNP_EXPORT __declspec(dllexport)
#else
#define NNP_EXPORT __attribute__((visibility("default")))
#endif

/* ---- Statuses ---- */

typedef int32_t nnp_status;
enum {
  NNP_OK = 0,
  NNP_UNSUPPORTED = 1, /* The module, an option or the type is not implemented. */
  NNP_REJECTED = 2,    /* The arguments are invalid: PyTorch would raise too. */
  NNP_BROKE = 3        /* Anything else that went wrong. */
};

/* ---- Tensors ---- */

/* DLPack's type codes. A bool has 8 bits; a complex number's bits cover both parts. */
enum { NNP_CODE_INT = 0, NNP_CODE_UINT = 1, NNP_CODE_FLOAT = 2 };
enum { NNP_CODE_BFLOAT = 4, NNP_CODE_COMPLEX = 5, NNP_CODE_BOOL = 6 };

typedef struct nnp_dtype {
  uint8_t code;
  uint8_t bits;
  uint16_t lanes; /* Always 1. */
} nnp_dtype;

/* A borrowed view, laid out like DLPack's DLTensor. Element (i, j) lies
 * i * strides[0] + j * strides[1] elements after (char*)data + byte_offset.
 * Two lent tensors with equal `data` share memory; if their views are equal too, they are one
 * tensor (an argument given twice, or tied weights). */
typedef struct nnp_tensor {
  void* data;          /* May be null only if there are no elements. */
  int32_t device_type; /* Always 1, the CPU. */
  int32_t device_id;   /* Always 0. */
  int32_t ndim;
  nnp_dtype dtype;
  const int64_t* shape;
  const int64_t* strides; /* In elements, never negative. The host always sets them; a library may
                             pass null for row-major order. */
  uint64_t byte_offset;
} nnp_tensor;

/* ---- Values ---- */

enum { NNP_NONE, NNP_BOOL, NNP_INT, NNP_FLOAT, NNP_STRING, NNP_TENSOR, NNP_LIST, NNP_TUPLE, NNP_MAP };

/* On a tensor argument: its gradient is wanted. On state: it is a parameter, not a buffer. */
enum { NNP_REQUIRES_GRAD = 1 };

typedef struct nnp_value nnp_value;
typedef struct nnp_entry nnp_entry;

typedef struct nnp_string {
  const char* text; /* UTF-8. The host also ends it with a zero byte. */
  size_t length;
} nnp_string;

typedef struct nnp_list {
  const nnp_value* items;
  size_t count;
} nnp_list;

typedef struct nnp_map {
  nnp_entry* entries; /* In order; keys are distinct. */
  size_t count;
} nnp_map;

struct nnp_value {
  int32_t kind;
  uint32_t flags;
  union {
    int64_t integer; /* NNP_BOOL and NNP_INT */
    double real;
    nnp_string string;
    nnp_tensor tensor;
    nnp_list list; /* NNP_LIST and NNP_TUPLE */
    nnp_map map;
  } as;
};

struct nnp_entry {
  const char* key;
  nnp_value value;
  int32_t read; /* Set by nnp_get(); see NNP_MARKS_READS. */
};

/* Only the arguments that the case gave: a side applies its own defaults. For what PyTorch
 * defines, each key is PyTorch's name for the argument. A positional argument without a known name
 * has its index as its key: "0", "1". A module given as an argument is a map of "module_name" (a
 * string), "args" (a map like this one) and "positional" (an int). */
typedef struct nnp_args {
  nnp_map map;
  size_t positional; /* The first this many were given by position. */
} nnp_args;

/* ---- Requests ---- */

enum { NNP_MODULE, NNP_FUNCTION, NNP_CONSTRUCTOR };

typedef struct nnp_build {
  size_t size;
  int32_t kind; /* A function has no constructor arguments and no state. */
  const char* name;
  nnp_args args;
  /* Tensors by PyTorch's state_dict names. Null: keep the initial values. */
  const nnp_map* state;
  /* The type of floating state and of the arithmetic. */
  nnp_dtype dtype;
  /* The case's type. It differs from `dtype` when the host asks for a narrow case's exact result in
   * f64; a default that depends on the type (RMSNorm's eps) follows this one. */
  nnp_dtype case_dtype;
  uint64_t seed; /* For random initial values. */
  /* With NNP_RUNS_GRAPHS: the program to run instead of a module called `name`, or null. */
  const nnp_value* graph;
  /* Strings: the paths of submodules to run through host->delegate(). */
  nnp_list delegated;
  /* If the case lowers to this side: each method that may be called, with a map of its options. */
  nnp_map compile_spec;
} nnp_build;

enum { NNP_AS_BUILT, NNP_TRAIN, NNP_EVAL };

typedef struct nnp_call {
  size_t size;
  const nnp_build* build; /* What the instance was built from. */
  const char* path;       /* The method or submodule to call; "" for the module itself. */
  /* A change to one of these tensors is seen by the host, and compared. */
  nnp_args args;
  int32_t mode;  /* NNP_AS_BUILT leaves the instance's mode alone; a new one is training. */
  int32_t grad;  /* Zero: no backward pass will follow. */
  int32_t trace; /* Nonzero: tap what goes into and out of each submodule, if the side can. */
  uint64_t seed; /* For random modules. */
} nnp_call;

/* ---- The host's functions ---- */

typedef struct nnp_host nnp_host;
struct nnp_host {
  size_t size;
  void* context; /* The host's own. */

  /* Gives the result of the running entry. Return what it returns. */
  nnp_status (*answer)(const nnp_host* host, const nnp_value* result);
  /* Says why the running entry failed, and returns `status`. Return what it returns. */
  nnp_status (*fail)(const nnp_host* host, nnp_status status, const char* message);
  /* Lends a row-major tensor to hold a result. Floating elements start as NaN, so one that is never
   * written shows. */
  nnp_status (*allocate)(const nnp_host* host, nnp_dtype dtype, int32_t ndim, const int64_t* shape,
                         nnp_value* tensor);

  /* The rest may be used during call and backward only. If one fails, return its status. */

  /* Shows the host an intermediate value. If *replacement is then not null, go on with that
   * instead. Pass null for `replacement` if the side cannot. */
  nnp_status (*tap)(const nnp_host* host, const char* name, const nnp_value* value,
                    const nnp_value** replacement);
  /* Calls a submodule that runs elsewhere; `path` may end in a method's name. */
  nnp_status (*delegate)(const nnp_host* host, const char* path, const nnp_args* args,
                         const nnp_value** output, uint64_t* call);
  /* The backward pass of that call. *gradients is a map like backward's "arguments". */
  nnp_status (*delegate_backward)(const nnp_host* host, uint64_t call, const nnp_list* upstream,
                                  const nnp_value** gradients);
};

/* ---- The library's table ---- */

enum { NNP_F64 = 1, NNP_F32 = 2, NNP_F16 = 4, NNP_BF16 = 8, NNP_C64 = 16, NNP_C128 = 32 };

enum {
  NNP_RUNS_GRAPHS = 1,
  /* Works in place where PyTorch does. Without it, arguments are not compared after a call, and
   * changing one is an error. */
  NNP_CHANGES_ARGUMENTS = 2,
  /* Reads arguments and state through nnp_get(), so the host can name those it never read. */
  NNP_MARKS_READS = 4
};

typedef struct nnp_side {
  size_t size;      /* sizeof(nnp_side) */
  uint32_t version; /* NNP_ABI_VERSION */
  uint32_t dtypes;  /* NNP_F32 | NNP_F64 and so on. */
  uint32_t features;
  const char* name;             /* With a version, if it has one; recordings keep it. May be null. */
  const char* const* modules;   /* Names, ended by a null. May be null. */
  const char* const* functions; /* Likewise. */

  /* Only `call` is required. An instance and a handle are the library's own pointers, null at
   * first. Many instances are alive at once, and many calls of each. */

  nnp_status (*build)(const nnp_host* host, const nnp_build* build, void** instance);
  /* Answers the output. *handle is whatever backward needs. */
  nnp_status (*call)(const nnp_host* host, void* instance, const nnp_call* call, void** handle);
  /* `upstream` has one tensor for each floating or complex tensor of the output, in order.
   * Answers a map of "arguments" and "parameters" (either may be left out), each a map of name to
   * gradient, for this call alone. A tensor inside a list is named like "hx.0". Where one tensor has
   * several names, the host adds up what it gets for them. Answers NNP_NONE if this module has no
   * backward pass. Comes at most once for a call. */
  nnp_status (*backward)(const nnp_host* host, void* instance, const nnp_call* call, void* handle,
                         const nnp_list* upstream);
  /* Answers a map of name to tensor, with NNP_REQUIRES_GRAD on parameters, or NNP_NONE if this
   * module does not show its state. Needed of a reference whose modules have any. */
  nnp_status (*state)(const nnp_host* host, void* instance, const nnp_build* build);
  /* Come once for each successful call, and then once for each successful build. */
  void (*release_call)(void* instance, void* handle);
  void (*release)(void* instance);
} nnp_side;

/* The one export. The table and its strings must live as long as the library. */
NNP_EXPORT const nnp_side* nnparity_side(void);

/* ---- Conveniences ---- */

/* The value under `key`, or null if there is none. `map` may be null. */
static inline const nnp_value* nnp_get(const nnp_map* map, const char* key) {
  for (size_t i = 0; map && i < map->count; i++) {
    if (strcmp(map->entries[i].key, key) == 0) {
      map->entries[i].read = 1;
      return &map->entries[i].value;
    }
  }
  return NULL;
}

/* The tensor under `key`, or null if there is none or it is something else. */
static inline const nnp_tensor* nnp_get_tensor(const nnp_map* map, const char* key) {
  const nnp_value* value = nnp_get(map, key);
  return value && value->kind == NNP_TENSOR ? &value->as.tensor : NULL;
}

/* The number or bool under `key`, or `otherwise`. */
static inline double nnp_get_number(const nnp_map* map, const char* key, double otherwise) {
  const nnp_value* value = nnp_get(map, key);
  if (value && value->kind == NNP_FLOAT) return value->as.real;
  if (value && (value->kind == NNP_INT || value->kind == NNP_BOOL)) return (double)value->as.integer;
  return otherwise;
}

static inline int64_t nnp_numel(const nnp_tensor* tensor) {
  int64_t count = 1;
  for (int32_t axis = 0; axis < tensor->ndim; axis++) count *= tensor->shape[axis];
  return count;
}

/* The address of the element that is `index`th in row-major order, whatever the strides. */
static inline void* nnp_at(const nnp_tensor* tensor, int64_t index) {
  int64_t offset = tensor->strides ? 0 : index;
  for (int32_t axis = tensor->ndim - 1; tensor->strides && axis >= 0; axis--) {
    offset += index % tensor->shape[axis] * tensor->strides[axis];
    index /= tensor->shape[axis];
  }
  return (char*)tensor->data + tensor->byte_offset + offset * (tensor->dtype.bits / 8);
}

#ifdef __cplusplus
}
#endif

#endif /* NNPARITY_H */
