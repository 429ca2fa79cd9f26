// The layers. Each file has a `family`, which gets a number here.
#define PASTED(name, number) name##number
#define NUMBERED(name, number) PASTED(name, number)
#define family NUMBERED(family_, __COUNTER__)

#include "../reference/layers/activation.cpp"
#include "../reference/layers/arithmetic.cpp"
#include "../reference/layers/attention.cpp"
#include "../reference/layers/container.cpp"
#include "../reference/layers/convolution.cpp"
#include "../reference/layers/creation.cpp"
#include "../reference/layers/distance.cpp"
#include "../reference/layers/dropout.cpp"
#include "../reference/layers/embedding.cpp"
#include "../reference/layers/linear.cpp"
#include "../reference/layers/loss/classification.cpp"
#include "../reference/layers/loss/ctc.cpp"
#include "../reference/layers/loss/elementwise.cpp"
#include "../reference/layers/loss/loss.cpp"
#include "../reference/layers/loss/margin.cpp"
#include "../reference/layers/normalization.cpp"
#include "../reference/layers/padding.cpp"
#include "../reference/layers/pooling.cpp"
#include "../reference/layers/recurrent.cpp"
#include "../reference/layers/reduction.cpp"
#include "../reference/layers/resampling/grid.cpp"
#include "../reference/layers/resampling/interpolation.cpp"
#include "../reference/layers/reshaping.cpp"
#include "../reference/layers/transformer.cpp"
