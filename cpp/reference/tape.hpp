// Reverse-mode differentiation, and the rest of what operations need to know about the running call.
#pragma once

#include <functional>

#include "tensor.hpp"

namespace ref {

// The operations of one forward pass, in order.
class Tape {
 public:
  // From the gradients of an operation's outputs to those of its inputs. An undefined one is zero.
  using Backward = std::function<Tensors(const Tensors&)>;

  // The same values, as a variable whose gradient is wanted.
  Tensor watch(Tensor x);
  // Adds an operation, and returns its outputs as variables.
  Tensors record(Tensors outputs, const Tensors& inputs, Backward backward);
  // The gradients of `wanted`, given those of `outputs`; undefined where none arrives. Uses up the tape.
  Tensors gradients(const Tensors& outputs, const Tensors& upstream, const Tensors& wanted);

 private:
  struct Slot {
    DType type;
    Shape shape;
    Tensor gradient;
  };
  struct Operation {
    Shape inputs, outputs;  // Slots.
    Backward backward;
  };

  void accumulate(int64_t slot, const Tensor& gradient);

  std::vector<Slot> slots_;
  std::vector<Operation> operations_;
};

// Holds from its construction to its destruction. Contexts nest, as the host may call back in.
class Context {
 public:
  Context(DType dtype, DType case_dtype, uint64_t seed, Tape* tape = nullptr);
  Context(const Context&) = delete;
  ~Context();

  static Context& current();

  // In [0, 1).
  double uniform();

  const DType dtype;         // Of new state. Its real type is PyTorch's default type.
  const DType case_dtype;    // What a default that depends on the type goes by.
  Tape* const tape;          // Null if nothing is recorded.
  bool skips_draws = false;  // While setting up a module whose state is about to be replaced.

 private:
  uint64_t random_state_;
  Context* outer_;
};

// How the gradient of an operation's result becomes that of one input. The tape sums it over the axes
// that were broadcast, and gives it the input's type.
using Rule = std::function<Tensor(const Tensor&)>;

struct Dependence {
  const Tensor& input;
  Rule rule;
};

// Returns `result` as a variable that depends on the inputs in the ways given.
Tensor record(const Tensor& result, std::initializer_list<Dependence> dependences);

// The rule of an input whose gradient is the result's.
Tensor unchanged(const Tensor& gradient);

// Whether its gradient is wanted.
bool is_variable(const Tensor& x);

// The same values, as a constant.
Tensor detach(Tensor x);

}  // namespace ref
