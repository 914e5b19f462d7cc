// Moving vectors to and from memory. Only the first `count` lanes hold elements.

//: unaligned biuf vector
typedef $T __attribute__((aligned(sizeof($S)))) unaligned_$N;

//: wide biu vector
#ifndef JOINED
typedef char char32 __attribute__((ext_vector_type(32)));
typedef uchar uchar32 __attribute__((ext_vector_type(32)));
typedef short short32 __attribute__((ext_vector_type(32)));
typedef ushort ushort32 __attribute__((ext_vector_type(32)));
#define JOINED(a, b) __builtin_shufflevector(a, b, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, \
    14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31)
#endif
typedef ${S}32 __attribute__((aligned(sizeof($S)))) wide_$N;

//: load biuf vector
HELPER $T load_$N(global const $S *p) { return *(global const unaligned_$N *)p; }

//: load2 biuf vector
HELPER $T load2_$N(global const $S *p) {
    return ($T)(load_$N(p).even, load_$N(p + 16).even);
}

//: imaginary f vector
// With the same loads as the real parts, which the compiler then shares.
HELPER $T imaginary_$N(global const $S *p) { return ($T)(load_$N(p).odd, load_$N(p + 16).odd); }

//: load3 biuf vector
HELPER $T load3_$N(global const $S *p) {
    const $T a = load_$N(p), b = load_$N(p + 16), c = load_$N(p + 32);
    const $T first = __builtin_shufflevector(
        a, b, 0, 3, 6, 9, 12, 15, 18, 21, 24, 27, 30, 0, 0, 0, 0, 0);
    return __builtin_shufflevector(first, c, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 17, 20, 23, 26, 29);
}

//: load4 biuf vector
HELPER $T load4_$N(global const $S *p) {
    return ($T)(load2_$N(p).even, load2_$N(p + 32).even);
}

//: gather_tail biuf vector
HELPER $T gather_tail_$N(global const $S *p, long step, int count) {
    union { $T all; $S at[16]; } lanes = {($T)p[0]};
    #pragma clang loop vectorize(disable) unroll(disable)
    for (int lane = 1; lane < count; lane++) lanes.at[lane] = p[lane * step];
    return lanes.all;
}

//: gather biuf vector
HELPER $T gather_$N(global const $S *p, long step, int count) {
    if (RARELY(count != 16)) return gather_tail_$N(p, step, count);
    return ($T)(p[0], p[step], p[2 * step], p[3 * step], p[4 * step], p[5 * step],
                p[6 * step], p[7 * step], p[8 * step], p[9 * step], p[10 * step],
                p[11 * step], p[12 * step], p[13 * step], p[14 * step], p[15 * step]);
}

//: gather_adjacent biuf vector
// For a step of 1 or -1, where no padding follows.
HELPER $T gather_adjacent_$N(global const $S *p, long step, int count) {
    if (RARELY(count != 16)) return gather_tail_$N(p, step, count);
    return step == 1 ? load_$N(p) : load_$N(p - 15).sfedcba9876543210;
}

//: scatter biuf vector
HELPER void scatter_$N(global $S *p, long step, int count, $T value) {
    const union { $T all; $S at[16]; } lanes = {value};
    if (count == 16) {
        #pragma unroll
        for (int lane = 0; lane < 16; lane++) p[lane * step] = lanes.at[lane];
        return;
    }
    #pragma clang loop vectorize(disable) unroll(disable)
    for (int lane = 0; lane < count; lane++) p[lane * step] = lanes.at[lane];
}

//: store_tail biuf vector
HELPER void store_tail_$N(global $S *p, int count, $T value) {
    // A loop over the lanes would become a call to memcpy, which short rows cannot afford.
    typedef ${S}8 __attribute__((aligned(sizeof($S)))) eight;
    typedef ${S}4 __attribute__((aligned(sizeof($S)))) four;
    typedef ${S}2 __attribute__((aligned(sizeof($S)))) two;
    if (count & 8) *(global eight *)p = value.lo;
    const ${S}8 last8 = count & 8 ? value.hi : value.lo;
    if (count & 4) *(global four *)(p + (count & 8)) = last8.lo;
    const ${S}4 last4 = count & 4 ? last8.hi : last8.lo;
    if (count & 2) *(global two *)(p + (count & 12)) = last4.lo;
    if (count & 1) p[count - 1] = count & 2 ? last4.z : last4.x;
}

//: store_whole biuf vector
HELPER void store_whole_$N(global $S *p, $T value) { *(global unaligned_$N *)p = value; }

//: store biuf vector
HELPER void store_$N(global $S *p, int count, $T value) {
    if (RARELY(count != 16)) store_tail_$N(p, count, value);
    else store_whole_$N(p, value);
}

//: store_rarely biuf vector
// Compiled once and hastily, however many stores a program has.
static __attribute__((noinline, optnone)) void store_rarely_$N(global $S *p, int count, $T value) {
    for (int lane = 0; lane < count; lane++) p[lane] = ((const $S *)&value)[lane];
}

//: store_mostly_whole biuf vector
HELPER void store_mostly_whole_$N(global $S *p, int count, $T value) {
    if (RARELY(count != 16)) store_rarely_$N(p, count, value);
    else store_whole_$N(p, value);
}

//: stream_whole biuf vector
// Writes without first reading the cache line. Were the other store not volatile, the compiler would
// merge the two into an ordinary one.
HELPER void stream_whole_$N(global $S *p, $T value) {
    typedef $T __attribute__((aligned(LESSER(sizeof($T), 64)))) line;
    if ((size_t)p % __alignof__(line)) *(volatile global unaligned_$N *)p = value;
    else __builtin_nontemporal_store(value, (global line *)p);
}

//: stream biuf vector
HELPER void stream_$N(global $S *p, int count, $T value) {
    if (RARELY(count != 16)) store_rarely_$N(p, count, value);
    else stream_whole_$N(p, value);
}
