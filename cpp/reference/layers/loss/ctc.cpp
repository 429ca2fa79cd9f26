// Connectionist temporal classification: the probability of a label sequence, summed over every way to
// align it with the frames. A path runs through the labels with a blank before, between and after them.
#include "loss.hpp"

namespace ref {
namespace {

// log(sum(exp(x))) along the first axis.
Tensor log_sum(const Tensor& x) {
  Tensor largest = amax(x, {0}), shift = where(largest == -infinity, 0, largest);
  return squeeze(log(sum(exp(x - shift), {0})) + shift, 0);
}

Tensor reversed(const Tensor& x, int axis) { return take(x, axis, x.size(axis) - 1 - arange(x.size(axis))); }

// [frames, states]: the log-probability of all paths from the start to each state, given those of
// emitting it. A path stays, moves on, or skips a blank between two different labels.
Tensor paths_to(const Tensor& emissions, const Tensor& states) {
  Tensor here = arange(states.numel());
  Tensor may_skip = take(states, 0, here - 2) != states;
  Tensor sources = stack({here, here - 1, where(may_skip, here - 2, -1)}, 0);
  Tensors rows;
  for (const Tensor& emitted : unbind(emissions, 0)) {
    rows.push_back(rows.empty()
                       ? where(here < 2, emitted, -infinity)
                       : emitted + log_sum(where(sources < 0, -infinity, take(rows.back(), 0, sources))));
  }
  return stack(rows, 0);
}

// `frames` is [frames, classes].
Tensor sequence_loss(const Tensor& frames, const Shape& labels, int64_t blank, bool zero_infinity) {
  if (frames.size(0) == 0) return sum(frames) + (labels.empty() || zero_infinity ? 0 : infinity);
  Shape with_blanks{blank};
  for (int64_t label : labels) with_blanks.insert(with_blanks.end(), {label, blank});
  Tensor x = detach(frames), states = integers(with_blanks), emissions = take(x, 1, states);
  require(!any(states < 0), "a target is negative");
  Tensor before = paths_to(emissions, states);
  int64_t endings = labels.empty() ? 1 : 2;
  Tensor loss = -log_sum(narrow(select(before, 0, x.size(0) - 1), 0, states.numel() - endings, endings));
  if (zero_infinity && any(loss == infinity)) return zeros({}, x.dtype());

  return record(loss, {{frames, [=](auto& g) {
                          Tensor backwards =
                              paths_to(reversed(reversed(emissions, 0), 1), reversed(states, 0));
                          Tensor through = before + reversed(reversed(backwards, 0), 1);
                          Tensor shares = add_at(exp(through + loss - emissions), 1, states, x.size(1));
                          // PyTorch's gradient is the one before a log_softmax, hence exp(x). Where
                          // nothing is possible it is NaN.
                          return g * (exp(x) - shares - exp(-infinity + loss - x));
                        }}});
}

Shape lengths(const Args& args, const char* name, int64_t count, int64_t most) {
  bool is_tensor = args[name].kind == Value::TensorKind;
  require(!is_tensor || is_integral(args.tensor(name).dtype()), "`{}` must be integers", name);
  Shape all = is_tensor ? integers_of(args.tensor(name)) : args.sequence(name);
  require(static_cast<int64_t>(all.size()) == count, "`{}` must have {} items", name, count);
  for (int64_t length : all) require(length >= 0 && length <= most, "`{}` must lie from 0 to {}", name, most);
  return all;
}

Value ctc_loss(const Args& args) {
  Tensor input = with_rank(real_only(args.tensor("log_probs")), 2, 3),
         x = widen(input.rank() == 3 ? input : unsqueeze(input, 1));
  Tensor targets = with_rank(args.tensor("targets"), 1, 2);
  int64_t batch = x.size(1), blank = args.integer("blank", 0);
  require(x.numel() > 0, "log_probs is empty");
  require(blank >= 0 && blank < x.size(2), "blank is not among {} classes", x.size(2));
  require(targets.rank() == 1 || targets.size(0) == batch, "there must be {} rows of targets", batch);
  Shape frame_counts = lengths(args, "input_lengths", batch, x.size(0));
  Shape label_counts = lengths(args, "target_lengths", batch, targets.size(-1));

  // Targets come in padded rows, or one after another.
  Tensors rows = targets.rank() == 2 ? unbind(targets, 0) : split(targets, 0, label_counts),
          samples = unbind(x, 1), each;
  for (int64_t i = 0; i < batch; i++) {
    each.push_back(sequence_loss(narrow(samples[i], 0, 0, frame_counts[i]),
                                 integers_of(narrow(rows[i], 0, 0, label_counts[i])), blank,
                                 args.flag("zero_infinity", false)));
  }
  Tensor losses = stack(each, 0);
  if (reduction_of(args) == "mean") losses = losses / maximum(integers(label_counts), 1);
  return reduced(args, reshape(losses, slice(input.shape(), 1, -1)), input.dtype());
}

const Family family{
    {"CTCLoss", "ctc_loss", ctc_loss, nullptr, "log_probs targets input_lengths target_lengths"}};

}  // namespace
}  // namespace ref
