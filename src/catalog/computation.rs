//! What goes on inside each function, which no run from outside can show.

use super::Entry;
use crate::value::Args;

/// A step that ports tend to get wrong in a way of its own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Computation {
    /// It can overflow where the result does not.
    Exponential,
    Variance,
    /// A sum whose number of terms grows with the input.
    LongSum,
    /// A point at which the slope jumps.
    Kink,
    /// Windows with a stride, which may leave the end of an axis uncovered.
    StridedWindows,
    /// A mean that divides by the weights of the targets' classes.
    ClassWeightedMean,
    /// Rows that are picked by indices, which may repeat.
    Lookup,
    /// A choice among equal elements, of which PyTorch promises the first.
    FirstOfEquals,
}

impl Computation {
    /// The functions that have it, and the modules that are no single function, without any `1d`, `2d` or `3d`.
    fn names(self) -> &'static str {
        match self {
            Self::Exponential => {
                "sigmoid silu logsigmoid softplus mish tanh tanhshrink elu celu selu gelu glu softmax softmin \
                 log_softmax binary_cross_entropy_with_logits cross_entropy soft_margin_loss \
                 multilabel_soft_margin_loss linear_cross_entropy LinearCrossEntropyLoss \
                 AdaptiveLogSoftmaxWithLoss scaled_dot_product_attention MultiheadAttention RNN GRU LSTM RNNCell \
                 GRUCell LSTMCell logsumexp"
            }
            Self::Variance => "batch_norm instance_norm InstanceNorm group_norm layer_norm var",
            Self::LongSum => {
                "linear bilinear matmul bmm addmm conv conv_transpose sum mean var softmax softmin log_softmax \
                 batch_norm instance_norm InstanceNorm group_norm layer_norm rms_norm avg_pool adaptive_avg_pool \
                 normalize cosine_similarity pairwise_distance mse_loss l1_loss smooth_l1_loss huber_loss \
                 binary_cross_entropy binary_cross_entropy_with_logits kl_div cross_entropy nll_loss \
                 scaled_dot_product_attention baddbmm einsum cumsum logsumexp clip_grad_norm_"
            }
            Self::Kink => {
                "relu relu6 leaky_relu prelu rrelu elu selu hardtanh hardshrink softshrink hardsigmoid hardswish \
                 threshold abs clamp amax max_pool adaptive_max_pool fractional_max_pool l1_loss \
                 hinge_embedding_loss margin_ranking_loss multi_margin_loss multilabel_margin_loss pdist"
            }
            Self::StridedWindows => "conv avg_pool max_pool lp_pool unfold",
            Self::ClassWeightedMean => "cross_entropy nll_loss",
            Self::Lookup => "embedding",
            Self::FirstOfEquals => "sort argsort argmax argmin max min",
        }
    }
}

impl Entry {
    /// Whether it has this step when it is built with these arguments.
    pub fn computes(&self, computation: Computation, constructor: &Args) -> bool {
        let call = self.function_call(constructor, &[]).ok().flatten();
        let function = call.map_or(self, |call| call.function);
        let name = &function.name[..function.name.len() - function.spatial_axes().map_or(0, |_| "2d".len())];
        computation.names().split(' ').any(|listed| listed == name)
    }
}
