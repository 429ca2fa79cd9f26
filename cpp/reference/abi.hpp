// Values into and out of the C ABI.
#pragma once

#include <map>

#include "../include/nnparity.hpp"
#include "value.hpp"

namespace ref {

DType dtype_from(nnp_dtype type);
// A copy, whatever the strides.
Tensor tensor_from(const nnp_tensor& lent);

// Which tensors get NNP_REQUIRES_GRAD.
enum class Flags { Nowhere, WhereTracked };
nnp::Value to_abi(const Value& value, Flags flags = Flags::Nowhere);

// With elements of its own, since the host takes tensors that share theirs for one.
Tensor unshared(const Tensor& x);

// Copies what the host lends. A tensor that comes twice becomes one variable.
class Importer {
 public:
  struct Loan {
    std::string name;  // The first that it came under, such as "hx.0".
    const nnp_tensor* lent;
    std::shared_ptr<Variable> variable;
    bool wants_gradient;
  };

  Value value(const nnp_value& lent, const std::string& name);
  Value map(const nnp_map& lent, const std::string& prefix = "");

  // Shows the host each in-place change.
  void write_back() const;

  const std::vector<Loan>& loans() const { return loans_; }

 private:
  Value tensor(const nnp_value& lent, const std::string& name);

  std::vector<Loan> loans_;
  std::multimap<const char*, size_t> by_address_;  // Positions in loans_, by the first element.
};

}  // namespace ref
