// The kernels.
#include "../reference/kernels/elementwise.cpp"
#include "../reference/kernels/movement.cpp"
#include "../reference/kernels/plain.cpp"
#include "../reference/kernels/product.cpp"
#include "../reference/kernels/reduction.cpp"
#include "../reference/kernels/tile.cpp"
