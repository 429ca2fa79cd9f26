#include "tape.hpp"

#include "ops.hpp"

namespace ref {
namespace {

// The host never enters a library from two threads at once.
Context* innermost_context = nullptr;

Shape slots_of(const Tensors& tensors) {
  Shape slots;
  for (const Tensor& x : tensors) slots.push_back(x.slot);
  return slots;
}

}  // namespace

Tensor Tape::watch(Tensor x) {
  if (is_integral(x.dtype())) return detach(x);
  x.slot = static_cast<int64_t>(slots_.size());
  slots_.push_back({x.dtype(), x.shape(), {}});
  return x;
}

Tensors Tape::record(Tensors outputs, const Tensors& inputs, Backward backward) {
  for (Tensor& output : outputs) output = watch(output);
  operations_.push_back({slots_of(inputs), slots_of(outputs), std::move(backward)});
  return outputs;
}

void Tape::accumulate(int64_t slot, const Tensor& gradient) {
  if (slot < 0 || !gradient.defined()) return;
  auto& [type, shape, total] = slots_.at(slot);
  Tensor share = cast(sum_to(gradient, shape), type);
  total = total.defined() ? total + share : share;
}

Tensors Tape::gradients(const Tensors& outputs, const Tensors& upstream, const Tensors& wanted) {
  for (size_t i = 0; i < outputs.size(); i++) accumulate(outputs[i].slot, upstream.at(i));
  for (; !operations_.empty(); operations_.pop_back()) {
    const Operation& operation = operations_.back();
    Tensors arrived;
    bool reached = false;
    for (int64_t slot : operation.outputs) {
      arrived.push_back(slot < 0 ? Tensor() : std::move(slots_[slot].gradient));
      reached |= arrived.back().defined();
    }
    if (!reached) continue;
    Tensors passed = operation.backward(arrived);
    for (size_t i = 0; i < passed.size(); i++) accumulate(operation.inputs.at(i), passed[i]);
  }
  Tensors found;
  for (const Tensor& x : wanted) found.push_back(x.slot < 0 ? Tensor() : slots_.at(x.slot).gradient);
  return found;
}

Context::Context(DType dtype, DType case_dtype, uint64_t seed, Tape* tape)
    : dtype(dtype), case_dtype(case_dtype), tape(tape), random_state_(seed), outer_(innermost_context) {
  innermost_context = this;
}

Context::~Context() { innermost_context = outer_; }

Context& Context::current() { return *innermost_context; }

// The SplitMix64 generator.
double Context::uniform() {
  uint64_t bits = random_state_ += 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
  return static_cast<double>((bits ^ bits >> 31) >> 11) * 0x1p-53;
}

Tensor record(const Tensor& result, std::initializer_list<Dependence> dependences) {
  Tensors inputs;
  std::vector<Rule> rules;
  for (const auto& [input, rule] : dependences) {
    if (!is_variable(input)) continue;
    inputs.push_back(input);
    rules.push_back(rule);
  }
  if (inputs.empty()) return detach(result);
  return Context::current().tape->record({result}, inputs,
                                         [rules = std::move(rules)](const Tensors& arrived) {
                                           Tensors passed;
                                           for (const Rule& rule : rules) passed.push_back(rule(arrived[0]));
                                           return passed;
                                         })[0];
}

Tensor unchanged(const Tensor& gradient) { return gradient; }

bool is_variable(const Tensor& x) { return x.slot >= 0 && Context::current().tape; }

Tensor detach(Tensor x) {
  x.slot = -1;
  return x;
}

}  // namespace ref
