// Recurrent layers: a cell's step, repeated along time, in one or two directions, layer upon layer.
#include "../layer.hpp"

namespace ref {
namespace {

// Each cell's value is its number of gates.
enum Cell { Plain = 1, Gru = 3, Lstm = 4 };

// The hidden state, and for an LSTM also the cell state.
using Carried = Tensors;

// One cell's weights, whose names end in `suffix`.
struct Weights {
  Tensor operator[](const char* name) const { return module.own_state(name + suffix); }
  Tensor from_input(const Tensor& x) const { return linear(x, (*this)["weight_ih"], (*this)["bias_ih"]); }
  Tensor from_hidden(const Tensor& h) const { return linear(h, (*this)["weight_hh"], (*this)["bias_hh"]); }

  const Module& module;
  std::string suffix;
};

bool uses_relu(const Args& options) { return options.choice("nonlinearity", {"tanh", "relu"}) == "relu"; }

// `input` has been through from_input.
Carried step(Cell cell, const Weights& weights, const Tensor& input, const Carried& old) {
  Tensor hidden = weights.from_hidden(old[0]);
  Shape sizes(cell, input.size(1) / cell);
  if (cell == Plain) return {uses_relu(weights.module.options) ? relu(input + hidden) : tanh(input + hidden)};
  if (cell == Gru) {
    Tensors x = split(input, 1, sizes), h = split(hidden, 1, sizes);
    Tensor reset = sigmoid(x[0] + h[0]), keep = sigmoid(x[1] + h[1]), fresh = tanh(x[2] + reset * h[2]);
    return {(old[0] - fresh) * keep + fresh};
  }
  Tensors gates = split(input + hidden, 1, sizes);  // Input, forget, candidate, output.
  Tensor c = sigmoid(gates[1]) * old[1] + sigmoid(gates[0]) * tanh(gates[2]);
  Tensor h = sigmoid(gates[3]) * tanh(c), projection = weights["weight_hr"];
  return {projection.defined() ? linear(h, projection, {}) : h, c};
}

int64_t output_size(const Args& options) {
  int64_t projected = options.count("proj_size", 0, 0);
  return projected > 0 ? projected : options.count("hidden_size");
}

// `hx`, or zeros. Each part has the shape `leading` and then its own size.
Carried initial_state(Cell cell, const Module& module, const Args& args, const Shape& leading) {
  Shape sizes{output_size(module.options)};
  if (cell == Lstm) sizes.push_back(module.options.count("hidden_size"));
  Carried state = !args.has("hx") ? Carried(sizes.size())
                  : cell == Lstm  ? args.tensors("hx")
                                  : Carried{args.tensor("hx")};
  require(state.size() == sizes.size(), "hx must hold two tensors");
  for (size_t i = 0; i < sizes.size(); i++) {
    require_shape(state[i], leading + Shape{sizes[i]}, "hx");
    if (!state[i].defined()) state[i] = zeros(leading + Shape{sizes[i]}, args.tensor("input").dtype());
  }
  return state;
}

Value as_value(const Carried& state) { return state.size() == 2 ? tuple({state[0], state[1]}) : state[0]; }

template <Cell cell>
Value single_step(Module& module, const Args& args) {
  Tensor x = with_rank(args.tensor("input"), 1, 2);
  Carried state = initial_state(cell, module, args, slice(x.shape(), 0, -1));
  Weights weights{module, ""};
  if (x.rank() == 2) return as_value(step(cell, weights, weights.from_input(x), state));
  for (Tensor& part : state) part = unsqueeze(part, 0);
  state = step(cell, weights, weights.from_input(unsqueeze(x, 0)), state);
  for (Tensor& part : state) part = squeeze(part, 0);
  return as_value(state);
}

std::string suffix_of(int64_t layer, bool backwards) {
  return "_l" + std::to_string(layer) + (backwards ? "_reverse" : "");
}

// The hidden state after each step over x of shape [time, batch, features]. Leaves `state` at the last.
Tensor sweep(Cell cell, const Weights& weights, const Tensor& x, bool backwards, Carried& state) {
  Tensors steps = unbind(weights.from_input(x), 0);
  for (size_t i = 0; i < steps.size(); i++) {
    Tensor& now = steps[backwards ? steps.size() - 1 - i : i];
    state = step(cell, weights, now, state);
    now = state[0];
  }
  return stack(steps, 0);
}

Value all_steps(Cell cell, Module& module, const Args& args) {
  const Args& options = module.options;
  Tensor x = with_rank(args.tensor("input"), 2, 3);
  bool batched = x.rank() == 3, batch_first = options.flag("batch_first", false);
  x = !batched ? unsqueeze(x, 1) : batch_first ? transpose(x, 0, 1) : x;
  require(x.size(0) > 0, "the sequence is empty");
  int64_t layers = options.count("num_layers", 1, 1), directions = 1 + options.flag("bidirectional", false);
  Carried ends = initial_state(cell, module, args, Shape{layers * directions} + Shape(batched, x.size(1)));

  // Of each part of the state, the slices for every layer and direction.
  std::vector<Tensors> slices;
  for (const Tensor& part : ends) slices.push_back(unbind(batched ? part : unsqueeze(part, 1), 0));
  for (int64_t layer = 0; layer < layers; layer++) {
    if (layer > 0) x = dropout(x, options.real("dropout", 0), module.training);
    Tensors outputs;
    for (int64_t direction = 0; direction < directions; direction++) {
      Carried state;
      for (const Tensors& part : slices) state.push_back(part[layer * directions + direction]);
      outputs.push_back(sweep(cell, {module, suffix_of(layer, direction)}, x, direction, state));
      for (size_t i = 0; i < state.size(); i++) slices[i][layer * directions + direction] = state[i];
    }
    x = cat(outputs, 2);
  }
  for (size_t i = 0; i < ends.size(); i++) ends[i] = reshape(stack(slices[i], 0), ends[i].shape());
  return tuple({!batched ? squeeze(x, 1) : batch_first ? transpose(x, 0, 1) : x, as_value(ends)});
}

void add_weights(Cell cell, Module& module, const std::string& suffix, int64_t input_size) {
  const Args& options = module.options;
  int64_t hidden = options.count("hidden_size"), rows = cell * hidden;
  auto add = [&](const char* name, const Shape& shape) {
    module.add_parameter(name + suffix, initial_weights(shape, hidden));
  };
  add("weight_ih", {rows, input_size});
  add("weight_hh", {rows, output_size(options)});
  if (options.flag("bias", true)) {
    add("bias_ih", {rows});
    add("bias_hh", {rows});
  }
  if (output_size(options) != hidden) add("weight_hr", {output_size(options), hidden});
}

template <Cell cell>
void set_up_cell(Module& module) {
  add_weights(cell, module, "", module.options.count("input_size"));
  module.add_method("forward", single_step<cell>);
}

void add_layers(Cell cell, Module& module) {
  const Args& options = module.options;
  double p = options.real("dropout", 0);
  require(p >= 0 && p <= 1, "a probability cannot be {}", p);
  require(cell == Lstm || !options.has("proj_size"), "only an LSTM has proj_size");
  require(options.count("proj_size", 0, 0) < options.count("hidden_size", 1),
          "proj_size must be below hidden_size");
  uses_relu(options);
  int directions = 1 + options.flag("bidirectional", false);
  for (int64_t layer = 0; layer < options.count("num_layers", 1, 1); layer++) {
    int64_t input_size = layer == 0 ? options.count("input_size", 1) : directions * output_size(options);
    for (int direction = 0; direction < directions; direction++) {
      add_weights(cell, module, suffix_of(layer, direction), input_size);
    }
  }
}

template <Cell cell>
void set_up_layers(Module& module) {
  add_layers(cell, module);
  module.add_method("forward", [](Module& self, const Args& args) { return all_steps(cell, self, args); });
}

const Family family{
    {"GRU", nullptr, nullptr, set_up_layers<Gru>, "input hx"},
    {"GRUCell", nullptr, nullptr, set_up_cell<Gru>, "input hx"},
    {"LSTM", nullptr, nullptr, set_up_layers<Lstm>, "input hx"},
    {"LSTMCell", nullptr, nullptr, set_up_cell<Lstm>, "input hx"},
    {"RNN", nullptr, nullptr, set_up_layers<Plain>, "input hx"},
    {"RNNCell", nullptr, nullptr, set_up_cell<Plain>, "input hx"},
};

}  // namespace
}  // namespace ref
