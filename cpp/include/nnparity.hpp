// nnparity.hpp: a side in a few lines of C++17, on top of nnparity.h, whose rules all apply.
// SPDX-License-Identifier: MIT OR Apache-2.0
//
//   const nnp_side* nnparity_side() {
//     static nnp::Side side("my kernels 1.0", NNP_F32);
//     side.module("LeakyReLU", [](nnp::Call& call) {
//       auto slope = call.build.args.get<float>("negative_slope", 0.01f);
//       auto x = call.args.tensor<float>("input");
//       auto y = call.allocate<float>(x.shape());
//       for (int64_t i = 0; i < x.numel(); i++) y[i] = x[i] > 0 ? x[i] : slope * x[i];
//       return y;
//     });
//     return side.table();
//   }
//
// For a backward pass, or to show state, derive from nnp::Module and add it with side.module<Mine>(name).
#ifndef NNPARITY_HPP
#define NNPARITY_HPP

#include <any>
#include <complex>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "nnparity.h"

namespace nnp {

// ---- Errors ----

// Ends the running entry with a status. Any other exception ends it with NNP_BROKE.
struct Error : std::runtime_error {
  Error(nnp_status status, const std::string& message) : std::runtime_error(message), status(status) {}
  nnp_status status;
};

// The arguments are invalid: PyTorch would raise too.
[[noreturn]] inline void reject(const std::string& why) { throw Error(NNP_REJECTED, why); }

// The module, an option or the type is not implemented.
[[noreturn]] inline void unsupported(const std::string& what) { throw Error(NNP_UNSUPPORTED, what); }

// Passes on the failure of one of the host's functions.
inline void check(nnp_status status, const char* function) {
  if (status != NNP_OK) throw Error(status, std::string("the host's ") + function + " failed");
}

// Runs the body of an entry, so that no exception crosses the ABI.
template <class Body>
nnp_status guard(const nnp_host* host, Body&& body) noexcept {
  try {
    body();
    return NNP_OK;
  } catch (const Error& error) {
    return host->fail(host, error.status, error.what());
  } catch (const std::exception& error) {
    return host->fail(host, NNP_BROKE, error.what());
  } catch (...) {
    return host->fail(host, NNP_BROKE, "threw something that is no std::exception");
  }
}

// ---- Tensors ----

using Shape = std::vector<int64_t>;

// Specialise it for a half type of your own.
template <class T>
constexpr nnp_dtype dtype_of() {
  constexpr uint8_t bits = 8 * sizeof(T);
  if constexpr (std::is_same_v<T, bool>) {
    return {NNP_CODE_BOOL, bits, 1};
  } else if constexpr (std::is_integral_v<T>) {
    return {std::is_signed_v<T> ? NNP_CODE_INT : NNP_CODE_UINT, bits, 1};
  } else if constexpr (std::is_floating_point_v<T>) {
    return {NNP_CODE_FLOAT, bits, 1};
  } else {
    static_assert(std::is_same_v<T, std::complex<typename T::value_type>>, "not an element type");
    return {NNP_CODE_COMPLEX, bits, 1};
  }
}

inline bool same(nnp_dtype a, nnp_dtype b) { return a.code == b.code && a.bits == b.bits; }

// As a spec writes it: f32, bf16, i64.
inline std::string name_of(nnp_dtype dtype) {
  static const char* const letters[] = {"i", "u", "f", "?", "bf", "c"};
  return dtype.code >= NNP_CODE_BOOL ? "bool" : letters[dtype.code] + std::to_string(dtype.bits);
}

// A borrowed tensor of T. Indexing follows its strides, and checks its bounds.
template <class T>
class View {
 public:
  explicit View(const nnp_tensor& tensor, const std::string& what = "a tensor") : raw_(tensor) {
    if (!same(tensor.dtype, dtype_of<T>())) {
      unsupported(what + " is " + name_of(tensor.dtype) + ", not " + name_of(dtype_of<T>()));
    }
  }

