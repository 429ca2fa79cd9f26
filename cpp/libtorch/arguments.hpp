// Reads Python's arguments as the types that the C++ frontend's options have. Whatever those types cannot
// express is unsupported, since C++ code could not even try it.
#pragma once

#include <torch/enum.h>
#include <torch/expanding_array.h>

#include <set>

#include "tensors.hpp"

class Arguments {
 public:
  // A tensor whose gradient is wanted: the module gets `lent`, a copy of `leaf` that it may overwrite.
  struct Differentiated {
    std::string name;
    Tensor leaf, lent;
  };

  explicit Arguments(nnp_map map, bool grad = false) : map_(map), grad_(grad) {}

  // The arguments of a layer inside a Sequential.
  explicit Arguments(Tensor input) : piped_(std::move(input)) {}

  // Null if it was not given.
  const nnp_value* find(const std::string& name) {
    read_.insert(name);
    return nnp_get(&map_, name.c_str());
  }

  template <class T>
  T need(const std::string& name) {
    const nnp_value* value = find(name);
    if (!value) nnp::unsupported("the C++ frontend has no default for `" + name + "`");
    return convert(*value, name, Type<T>{});
  }

  // Leaves the C++ frontend's own default in `option` if the argument was not given.
  template <class T>
  void read(const std::string& name, T& option) {
    const nnp_value* value = find(name);
    bool none_is_default = std::is_same_v<T, Tensor> || name == "stride" || name == "kdim" || name == "vdim";
    if (value && !(value->kind == NNP_NONE && none_is_default)) option = convert(*value, name, Type<T>{});
  }

  template <class T>
  T get(const std::string& name, T otherwise = {}) {
    read(name, otherwise);
    return otherwise;
  }

  Tensor tensor(const std::string& name) {
    return piped_.defined() && name == "input" ? piped_ : need<Tensor>(name);
  }

  void ignore_the_rest() {
    for (const nnp_entry& entry : entries()) read_.insert(entry.key);
  }

  // An option that only Python has is fine while it asks for what C++ does anyway.
  void refuse_the_rest() {
    static const std::set<std::string> without_effect = {"device", "dtype", "enable_nested_tensor",
                                                         "mask_check"};
    static const std::map<std::string, double> fixed = {
        {"batch_first", 0},   {"bias", 1},          {"inplace", 0},          {"is_causal", 0},
        {"src_is_causal", 0}, {"tgt_is_causal", 0}, {"memory_is_causal", 0}, {"layer_norm_eps", 1e-5},
        {"norm_first", 0},    {"_freeze", 0},
    };
    for (const nnp_entry& entry : entries()) {
      if (read_.count(entry.key) || without_effect.count(entry.key) || entry.value.kind == NNP_NONE) continue;
      auto found = fixed.find(entry.key);
      if (found != fixed.end() && nnp_get_number(&map_, entry.key, NAN) == found->second) continue;
      nnp::unsupported("the C++ frontend has no option `" + std::string(entry.key) + "` here");
    }
  }

  c10::ArrayRef<nnp_entry> entries() const { return {map_.entries, map_.count}; }

  std::vector<Differentiated> differentiated;

 private:
  template <class T>
  struct Type {};

  static bool is_list(const nnp_value& value) { return value.kind == NNP_LIST || value.kind == NNP_TUPLE; }

  [[noreturn]] static void cannot_express(const std::string& name) {
    nnp::unsupported("the C++ frontend's `" + name + "` cannot take this value");
  }

  template <class T>
  T convert([[maybe_unused]] const nnp_value& value, const std::string& name, Type<T>) {
    if constexpr (std::is_arithmetic_v<T>) {
      if (value.kind == NNP_INT || value.kind == NNP_BOOL) return T(value.as.integer);
      if (value.kind == NNP_FLOAT && std::is_floating_point_v<T>) return T(value.as.real);
    }
    cannot_express(name);
  }

  std::string convert(const nnp_value& value, const std::string& name, Type<std::string>) {
    if (value.kind != NNP_STRING) cannot_express(name);
    return value.as.string.text;
  }

  Tensor convert(const nnp_value& value, const std::string& name, Type<Tensor>) {
    if (value.kind != NNP_TENSOR) cannot_express(name);
    Tensor lent = borrow(value.as.tensor);
    if (!grad_ || !(value.flags & NNP_REQUIRES_GRAD)) return lent;
    for (const auto& earlier : differentiated) {
      const Tensor& other = earlier.lent;
      bool is_same = other.data_ptr() == lent.data_ptr() && other.sizes() == lent.sizes() &&
                     other.strides() == lent.strides();
      if (is_same) return other;
    }
    Tensor leaf = lent.clone().requires_grad_();
    differentiated.push_back({name, leaf, lent.copy_(leaf)});
    return lent;
  }

  template <class T>
  std::optional<T> convert(const nnp_value& value, const std::string& name, Type<std::optional<T>>) {
    if (value.kind == NNP_NONE) return std::nullopt;
    return convert(value, name, Type<T>{});
  }

  // As in Python, a lone item stands for a list of it.
  template <class T>
  std::vector<T> convert(const nnp_value& value, const std::string& name, Type<std::vector<T>>) {
    if (!is_list(value)) return {convert(value, name, Type<T>{})};
    std::vector<T> items;
    for (size_t i = 0; i < value.as.list.count; i++) {
      items.push_back(convert(value.as.list.items[i], name + "." + std::to_string(i), Type<T>{}));
    }
    return items;
  }

  template <class T>
  std::tuple<T, T> convert(const nnp_value& value, const std::string& name, Type<std::tuple<T, T>>) {
    auto items = convert(value, name, Type<std::vector<T>>{});
    if (items.size() != 2) cannot_express(name);
    return {items[0], items[1]};
  }

  template <size_t D, class T>
  torch::ExpandingArray<D, T> convert(const nnp_value& value, const std::string& name,
                                      Type<torch::ExpandingArray<D, T>>) {
    if (!is_list(value)) return convert(value, name, Type<T>{});
    auto items = convert(value, name, Type<std::vector<T>>{});
    if (items.size() != D) cannot_express(name);
    return items;
  }

  template <size_t D>
  torch::ExpandingArrayWithOptionalElem<D> convert(const nnp_value& value, const std::string& name,
                                                   Type<torch::ExpandingArrayWithOptionalElem<D>>) {
    return *convert(value, name, Type<torch::ExpandingArray<D, std::optional<int64_t>>>{});
  }

  // A string picks the enumerator of that name ("batchmean" is kBatchMean); the rest goes to the first type.
  template <class First, class... Rest>
  std::variant<First, Rest...> convert(const nnp_value& value, const std::string& name,
                                       Type<std::variant<First, Rest...>>) {
    if (value.kind != NNP_STRING) return convert(value, name, Type<First>{});
    std::optional<std::variant<First, Rest...>> found;
    auto consider = [&]<class T>(Type<T>) {
      if constexpr (std::is_empty_v<T>) {
        std::string enumerator = torch::enumtype::_compute_enum_name{}(T{}).substr(1);
        for (char& letter : enumerator) letter = char(std::tolower(letter));
        if (enumerator == value.as.string.text) found = T{};
      }
    };
    (consider(Type<First>{}), ..., consider(Type<Rest>{}));
    if (!found) cannot_express(name);
    return *found;
  }

  nnp_map map_{};
  bool grad_ = false;
  Tensor piped_;
  std::set<std::string> read_;
};
