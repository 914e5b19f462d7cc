// Floats to integers. C leaves values out of range undefined, and an array must have one value:
// they give the lowest int or long, as on x86, and narrower types wrap from there.

//: to_int f
HELPER $T to_int_$N($T a) { return fabs(a) < ($T)0x1p31f ? a : ($T)-0x1p31f; }

//: to_long f
HELPER $T to_long_$N($T a) { return fabs(a) < ($T)0x1p63f ? a : ($T)-0x1p63f; }

//: to_ulong f
// The long with the same bits.
HELPER $T to_ulong_$N($T a) {
    return to_long_$N(a >= ($T)0x1p63f && a <= ($T)0x1p64f ? a - ($T)0x1p64f : a);
}
