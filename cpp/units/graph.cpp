// The graph interpreter.
#include "../reference/graph/arrays.cpp"
#include "../reference/graph/calls.cpp"
#include "../reference/graph/item.cpp"
#include "../reference/graph/numbers.cpp"
#include "../reference/graph/objects.cpp"
#include "../reference/graph/program.cpp"
