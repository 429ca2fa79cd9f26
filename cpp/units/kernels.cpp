// The kernels, which alone loop over elements, and so alone repay the time that optimising takes.
#include "../reference/kernels/elementwise.cpp"
#include "../reference/kernels/movement.cpp"
#include "../reference/kernels/product.cpp"
#include "../reference/kernels/reduction.cpp"
#include "../reference/kernels/tile.cpp"
