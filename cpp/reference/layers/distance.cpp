// Norms, and the distances and similarities made from them.
#include "../layer.hpp"

namespace ref {
namespace {

Tensor norm_of_magnitudes(const Tensor& sizes, double p, const Shape& axes) {
  if (p == 0) return sum(cast(sizes != 0, sizes.dtype()), axes);
  if (p == infinity) return amax(sizes, axes);
  if (p == -infinity) return -amax(-sizes, axes);
  return pow(sum(pow(sizes, p), axes), 1 / p);
}

// Zero wherever the norm has a kink or a pole; the extremes of an infinite norm share their gradient.
Tensor slope_of_norm(const Tensor& x, const Tensor& norm, double p, const Shape& axes) {
  if (p == 0) return zeros(x.shape(), x.dtype());
  if (p == 1) return sign(x);
  if (p == 2) return where(norm == 0, 0, x / norm);
  if (!std::isinf(p)) {
    return where((x == 0) | (norm == 0), 0, sign(x) * pow(abs(x), p - 1) / pow(norm, p - 1));
  }
  Tensor extreme = cast((abs(x) == norm) | (x != x), norm.dtype());
  return sign(x) * extreme / sum(extreme, axes);
}

Value normalize(const Args& args) {
  if (args.has("out")) unsupported("the argument `out`");
  Tensor x = args.tensor("input");
  Shape axes = args.has("dim") ? args.integers("dim") : args.is_explicit_none("dim") ? Shape{} : Shape{1};
  if (axes.empty()) axes = range(0, x.rank());
  return x / clamp(vector_norm(x, args.real("p", 2), axes), args.real("eps", 1e-12));
}

Value pairwise_distance(const Args& args) {
  Tensor difference = args.tensor("x1") - args.tensor("x2") + args.real("eps", 1e-6);
  Tensor distance = vector_norm(difference, args.real("p", 2), {-1});
  return args.flag("keepdim", false) ? distance : squeeze(distance, -1);
}

Value cosine_similarity(const Args& args) {
  Tensor a = args.tensor("x1"), b = args.tensor("x2");
  DType type = result_type(a, b);
  int64_t axis = args.integer("dim", 1);
  double eps = args.real("eps", 1e-8);
  require(eps >= 0, "eps cannot be {}", eps);
  auto unit = [&](const Tensor& given) {
    Tensor x = expand(real_only(cast(given, type)), broadcast(a.shape(), b.shape()));
    Tensor norm = vector_norm(x, 2, {axis});
    return x / with_gradient_of(norm, clamp(detach(norm), eps));
  };
  return squeeze(sum(unit(a) * unit(b), {axis}), axis);
}

Value pdist(const Args& args) {
  Tensor x = with_rank(real_only(args.tensor("input")), 2, 2);
  double p = args.real("p", 2);
  require(p >= 0, "p cannot be {}", p);
  Shape firsts, seconds;
  for (int64_t i = 0; i < x.size(0); i++) {
    for (int64_t j = i + 1; j < x.size(0); j++) {
      firsts.push_back(i);
      seconds.push_back(j);
    }
  }
  Tensor differences = take(x, 0, integers(firsts)) - take(x, 0, integers(seconds));
  if (p < infinity || x.size(1) == 0) return squeeze(vector_norm(differences, p < infinity ? p : 1, {1}), 1);
  // Here PyTorch gives each of several equal extremes the whole gradient.
  Tensor sizes = abs(differences), largest = detach(amax(sizes, {1}));
  return squeeze(with_gradient_of(sum(where(sizes == largest, sizes, 0), {1}), largest), 1);
}

const Family family{
    {"CosineSimilarity", "cosine_similarity", cosine_similarity, nullptr, "x1 x2"},
    {"PairwiseDistance", "pairwise_distance", pairwise_distance, nullptr, "x1 x2"},
    {nullptr, "normalize", normalize},
    {nullptr, "pdist", pdist},
};

}  // namespace

Tensor vector_norm(const Tensor& input, double p, const Shape& axes) {
  Tensor x = widen(detach(floating_only(input)));
  Tensor norm = norm_of_magnitudes(abs(x), p, axes);
  return record(cast(norm, real_type(input.dtype())),
                {{input, [=](auto& g) { return widen(g) * slope_of_norm(x, norm, p, axes); }}});
}

}  // namespace ref
