// What keeps a kernel quick to compile: a loop that is left as it is written, and `min` with no call.

#define ROLLED _Pragma("clang loop vectorize(disable) unroll(disable)")
#define LEAST(a, b) ((a) < (b) ? (a) : (b))