  const nnp_tensor& raw() const { return raw_; }
  int ndim() const { return raw_.ndim; }
  Shape shape() const { return Shape(raw_.shape, raw_.shape + raw_.ndim); }
  int64_t numel() const { return nnp_numel(&raw_); }
  // A negative axis counts from the end.
  int64_t size(int axis) const { return raw_.shape[within(axis < 0 ? axis + ndim() : axis, ndim())]; }

  // The element that is `index`th in row-major order.
  T& operator[](int64_t index) const { return *static_cast<T*>(nnp_at(&raw_, within(index, numel()))); }

  // The element at one index for each axis.
  template <class... Index>
  T& operator()(Index... index) const {
    if (ndim() != sizeof...(index)) throw std::out_of_range("not one index for each axis");
    int64_t flat = 0;
    const int64_t* extent = raw_.shape;
    ((flat = flat * *extent + within(index, *extent), extent++), ...);
    return (*this)[flat];
  }

  // A row-major copy, for a kernel that knows no strides.
  std::vector<T> to_vector() const {
    std::vector<T> copy(numel());
    for (size_t i = 0; i < copy.size(); i++) copy[i] = (*this)[i];
    return copy;
  }

 private:
  static int64_t within(int64_t index, int64_t count) {
    if (index >= 0 && index < count) return index;
    throw std::out_of_range("index " + std::to_string(index) + " is outside 0.." + std::to_string(count));
  }

  nnp_tensor raw_;
};

// ---- What a side is given ----

// Arguments or state by name. Each error names the entry.
class Args {
 public:
  Args(const nnp_map* map, const char* noun) : map_(map), noun_(noun) {}

  // Null if it was not given, or is None.
  const nnp_value* find(const std::string& name) const {
    const nnp_value* value = nnp_get(map_, name.c_str());
    return value && value->kind != NNP_NONE ? value : nullptr;
  }

  // T is a bool, a number, a std::string, a View or a std::vector of those.
  template <class T>
  T get(const std::string& name) const {
    if (const nnp_value* value = find(name)) return read(*value, about(name), static_cast<T*>(nullptr));
    if (nnp_get(map_, name.c_str())) reject(about(name) + " must not be None");
    // A mistake in the spec, which must not pass for the rejection that `raises` asks for.
    throw Error(NNP_BROKE, about(name) + " is missing (given: " + names() + ")");
  }

  template <class T>
  std::optional<T> optional(const std::string& name) const {
    return find(name) ? std::optional<T>(get<T>(name)) : std::nullopt;
  }

  template <class T>
  T get(const std::string& name, T otherwise) const {
    return optional<T>(name).value_or(otherwise);
  }

  template <class T>
  View<T> tensor(const std::string& name) const {
    return get<View<T>>(name);
  }

  // One integer for each of `count` axes, as for a stride: a single one stands for all.
  Shape per_axis(const std::string& name, size_t count, std::optional<int64_t> otherwise = {}) const {
    const nnp_value* value = find(name);
    if (!value && otherwise) return Shape(count, *otherwise);
    Shape items = value && value->kind == NNP_INT ? Shape{value->as.integer} : get<Shape>(name);
    if (items.size() == 1) return Shape(count, items[0]);
    if (items.size() != count) reject(about(name) + " must have " + std::to_string(count) + " items");
    return items;
  }

 private:
  std::string about(const std::string& name) const { return std::string(noun_) + " `" + name + "`"; }

  std::string names() const {
    std::string listed;
    for (size_t i = 0; i < map_->count; i++) listed.append(i ? ", " : "").append(map_->entries[i].key);
    return listed.empty() ? "none" : listed;
  }

  template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
  static T read(const nnp_value& value, const std::string& what, T*) {
    if (value.kind == NNP_INT || value.kind == NNP_BOOL) return static_cast<T>(value.as.integer);
    if (value.kind == NNP_FLOAT && std::is_floating_point_v<T>) return static_cast<T>(value.as.real);
    reject(what + (std::is_floating_point_v<T> ? " must be a number" : " must be an integer or a bool"));
  }

  static std::string read(const nnp_value& value, const std::string& what, std::string*) {
    if (value.kind != NNP_STRING) reject(what + " must be a string");
    return {value.as.string.text, value.as.string.length};
  }

