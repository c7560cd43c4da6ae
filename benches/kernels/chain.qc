// Eight hooks, each of which calls the one that it displaced. The game and its addon both have a set.

var float(float x) inner1;
noref float(float x) link1 = { return inner1(x + 1); };

var float(float x) inner2;
noref float(float x) link2 = { return inner2(x + 1); };

var float(float x) inner3;
noref float(float x) link3 = { return inner3(x + 1); };

var float(float x) inner4;
noref float(float x) link4 = { return inner4(x + 1); };

var float(float x) inner5;
noref float(float x) link5 = { return inner5(x + 1); };

var float(float x) inner6;
noref float(float x) link6 = { return inner6(x + 1); };

var float(float x) inner7;
noref float(float x) link7 = { return inner7(x + 1); };

var float(float x) inner8;
noref float(float x) link8 = { return inner8(x + 1); };
