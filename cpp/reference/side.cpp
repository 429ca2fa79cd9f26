// The reference as a side: instances, their calls, and the library's one export.
#include <map>
#include <set>

#include "abi.hpp"
#include "graph/machine.hpp"
#include "host.hpp"
#include "plain.hpp"
#include "tape.hpp"
#include "tracer.hpp"

namespace ref {
namespace {

// By path. Tied tensors share their variable.
using State = std::vector<Module::State>;

// What a forward pass leaves for its backward pass.
struct Recording {
  Tape tape;
  Tensors outputs;  // The floating ones.
  Tensors watched;  // Arguments, then parameters, as they were before the call.
  std::vector<std::string> names;
  size_t argument_count = 0;

  // Puts on the tape whatever needs a gradient, and takes the rest of the state off any older one.
  Recording(const Importer& importer, const State& state) {
    for (const Importer::Loan& loan : importer.loans()) {
      if (loan.wants_gradient) watch(loan.name, *loan.variable);
    }
    argument_count = names.size();
    std::set<Variable*> seen;
    for (const auto& [name, tensor, is_parameter] : state) {
      Variable& variable = *tensor.variable;
      if (!seen.insert(&variable).second) continue;  // A tied parameter goes by its first name.
      variable.value = detach(variable.value);
      if (is_parameter) watch(name, variable);
    }
  }

  void watch(const std::string& name, Variable& variable) {
    variable.value = watched.emplace_back(tape.watch(variable.value));
    names.push_back(name);
  }

  void add_outputs(const Value& value) {
    if (value.variable && !is_integral(value.variable->value.dtype())) {
      outputs.push_back(value.variable->value);
    }
    for (const Value& item : value.items) add_outputs(item);
  }
};

Context context_of(const nnp_build& build, uint64_t seed, Tape* tape = nullptr) {
  return {dtype_from(build.dtype), dtype_from(build.case_dtype), seed, tape};
}

class Instance : public nnp::Module {
 public:
  nnp::Value forward(nnp::Call& call) override { return call_path(call); }

  nnp::Value call_path(nnp::Call& call) override {
    Importer importer;
    Args args(importer.map(call.raw.args.map));
    State state = held();
    auto recording = std::make_shared<Recording>(importer, state);
    Context context = context_of(call.build.raw, call.raw.seed, call.raw.grad ? &recording->tape : nullptr);
    PlainArithmetic arithmetic(call.raw.plain, call.raw.seed);
    Host host(call.host);
    Value output = run(call.raw, args, state, importer);
    importer.write_back();
    recording->add_outputs(output);
    if (call.raw.grad) call.saved = recording;
    return to_abi(output);
  }

  std::optional<nnp::Gradients> backward(nnp::Call& call) override {
    if (!call.saved.has_value()) broke("the call was made without gradients");
    Recording& recording = *std::any_cast<std::shared_ptr<Recording>&>(call.saved);
    Context context = context_of(call.build.raw, call.raw.seed);
    PlainArithmetic arithmetic(call.raw.plain, ~call.raw.seed);
    Host host(call.host);
    Tensors upstream;
    for (size_t i = 0; i < call.upstream.count; i++) {
      upstream.push_back(tensor_from(call.upstream.items[i].as.tensor));
    }

    Tensors found = recording.tape.gradients(recording.outputs, upstream, recording.watched);
    nnp::Gradients gradients;
    for (size_t i = 0; i < found.size(); i++) {
      auto& group = i < recording.argument_count ? gradients.arguments : gradients.parameters;
      if (found[i].defined()) group.emplace_back(recording.names[i], to_abi(found[i]));
    }
    return gradients;
  }

  std::optional<nnp::Value::Entries> state() override {
    nnp::Value::Entries entries;
    std::map<Variable*, nnp::Value> shown;  // Tied tensors must come out as one, and no others.
    for (const auto& [name, own, is_parameter] : held()) {
      auto [place, is_new] = shown.try_emplace(own.variable.get());
      if (is_new) place->second = to_abi(unshared(own.variable->value));
      entries.emplace_back(name, is_parameter ? nnp::Value::parameter(place->second) : place->second);
    }
    return entries;
  }

