// The addon that linking.qc loads and calls.

noref var float counter;

noref float(float x) far_step = { return x + 3; };
