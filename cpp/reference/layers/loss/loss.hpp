// What the losses share.
#pragma once

#include "../../layer.hpp"

namespace ref {

// "mean", "sum" or "none". The deprecated size_average and reduce come first.
std::string reduction_of(const Args& args);

// Applies that reduction, and rounds to `type`.
Tensor reduced(const Args& args, const Tensor& losses, DType type);

// Keeps the constructor's weight and pos_weight as buffers.
void set_up_weights(Module& module);

}  // namespace ref
