// Integer operations that C leaves undefined or defines differently from Python.

//: abs i
HELPER $T abs_$N($T a) { return a < ($T)0 ? TO($T, -TO($W, a)) : a; }

//: sign iu
HELPER $T sign_$N($T a) { return a > ($T)0 ? ($T)1 : a < ($T)0 ? ($T)-1 : a; }

//: quotient iu scalar
HELPER $T quotient_$N($T a, $T b) { return a / b; }

//: quotient iu vector
// CPUs have no vector division for integers. That of floats is exact enough for narrow ones.
HELPER $T quotient_$N($T a, $T b) {
#if $BITS <= 16
    return TO($T, TO(int16, TO(float16, a) / TO(float16, b)));
#elif $BITS == 32
#ifdef HAS_DOUBLES
    return TO($T, TO(double16, a) / TO(double16, b));
#endif
#else
#ifdef HAS_DOUBLES
    // Adding this puts an integer of up to 51 bits in a double's last ones. Most CPUs would
    // convert 64-bit integers lane by lane.
    const double16 shifter = 0x1.8p52;
    const $U bits = as_$U(shifter), lowest = ($S)-1 < 0 ? -(1L << 50) : 0;
    if (!ANY((as_$U(a) - lowest | as_$U(b) - lowest) >> 51 != 0)) {
        const double16 x = as_double16(as_$U(a) + bits), y = as_double16(as_$U(b) + bits);
        return as_$T(as_$U(trunc((x - shifter) / (y - shifter)) + shifter) - bits);
    }
#endif
#endif
    return a / b;
}

//: high_product iu scalar
HELPER $U high_product_$N($U a, $U b) { return mul_hi(a, b); }

//: high_product iu vector
// The runtimes' mul_hi goes lane by lane.
HELPER $U high_product_$N($U a, $U b) {
#if $BITS == 8
    return TO($U, TO(ushort16, a) * TO(ushort16, b) >> (ushort)8);
#elif $BITS == 16
    return TO($U, TO(uint16, a) * TO(uint16, b) >> 16);
#elif $BITS == 32
    const ulong8 x = as_ulong8(a), y = as_ulong8(b), low = UINT_MAX;
    return as_$U((x & low) * (y & low) >> 32 | ((x >> 32) * (y >> 32) & ~low));
#else
    const $U low = UINT_MAX, middle = (a >> 32) * (b & low) + ((a & low) * (b & low) >> 32);
    return (a >> 32) * (b >> 32) + (middle >> 32) + ((a & low) * (b >> 32) + (middle & low) >> 32);
#endif
}

//: scaled_quotient u
HELPER $T scaled_quotient_$N($T a, $T factor, $T shift) {
    // The sum of a and high might overflow, so it is halved on the way.
    const $T high = high_product_$N(a, factor);
    return (high + (($T)(a - high) >> 1)) >> ($S)(UNIFORM(shift) - 1);
}

//: scaled_quotient i
HELPER $T scaled_quotient_$N($T a, $T factor, $T shift) {
    // Rounding down makes a // d equal to ~(~a // d).
    const $T sign = a < ($T)0 ? ($T)-1 : ($T)0;
    const $U size = TO($U, a ^ sign), high = high_product_$N(size, TO($U, factor));
    return TO($T, (size + high) >> UNIFORM(TO($U, shift))) ^ sign;
}

//: floor_divide u
HELPER $T floor_divide_$N($T a, $T b) {
    const $T quotient = quotient_$N(a, b == ($T)0 ? ($T)1 : b);
    return b == ($T)0 ? b : quotient;
}

//: remainder u
HELPER $T remainder_$N($T a, $T b) {
    const $T divisor = b == ($T)0 ? ($T)1 : b;
    return a - quotient_$N(a, divisor) * divisor;
}

//: safe_divisor i
// Dividing by 0, or the lowest value by -1, traps on a CPU.
HELPER $T safe_divisor_$N($T b) { return b == ($T)0 || b == ($T)-1 ? ($T)1 : b; }

//: floor_divide i
HELPER $T floor_divide_$N($T a, $T b) {
    const $T divisor = safe_divisor_$N(b), quotient = quotient_$N(a, divisor);
    const $T floored = quotient * divisor != a && (a ^ b) < ($T)0 ? quotient - ($T)1 : quotient;
    return b == ($T)0 ? b : b == ($T)-1 ? TO($T, -TO($W, a)) : floored;
}

//: remainder i
HELPER $T remainder_$N($T a, $T b) {
    const $T divisor = safe_divisor_$N(b), rest = a - quotient_$N(a, divisor) * divisor;
    return rest != ($T)0 && (rest ^ b) < ($T)0 ? rest + b : rest;
}

//: pow iu
HELPER $T pow_$N($T a, $T b) {
    // A negative power truncates to 0 unless a is 1 or -1, where only its parity matters.
    $W result = ($W)1, square = TO($W, a), bits = TO($W, b < ($T)0 ? b & ($T)1 : b);
    while (ANY(bits != ($W)0)) {
        result = (bits & ($W)1) != ($W)0 ? result * square : result;
        square *= square;
        bits >>= ($W)1;
    }
    return b < ($T)0 && a != ($T)1 && a != ($T)-1 ? ($T)0 : TO($T, result);
}

//: shift_left iu
// OpenCL takes counts modulo the width; NumPy shifts everything out.
HELPER $T shift_left_$N($T a, $T b) {
    return TO($U, b) < ($U)$BITS ? TO($T, TO($W, a) << TO($W, b)) : ($T)0;
}

//: shift_right iu
HELPER $T shift_right_$N($T a, $T b) {
    return TO($U, b) < ($U)$BITS ? a >> b : a < ($T)0 ? ($T)-1 : ($T)0;
}
