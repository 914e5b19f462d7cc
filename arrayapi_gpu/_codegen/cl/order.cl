// The order of sorting and searching, which is NumPy's: NaNs come last, and -0 ties with 0.

//: precedes biu scalar
HELPER int precedes_$N($T a, $T b) { return a < b; }

//: precedes f scalar
HELPER int precedes_$N($T a, $T b) { return !(a >= b) & (a == a); }

//: larger_later c
// Of two entries, a value and a position each, the first NaN or else the first largest; b is later.
HELPER $T larger_later_$N($T a, $T b) { return pick_$N(!(b.re <= a.re) && a.re == a.re, b, a); }

//: first_largest c
// The same for entries in any order.
HELPER $T first_largest_$N($T a, $T b) {
    const $M in_order = as_$I(a.im) <= as_$I(b.im);
    return larger_later_$N(pick_$N(in_order, a, b), pick_$N(in_order, b, a));
}

//: precedes c scalar
// By real part and then by imaginary part, with every value that has a NaN after the rest.
HELPER int precedes_$N($T a, $T b) {
    const int a_nan = a.re != a.re || a.im != a.im, b_nan = b.re != b.re || b.im != b.im;
    if (a_nan != b_nan) return b_nan;
    return precedes_$RN(a.re, b.re) | (!precedes_$RN(b.re, a.re) & precedes_$RN(a.im, b.im));
}
