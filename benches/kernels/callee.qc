// The addon that linking.qc loads and calls.

// FTE takes an addon without any string for a stripped one, and refuses it.
noref var string title = "callee";

noref var float counter;

noref float(float x) far_step = { return x + 3; };