  template <class T>
  static View<T> read(const nnp_value& value, const std::string& what, View<T>*) {
    if (value.kind != NNP_TENSOR) reject(what + " must be a tensor");
    return View<T>(value.as.tensor, what);
  }

  template <class T>
  static std::vector<T> read(const nnp_value& value, const std::string& what, std::vector<T>*) {
    if (value.kind != NNP_LIST && value.kind != NNP_TUPLE) reject(what + " must be a list");
    std::vector<T> items;
    for (size_t i = 0; i < value.as.list.count; i++) {
      items.push_back(read(value.as.list.items[i], "an item of " + what, static_cast<T*>(nullptr)));
    }
    return items;
  }

  const nnp_map* map_;
  const char* noun_;
};

// ---- What a side answers ----

// An nnp_value that keeps alive what it points to. The default is None.
class Value {
 public:
  using Entries = std::vector<std::pair<std::string, Value>>;

  Value() = default;
  Value(const nnp_value& borrowed) : raw_(borrowed) {}

  template <class T, class = std::enable_if_t<std::is_arithmetic_v<T>>>
  Value(T number) {
    raw_.kind = std::is_same_v<T, bool> ? NNP_BOOL : std::is_integral_v<T> ? NNP_INT : NNP_FLOAT;
    if constexpr (std::is_integral_v<T>) {
      raw_.as.integer = number;
    } else {
      raw_.as.real = number;
    }
  }

  template <class T>
  Value(const View<T>& view) : Value(tensor(view.raw(), nullptr)) {}

  // `owner` holds the tensor's elements, shape and strides, unless they outlive the value anyway.
  static Value tensor(const nnp_tensor& tensor, std::shared_ptr<const void> owner) {
    Value value(NNP_TENSOR, std::move(owner));
    value.raw_.as.tensor = tensor;
    return value;
  }

  // Takes over row-major elements.
  template <class T>
  static Value tensor(std::vector<T> elements, Shape shape) {
    auto held = std::make_shared<std::pair<std::vector<T>, Shape>>(std::move(elements), std::move(shape));
    auto& [data, sizes] = *held;
    nnp_tensor raw{data.data(), 1, 0, int32_t(sizes.size()), dtype_of<T>(), sizes.data(), nullptr, 0};
    if (nnp_numel(&raw) != int64_t(data.size())) throw std::length_error("elements do not fill the shape");
    return tensor(raw, held);
  }

  static Value string(std::string text) {
    auto held = std::make_shared<std::string>(std::move(text));
    Value value(NNP_STRING, held);
    value.raw_.as.string = {held->c_str(), held->size()};
    return value;
  }

  static Value list(std::vector<Value> items) { return sequence(NNP_LIST, std::move(items)); }
  static Value tuple(std::vector<Value> items) { return sequence(NNP_TUPLE, std::move(items)); }

  static Value map(Entries entries) {
    auto held = std::make_shared<std::pair<Entries, std::vector<nnp_entry>>>();
    held->first = std::move(entries);
    for (auto& [key, item] : held->first) held->second.push_back({key.c_str(), item.raw_, 0});
    Value value(NNP_MAP, held);
    value.raw_.as.map = {held->second.data(), held->second.size()};
    return value;
  }

  // Marks a tensor of a module's state as a parameter, not a buffer.
  static Value parameter(Value tensor) {
    tensor.raw_.flags |= NNP_REQUIRES_GRAD;
    return tensor;
  }

  const nnp_value& raw() const { return raw_; }

 private:
  Value(int32_t kind, std::shared_ptr<const void> owner) : owner_(std::move(owner)) { raw_.kind = kind; }

  static Value sequence(int32_t kind, std::vector<Value> items) {
    auto held = std::make_shared<std::pair<std::vector<Value>, std::vector<nnp_value>>>();
    held->first = std::move(items);
    for (const Value& item : held->first) held->second.push_back(item.raw_);
    Value value(kind, held);
    value.raw_.as.list = {held->second.data(), held->second.size()};
    return value;
  }

  nnp_value raw_{};
  std::shared_ptr<const void> owner_;
};

// Gradients by name. One that is left out counts as zero.
struct Gradients {
  Value::Entries arguments;
  Value::Entries parameters;
};

// ---- Modules ----

// What an instance is built from. It stays valid as long as the instance.
struct Build {
  explicit Build(const nnp_build& build)
      : raw(build), args(&build.args.map, "constructor argument"), state(build.state, "state") {}