 private:
  virtual State held() = 0;
  // `state` is what held() gave, now on the call's tape. `importer` has the variables of `args`.
  virtual Value run(const nnp_call& call, const Args& args, const State& state, const Importer& importer) = 0;
};

// A module or a function of the catalog.
class CatalogInstance : public Instance {
 public:
  explicit CatalogInstance(const nnp::Build& build) : module_(module_from(build.raw)) {
    if (build.raw.delegated.count) unsupported("only a graph can have a submodule run elsewhere");
    if (build.raw.state) load(Args(Importer().map(*build.raw.state)));
  }

 private:
  static ref::Module module_from(const nnp_build& build) {
    Context context = context_of(build, build.seed);
    if (build.kind == NNP_FUNCTION) return {};
    return {build.name, Args(Importer().map(build.args.map))};
  }

  // A name that only one side has is left alone: the host reports it when it compares state.
  void load(const Args& given) {
    for (const std::string& name : given.map().keys) {
      if (module_.takes_any_state) module_.set_state(name, given.tensor(name.c_str()), name == "param");
    }
    for (const auto& [name, own] : module_.state_dict()) {
      if (!given.has(name.c_str())) continue;
      Shape shape = own->tensor.variable->value.shape(), other = given.tensor(name.c_str()).shape();
      if (other != shape) broke("the state `{}` has the shape {}, not {}", {name, shape, other});
      own->tensor = given[name.c_str()];
    }
  }

  State held() override {
    State state;
    for (const auto& [name, own] : module_.state_dict())
      state.push_back({name, own->tensor, own->is_parameter});
    return state;
  }

  Value run(const nnp_call& call, const Args& args, const State&, const Importer&) override {
    if (call.build->kind == NNP_FUNCTION) return call_function(call.build->name, args);
    if (call.mode != NNP_AS_BUILT) module_.set_training(call.mode == NNP_TRAIN);
    std::optional<Tracer> tracer;
    if (call.trace) tracer.emplace(module_);
    return module_.call_path(call.path, args);
  }

  ref::Module module_;
};

// A program, driven as "What a side does" in docs/graphs.md says.
class GraphInstance : public Instance {
 public:
  explicit GraphInstance(const nnp::Build& build) : build_(build.raw), machine_(*build_.graph) {
    Context context = context_of(build_, build_.seed);
    if (build_.state) machine_.enter("load", {Importer().map(*build_.state)});
    for (size_t i = 0; i < build_.delegated.count; i++) {
      machine_.enter("delegate", {Importer().value(build_.delegated.items[i], "")});
    }
  }

 private:
  State held() override {
    Context context = context_of(build_, build_.seed);
    machine_.forget_tape();
    Args all(machine_.enter("state", {}));
    State state;
    for (size_t i = 0; i < all.map().items.size(); i++) {
      const std::vector<Value>& entry = all.map().items[i].items;
      const Value& first = all[entry.at(2).text.c_str()].items.at(0);
      first.as_tensor("state");
      state.push_back({all.map().keys[i], first, entry.at(1).integer != 0});
    }
    return state;
  }

  Value run(const nnp_call& call, const Args& args, const State& state, const Importer& importer) override {
    Args leaves;
    for (const auto& own : state) leaves.set(own.name, own.tensor);
    machine_.enter("load", {leaves.map()});
    Value given = tuple({args.map(), static_cast<int64_t>(call.args.positional)});
    Value training = call.mode == NNP_AS_BUILT ? Value() : Value(call.mode == NNP_TRAIN);
    Value result = machine_.enter("call", {call.path, given, training, call.trace != 0});
    Args changed(result.items.at(1));
    for (const Importer::Loan& loan : importer.loans()) {
      Tensor now = changed.optional_tensor(loan.name.c_str());
      if (!now.defined()) continue;
      if (now.shape() != loan.variable->value.shape()) broke("`{}` changed its shape", {loan.name});
      loan.variable->assign(now);
    }
    return result.items[0];
  }

  const nnp_build& build_;
  graph::Machine machine_;
};

}  // namespace
}  // namespace ref

const nnp_side* nnparity_side() {
  static nnp::Side side("nnparity's C++ reference",
                        NNP_F64 | NNP_F32 | NNP_F16 | NNP_BF16 | NNP_C64 | NNP_C128,
                        NNP_CHANGES_ARGUMENTS | NNP_PLAIN_ARITHMETIC);
  for (const std::string& name : ref::module_names()) side.module<ref::CatalogInstance>(name);
  for (const std::string& name : ref::function_names()) side.function<ref::CatalogInstance>(name);
  return side.graphs<ref::GraphInstance>().table();
}
