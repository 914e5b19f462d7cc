// Macros that hide the differences between scalars and vectors.

//: prelude b scalar
#pragma OPENCL FP_CONTRACT OFF
// PoCL lets work-groups share the local memory that is passed to a function it has not inlined.
#define HELPER static inline __attribute__((always_inline))
#define TO(type, x) ((type)(x))
#define TRUTH(test) ((char)-(test))
#define ANY(test) (test)
#define RARELY(test) (test)
#define LESSER min
#define UNIFORM(x) (x)
#define IS_INF(x) (fabs(x) == INFINITY)
#define IS_FINITE(x) (fabs(x) < INFINITY)

//: prelude b vector
#pragma OPENCL FP_CONTRACT OFF
#define HELPER static inline __attribute__((always_inline))
#define TO(type, x) __builtin_convertvector(x, type)
#define TRUTH(test) TO(char16, test)
// Intel's compiler spends less time on a call to one of these than on OpenCL's own.
#if __has_builtin(__builtin_elementwise_fma) && __has_builtin(__builtin_elementwise_sqrt)
#undef fma
#undef fabs
#undef sqrt
#define fma __builtin_elementwise_fma
#define fabs __builtin_elementwise_abs
#define sqrt __builtin_elementwise_sqrt
#define ANY(test) (__builtin_reduce_or(test) < 0)
#else
#define ANY(test) any(test)
#endif
#define RARELY(test) __builtin_expect(test, 0)
#define IS_INF(x) (fabs(x) == INFINITY)
#define IS_FINITE(x) (fabs(x) < INFINITY)
// One huge float sends all of PoCL's lanes down another path, which changes their last bits.
#define IS_HUGE(x) (fabs(x) >= 0x1p23f)
#define BY_SIZE(f, type, x) (IS_HUGE(x) ? f(x) : f(IS_HUGE(x) ? (type)0 : x))
// A call to `min` would add milliseconds to each compile.
#define LESSER(a, b) ((a) < (b) ? (a) : (b))
#define CLAMPED(count) ((count) < 0 ? 0 : LESSER(count, 16))
#define UNIFORM(x) (x).s0
#define PREFETCH(p, bytes) __builtin_prefetch((global const char *)(p) + bytes)
#define LANE (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15)