  const nnp_build& raw;
  Args args;
  Args state;  // Empty if the instance is to keep its initial values.
};

// One forward pass, and later its backward pass.
struct Call {
  Call(const nnp_host* host, const nnp_call& call, bool training)
      : host(host), raw(call), build(*call.build), args(&call.args.map, "argument"), training(training) {}

  // A row-major tensor for a result. Floating elements start as NaN.
  template <class T>
  View<T> allocate(const Shape& shape) const {
    nnp_value lent{};
    check(host->allocate(host, dtype_of<T>(), int32_t(shape.size()), shape.data(), &lent), "allocate");
    return View<T>(lent.as.tensor);
  }

  // Shows the host an intermediate value.
  void tap(const std::string& name, const Value& value) const {
    check(host->tap(host, name.c_str(), &value.raw(), nullptr), "tap");
  }

  // Likewise, and returns the tensor to go on with: this one, or the host's replacement.
  template <class T>
  View<T> tap_or_replace(const std::string& name, const View<T>& view) const {
    const nnp_value* other = nullptr;
    check(host->tap(host, name.c_str(), &Value(view).raw(), &other), "tap");
    return other && other->kind == NNP_TENSOR ? View<T>(other->as.tensor) : view;
  }

  // In a backward pass: the gradient of the output's `index`th floating tensor.
  template <class T>
  View<T> grad_output(size_t index = 0) const {
    if (index >= upstream.count) throw std::out_of_range("the output has no such floating tensor");
    return View<T>(upstream.items[index].as.tensor, "the upstream gradient");
  }

  const nnp_host* host;
  const nnp_call& raw;
  Build build;
  Args args;
  bool training;
  nnp_list upstream{};  // Empty until the backward pass.
  std::any saved;       // Whatever forward leaves for backward.
};

// An instance of a module or function. Its constructor takes a `const nnp::Build&`, or nothing.
class Module {
 public:
  virtual ~Module() = default;
  virtual Value forward(Call& call) = 0;
  // Runs a method or submodule, named by call.raw.path.
  virtual Value call_path(Call& call) { unsupported("cannot call `" + std::string(call.raw.path) + "`"); }
  // By default there is no backward pass.
  virtual std::optional<Gradients> backward(Call&) { return std::nullopt; }
  // Tensors by state_dict name; see Value::parameter. By default state is not shown.
  virtual std::optional<Value::Entries> state() { return std::nullopt; }
};

// The modules and functions of a library, which has one Side that lives as long as it does.
class Side {
 public:
  using Forward = std::function<Value(Call&)>;
  using Factory = std::function<std::unique_ptr<Module>(const Build&)>;

  // `dtypes` and `features` are as in nnp_side.
  Side(const char* name, uint32_t dtypes, uint32_t features = NNP_MARKS_READS) {
    table_.size = sizeof(nnp_side);
    table_.version = NNP_ABI_VERSION;
    table_.dtypes = dtypes;
    table_.features = features;
    table_.name = name;
    table_.build = on_build;
    table_.call = on_call;
    table_.release_call = [](void*, void* handle) { delete static_cast<Call*>(handle); };
    table_.release = [](void* instance) { delete static_cast<Instance*>(instance); };
    only() = this;
  }
  Side(const Side&) = delete;
  Side& operator=(const Side&) = delete;

  // Forward only.
  Side& module(const std::string& name, Forward forward) { return offer(modules_, name, lambda(forward)); }
  Side& function(const std::string& name, Forward forward) {
    return offer(functions_, name, lambda(forward));
  }

  // A class derived from Module.
  template <class Class>
  Side& module(const std::string& name) {
    return add(NNP_MODULE, name, make<Class>);
  }
  template <class Class>
  Side& function(const std::string& name) {
    return add(NNP_FUNCTION, name, make<Class>);
  }

