// Tensors of the ABI as libtorch's, and back.
#pragma once

#include <torch/types.h>

#include "nnparity.hpp"

using torch::Tensor;

inline const std::pair<nnp_dtype, torch::ScalarType> kTypes[] = {
    {{NNP_CODE_FLOAT, 64, 1}, torch::kDouble},
    {{NNP_CODE_FLOAT, 32, 1}, torch::kFloat},
    {{NNP_CODE_FLOAT, 16, 1}, torch::kHalf},
    {{NNP_CODE_BFLOAT, 16, 1}, torch::kBFloat16},
    {{NNP_CODE_COMPLEX, 64, 1}, torch::kComplexFloat},
    {{NNP_CODE_COMPLEX, 128, 1}, torch::kComplexDouble},
    {{NNP_CODE_INT, 64, 1}, torch::kLong},
    {{NNP_CODE_INT, 32, 1}, torch::kInt},
    {{NNP_CODE_INT, 16, 1}, torch::kShort},
    {{NNP_CODE_INT, 8, 1}, torch::kChar},
    {{NNP_CODE_UINT, 8, 1}, torch::kByte},
    {{NNP_CODE_BOOL, 8, 1}, torch::kBool},
};

inline torch::ScalarType scalar_type(nnp_dtype dtype) {
  for (auto [ours, theirs] : kTypes) {
    if (nnp::same(ours, dtype)) return theirs;
  }
  nnp::unsupported("libtorch has no " + nnp::name_of(dtype));
}

inline nnp_dtype abi_type(torch::ScalarType type) {
  for (auto [ours, theirs] : kTypes) {
    if (theirs == type) return ours;
  }
  nnp::unsupported(std::string("nnparity cannot compare a tensor of ") + c10::toString(type));
}

inline bool takes_gradient(const Tensor& tensor) { return tensor.is_floating_point() || tensor.is_complex(); }

// A view of the host's memory, so that the host sees what a module does in place.
inline Tensor borrow(const nnp_tensor& lent) {
  size_t rank = lent.ndim;
  return torch::from_blob(static_cast<char*>(lent.data) + lent.byte_offset, {lent.shape, rank},
                          {lent.strides, rank}, torch::TensorOptions(scalar_type(lent.dtype)));
}

inline nnp::Value to_value(const Tensor& tensor) {
  if (!tensor.defined()) return {};
  auto held = std::make_shared<Tensor>(tensor.detach().to_dense().resolve_conj().resolve_neg());
  nnp_tensor view{
      held->data_ptr(),       1, 0, int32_t(held->dim()), abi_type(held->scalar_type()), held->sizes().data(),
      held->strides().data(), 0};
  return nnp::Value::tensor(view, held);
}

// What a module's forward returned.
struct Output {
  Output(const Tensor& tensor) : value(to_value(tensor)) {
    if (tensor.defined()) tensors.push_back(tensor);
  }

  template <class First, class Second>
  Output(const std::tuple<First, Second>& pair) {
    Output first(std::get<0>(pair)), second(std::get<1>(pair));
    value = nnp::Value::tuple({first.value, second.value});
    tensors = first.tensors;
    tensors.insert(tensors.end(), second.tensors.begin(), second.tensors.end());
  }

  nnp::Value value;
  std::vector<Tensor> tensors;
};
