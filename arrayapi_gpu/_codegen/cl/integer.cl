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
    return $BITS <= 16 ? TO($T, TO(int16, TO(float16, a) / TO(float16, b))) : a / b;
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