  // The general form. `kind` is NNP_MODULE or NNP_FUNCTION.
  Side& add(int32_t kind, const std::string& name, Factory factory) {
    table_.backward = on_backward;
    table_.state = on_state;
    return offer(kind == NNP_FUNCTION ? functions_ : modules_, name, std::move(factory));
  }

  // A class derived from Module that runs Build::raw.graph, as docs/graphs.md specifies.
  template <class Class>
  Side& graphs() {
    table_.features |= NNP_RUNS_GRAPHS;
    table_.backward = on_backward;
    table_.state = on_state;
    graphs_ = make<Class>;
    return *this;
  }

  // What nnparity_side() returns.
  const nnp_side* table() {
    table_.modules = modules_.names.data();
    table_.functions = functions_.names.data();
    return &table_;
  }

 private:
  struct Offers {
    std::map<std::string, Factory> factories;
    std::vector<const char*> names{nullptr};
  };

  struct Instance {
    std::unique_ptr<Module> module;
    bool training;
  };

  // The table's entries get no context. Hidden, or two libraries in one process would share it.
#if defined(__GNUC__) && !defined(_WIN32)
  __attribute__((visibility("hidden")))
#endif
  static Side*&
  only() {
    static Side* side;
    return side;
  }

  Side& offer(Offers& offers, const std::string& name, Factory factory) {
    auto [entry, is_new] = offers.factories.insert_or_assign(name, std::move(factory));
    if (is_new) offers.names.insert(offers.names.end() - 1, entry->first.c_str());
    return *this;
  }

  template <class Class>
  static std::unique_ptr<Module> make([[maybe_unused]] const Build& build) {
    if constexpr (std::is_constructible_v<Class, const Build&>) {
      return std::make_unique<Class>(build);
    } else {
      return std::make_unique<Class>();
    }
  }

  static Factory lambda(const Forward& forward) {
    struct Lambda : Module {
      explicit Lambda(Forward body) : body(std::move(body)) {}
      Value forward(Call& call) override { return body(call); }
      Forward body;
    };
    return [forward](const Build&) { return std::make_unique<Lambda>(forward); };
  }

  static void answer(const nnp_host* host, const Value& value) {
    check(host->answer(host, &value.raw()), "answer");
  }

  static nnp_status on_build(const nnp_host* host, const nnp_build* build, void** instance) {
    return guard(host, [&] {
      auto& factories = (build->kind == NNP_FUNCTION ? only()->functions_ : only()->modules_).factories;
      auto found = factories.find(build->name);
      Factory factory = build->graph ? only()->graphs_ : found == factories.end() ? nullptr : found->second;
      if (!factory) unsupported("`" + std::string(build->name) + "` is not implemented");
      *instance = new Instance{factory(Build(*build)), true};
    });
  }

  static nnp_status on_call(const nnp_host* host, void* instance, const nnp_call* raw, void** handle) {
    return guard(host, [&] {
      auto& [module, training] = *static_cast<Instance*>(instance);
      if (raw->mode != NNP_AS_BUILT) training = raw->mode == NNP_TRAIN;
      auto call = std::make_unique<Call>(host, *raw, training);
      bool whole = !*raw->path || strcmp(raw->path, "forward") == 0;
      answer(host, whole ? module->forward(*call) : module->call_path(*call));
      *handle = call.release();
    });
  }

  static nnp_status on_backward(const nnp_host* host, void* instance, const nnp_call*, void* handle,
                                const nnp_list* upstream) {
    return guard(host, [&] {
      Call& call = *static_cast<Call*>(handle);
      call.host = host;
      call.upstream = *upstream;
      auto found = static_cast<Instance*>(instance)->module->backward(call);
      if (!found) return answer(host, Value());
      answer(host, Value::map({{"arguments", Value::map(found->arguments)},
                               {"parameters", Value::map(found->parameters)}}));
    });
  }

  static nnp_status on_state(const nnp_host* host, void* instance, const nnp_build*) {
    return guard(host, [&] {
      auto state = static_cast<Instance*>(instance)->module->state();
      answer(host, state ? Value::map(*state) : Value());
    });
  }

  nnp_side table_{};
  Offers modules_, functions_;
  Factory graphs_;
};

}  // namespace nnp

#endif  // NNPARITY_HPP
