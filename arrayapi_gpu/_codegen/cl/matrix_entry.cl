// Arithmetic on the entries of matrices, under one name for real and complex dtypes.

//: entry_fma iu scalar
HELPER $T entry_fma_$N($T a, $T b, $T sum) { return ($T)(($W)a * ($W)b + ($W)sum); }

//: entry_fma f scalar
HELPER $T entry_fma_$N($T a, $T b, $T sum) {
#pragma OPENCL FP_CONTRACT ON
    return a * b + sum;
}

//: entry_fma c scalar
HELPER $T entry_fma_$N($T a, $T b, $T sum) {
    return make_$N(entry_fma_$RN(-a.im, b.im, entry_fma_$RN(a.re, b.re, sum.re)),
                   entry_fma_$RN(a.im, b.re, entry_fma_$RN(a.re, b.im, sum.im)));
}

//: entry_negative iuf scalar
HELPER $T entry_negative_$N($T a) { return -a; }

//: entry_negative c scalar
HELPER $T entry_negative_$N($T a) { return make_$N(-a.re, -a.im); }

//: entry_of,entry_conj,entry_real f scalar
HELPER $T ${NAME}_$N($T a) { return a; }

//: entry_of c scalar
HELPER $T entry_of_$N($R re) { return make_$N(re, 0); }

//: entry_conj c scalar
HELPER $T entry_conj_$N($T a) { return make_$N(a.re, -a.im); }

//: entry_real c scalar
HELPER $R entry_real_$N($T a) { return a.re; }

//: entry_divide f scalar
HELPER $T entry_divide_$N($T a, $T b) { return a / b; }

//: entry_divide c scalar
HELPER $T entry_divide_$N($T a, $T b) { return divide_$N(a, b); }

//: entry_abs,entry_size f scalar
HELPER $T ${NAME}_$N($T a) { return fabs(a); }

//: entry_abs c scalar
HELPER $R entry_abs_$N($T a) { return hypot(a.re, a.im); }

//: entry_size c scalar
// Near the absolute value, cheaper, and finite if the entry is.
HELPER $R entry_size_$N($T a) { return maximum_$RN(fabs(a.re), fabs(a.im)); }

//: entry_ldexp f scalar
HELPER $T entry_ldexp_$N($T a, int power) { return ldexp(a, power); }

//: entry_ldexp c scalar
HELPER $T entry_ldexp_$N($T a, int power) {
    return make_$N(ldexp(a.re, power), ldexp(a.im, power));
}
