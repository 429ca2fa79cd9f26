// Complex numbers, Fourier transforms and their windows.
#include "../layer.hpp"

namespace ref {
namespace {

Value polar(const Args& args) {
  Tensor radius = real_only(args.tensor("abs")), angle = args.tensor("angle");
  require_type(angle, radius.dtype(), "angle");
  // PyTorch's gradient is that of the result's modulus, even for a negative radius.
  radius = with_gradient_of(abs(radius), detach(radius));
  return view_as_complex(stack({radius * cos(angle), radius * sin(angle)}, -1));
}

Value run_view_as_complex(const Args& args) { return view_as_complex(args.tensor("input")); }

Value run_view_as_real(const Args& args) { return view_as_real(args.tensor("input")); }

// Cuts the last axis off, or fills it with zeros.
Tensor with_length(const Tensor& x, int64_t length) { return pad(x, {0, length - x.size(-1)}, "constant"); }

// The input with the transformed axis last.
Tensor signals_of(const Args& args) {
  return transpose(with_rank(to_floating(args.tensor("input")), 1, INT32_MAX), args.integer("dim", -1), -1);
}

Value normalised(const Args& args, const Tensor& y, int64_t n, const char* direction) {
  std::string norm = args.choice("norm", {"backward", "forward", "ortho"});
  double divisor = norm == "ortho" ? std::sqrt(n) : norm == direction ? static_cast<double>(n) : 1;
  return transpose(divisor == 1 ? y : y / divisor, args.integer("dim", -1), -1);
}

Value rfft(const Args& args) {
  Tensor x = real_only(signals_of(args));
  int64_t n = args.count("n", 1, x.size(-1));
  require(n > 0, "a signal must have a point");
  return normalised(args, with_length(fourier(with_length(x, n), -1), n / 2 + 1), n, "forward");
}

Value irfft(const Args& args) {
  Tensor x = signals_of(args);
  int64_t n = args.count("n", 1, 2 * (x.size(-1) - 1));
  require(n > 0, "a signal must have a point");
  Tensor half = with_length(x, n / 2 + 1);
  // The mirror image of a frequency adds as much to the real part as it does itself.
  Tensor k = arange(n / 2 + 1), both = where((k > 0) & (2 * k < n), half + half, half);
  return normalised(args, cast(fourier(with_length(both, n), 1), real_type(x.dtype())), n, "backward");
}

Value stft(const Args& args) {
  Tensor given = with_rank(floating_only(args.tensor("input")), 1, 2),
         x = given.rank() == 1 ? unsqueeze(given, 0) : given;
  int64_t n = args.count("n_fft", 1), hop = args.integer("hop_length", n / 4),
          width = args.count("win_length", 1, n);
  require(hop > 0 && width <= n, "frames of {} in {} points cannot hop by {}", width, n, hop);
  Tensor window = args.has("window") ? args.tensor("window") : full({width}, 1, x.dtype());
  require_shape(window, {width}, "window");
  bool complex = is_complex(promoted(x.dtype(), window.dtype()));
  bool one_sided = args.has("onesided") ? args.flag("onesided", true) : !complex;
  require(complex || args.has("return_complex"), "real numbers need `return_complex`");
  require(!(complex && one_sided), "the spectrum of complex numbers has two sides");
  if (args.flag("center", true)) {
    require(!args.has("align_to_window"), "`align_to_window` needs `center=False`");
    x = pad(x, {n / 2, n / 2}, args.choice("pad_mode", {"reflect", "constant", "replicate", "circular"}));
  }
  require(n <= x.size(1), "a signal of {} points has no frame of {}", x.size(1), n);

  Shape margins{(n - width) / 2, (n - width + 1) / 2};
  if (args.flag("align_to_window", false)) x = pad(x, margins, "constant");
  Tensor frames = take(x, 1, unsqueeze(arange(1 + (x.size(1) - n) / hop), 1) * hop + arange(n));
  Tensor y = fourier(frames * pad(window, margins, "constant"), -1);
  if (args.flag("normalized", false)) y = y / std::sqrt(n);
  y = transpose(with_length(y, one_sided ? n / 2 + 1 : n), 1, 2);
  if (given.rank() == 1) y = squeeze(y, 0);
  return args.has("return_complex") && !args.flag("return_complex", true) ? view_as_real(y) : y;
}

Value hann_window(const Args& args) {
  int64_t length = args.count("window_length"), period = length - !args.flag("periodic", true);
  DType type = args.dtype(default_type());
  require(!is_integral(type), "there is no window of {}", name_of(type));
  if (length <= 1) return full({length}, 1, type);
  Tensor angles = cast(arange(length), working_type(type)) * (2 * pi / static_cast<double>(period));
  return cast(0.5 - 0.5 * cos(angles), type);
}

const Family family{
    {nullptr, "fft.irfft", irfft},
    {nullptr, "fft.rfft", rfft},
    {nullptr, "hann_window", hann_window},
    {nullptr, "polar", polar},
    {nullptr, "stft", stft},
    {nullptr, "view_as_complex", run_view_as_complex},
    {nullptr, "view_as_real", run_view_as_real},
};

}  // namespace
}  // namespace ref
