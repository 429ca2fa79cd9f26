// The reference as a side: instances, their calls, and the library's one export.
#include <map>
#include <set>

#include "abi.hpp"
#include "module.hpp"
#include "tape.hpp"

namespace ref {
namespace {

// What a forward pass leaves for its backward pass.
struct Recording {
  Tape tape;
  Tensors outputs;  // The floating ones.
  Tensors watched;  // Arguments, then parameters, as they were before the call.
  std::vector<std::string> names;
  size_t argument_count = 0;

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

Module module_from(const nnp_build& build) {
  Context context = context_of(build, build.seed);
  return build.kind == NNP_FUNCTION ? Module() : Module(build.name, Args(Importer().map(build.args.map)));
}

class Instance : public nnp::Module {
 public:
  explicit Instance(const nnp::Build& build) : module_(module_from(build.raw)) {
    if (build.raw.state) load(Args(Importer().map(*build.raw.state)));
  }

  nnp::Value forward(nnp::Call& call) override { return call_path(call); }

  nnp::Value call_path(nnp::Call& call) override {
    const nnp_build& build = call.build.raw;
    auto recording = std::make_shared<Recording>();
    Context context = context_of(build, call.raw.seed, call.raw.grad ? &recording->tape : nullptr);
    Importer importer;
    Args args(importer.map(call.raw.args.map));
    watch(importer, *recording);

    if (call.raw.mode != NNP_AS_BUILT) module_.set_training(call.training);
    Value output =
        build.kind == NNP_FUNCTION ? call_function(build.name, args) : module_.call_path(call.raw.path, args);
    importer.write_back();
    recording->add_outputs(output);
    if (call.raw.grad) call.saved = recording;
    return to_abi(output);
  }

  std::optional<nnp::Gradients> backward(nnp::Call& call) override {
    if (!call.saved.has_value()) broke("the call was made without gradients");
    Recording& recording = *std::any_cast<std::shared_ptr<Recording>&>(call.saved);
    Context context = context_of(call.build.raw, call.raw.seed);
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
    std::map<Variable*, nnp::Value> shown;  // Tied tensors must come out as one.
    for (const auto& [name, own] : module_.state_dict()) {
      const nnp::Value& tensor = shown.emplace(own->tensor.variable.get(), to_abi(own->tensor)).first->second;
      entries.emplace_back(name, own->is_parameter ? nnp::Value::parameter(tensor) : tensor);
    }
    return entries;
  }

 private:
  // A name that only one side has is left alone: the host reports it when it compares state.
  void load(const Args& given) {
    for (const auto& [name, own] : module_.state_dict()) {
      if (!given.has(name.c_str())) continue;
      Shape shape = own->tensor.variable->value.shape(), other = given.tensor(name.c_str()).shape();
      if (other != shape) broke("the state `{}` has the shape {}, not {}", {name, shape, other});
      own->tensor = given[name.c_str()];
    }
  }

  // Puts on the new tape whatever needs a gradient, and takes the rest of the state off any older one.
  void watch(const Importer& importer, Recording& recording) {
    for (const Importer::Loan& loan : importer.loans()) {
      if (loan.wants_gradient) recording.watch(loan.name, *loan.variable);
    }
    recording.argument_count = recording.names.size();
    std::set<Variable*> seen;
    for (const auto& [name, own] : module_.state_dict()) {
      Variable& variable = *own->tensor.variable;
      if (!seen.insert(&variable).second) continue;  // A tied parameter goes by its first name.
      variable.value = detach(variable.value);
      if (own->is_parameter) recording.watch(name, variable);
    }
  }

  ref::Module module_;
};

}  // namespace
}  // namespace ref

const nnp_side* nnparity_side() {
  static nnp::Side side("nnparity's C++ reference",
                        NNP_F64 | NNP_F32 | NNP_F16 | NNP_BF16 | NNP_C64 | NNP_C128, NNP_CHANGES_ARGUMENTS);
  for (const std::string& name : ref::module_names()) side.module<ref::Instance>(name);
  for (const std::string& name : ref::function_names()) side.function<ref::Instance>(name);
  return side.table();
}
