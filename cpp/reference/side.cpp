// The reference as a side: its entry in the C ABI.
#include "../include/nnparity.hpp"

const nnp_side* nnparity_side() {
  static nnp::Side side("nnparity's C++ reference",
                        NNP_F64 | NNP_F32 | NNP_F16 | NNP_BF16 | NNP_C64 | NNP_C128, NNP_CHANGES_ARGUMENTS);
  return side.table();
}
