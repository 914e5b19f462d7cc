// The order of sorting and searching, which is NumPy's: NaNs come last, and -0 ties with 0.

//: precedes biu scalar
HELPER int precedes_$N($T a, $T b) { return a < b; }

//: precedes f scalar
HELPER int precedes_$N($T a, $T b) { return !(a >= b) & (a == a); }

//: precedes c scalar
// By real part and then by imaginary part, with every value that has a NaN after the rest.
HELPER int precedes_$N($T a, $T b) {
    const int a_nan = a.re != a.re || a.im != a.im, b_nan = b.re != b.re || b.im != b.im;
    if (a_nan != b_nan) return b_nan;
    return precedes_$RN(a.re, b.re) | (!precedes_$RN(b.re, a.re) & precedes_$RN(a.im, b.im));
}
