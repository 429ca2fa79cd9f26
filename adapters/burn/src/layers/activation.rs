//! Activations and dropout.

use burn::module::Param;
use burn::nn::DropoutConfig;
use burn::nn::activation::*;
use burn::tensor::activation::{log_softmax, prelu, softmax, softmin};

use super::*;

/// Applies a module that takes any rank.
macro_rules! apply {
    ($call:expr, $module:expr) => {{
        let module = $module;
        map_input!($call, |x| module.forward(x))
    }};
}

pub const TABLE: Table = &[
    ("CELU celu", |c| apply!(c, CeluConfig::new().with_alpha(c.or("alpha", 1.0)?).init())),
    ("ELU elu", |c| apply!(c, EluConfig::new().with_alpha(c.or("alpha", 1.0)?).init())),
    ("GELU gelu", gelu),
    ("GLU glu", |c| apply!(c, GLU::new(c.or("dim", -1_i64)?))),
    ("Hardshrink hardshrink", |c| apply!(c, HardShrinkConfig::new().with_lambda(c.or("lambd", 0.5)?).init())),
    ("Hardsigmoid hardsigmoid", |c| apply!(c, HardSigmoidConfig::new().with_alpha(1.0 / 6.0).init())),
    ("Hardswish hardswish", |c| apply!(c, HardSwish::new())),
    ("Hardtanh hardtanh", hardtanh),
    ("Identity", |c| apply!(c, nn::Identity::new())),
    ("LeakyReLU leaky_relu", leaky_relu),
    ("LogSigmoid logsigmoid", |c| apply!(c, LogSigmoid::new())),
    ("Mish mish", |c| apply!(c, Mish::new())),
    ("PReLU", learned_slopes),
    ("prelu", |c| map_input!(c, |x| prelu(x, c.tensor("weight")?))),
    ("ReLU relu", |c| apply!(c, Relu::new())),
    ("ReLU6 relu6", |c| apply!(c, Relu6::new())),
    ("RReLU", |c| random_slopes(c, c.is_training())),
    ("rrelu", |c| random_slopes(c, c.or("training", false)?)),
    ("SELU selu", |c| apply!(c, Selu::new())),
    ("SiLU silu", |c| apply!(c, SiLU::new())),
    ("Sigmoid sigmoid", |c| apply!(c, Sigmoid::new())),
    ("Softplus softplus", softplus),
    ("Softshrink softshrink", |c| apply!(c, SoftShrinkConfig::new().with_lambda(c.or("lambd", 0.5)?).init())),
    ("Softsign softsign", |c| apply!(c, Softsign::new())),
    ("Tanh tanh", |c| apply!(c, Tanh::new())),
    ("Tanhshrink tanhshrink", |c| apply!(c, Tanhshrink::new())),
    ("Threshold threshold", |c| apply!(c, ThresholdConfig::new(c.get("threshold")?, c.get("value")?).init())),
    ("Softmax softmax", |c| map_input!(c, |x| softmax(x, softmax_axis(c)?))),
    ("Softmin softmin", |c| map_input!(c, |x| softmin(x, softmax_axis(c)?))),
    ("LogSoftmax log_softmax", |c| map_input!(c, |x| log_softmax(x, softmax_axis(c)?))),
    ("Softmax2d", |c| c.batched(|x: Tensor<4>| softmax(x, 1))),
    ("Dropout", |c| dropout(c, c.is_training())),
    ("dropout", |c| dropout(c, c.or("training", true)?)),
];

fn gelu(c: &Call) -> Answer<Output> {
    let module = match c.text("approximate", "none")?.as_str() {
        "none" => Gelu::new(),
        "tanh" => Gelu::new_approximate(),
        _ => return c.unsupported("approximate"),
    };
    apply!(c, module)
}

fn hardtanh(c: &Call) -> Answer<Output> {
    let min = c.or("min_value", c.or("min_val", -1.0)?)?;
    let max = c.or("max_value", c.or("max_val", 1.0)?)?;
    apply!(c, HardtanhConfig::new().with_min_val(min).with_max_val(max).init())
}

fn leaky_relu(c: &Call) -> Answer<Output> {
    apply!(c, LeakyReluConfig::new().with_negative_slope(c.or("negative_slope", 0.01)?).init())
}

fn learned_slopes(c: &Call) -> Answer<Output> {
    let config = PReluConfig { num_parameters: c.or("num_parameters", 1)?, alpha: c.or("init", 0.25)? };
    apply!(c, c.load(config.init(c.device()))?)
}

fn random_slopes(c: &Call, training: bool) -> Answer<Output> {
    let config = RReluConfig { lower: c.or("lower", 1.0 / 8.0)?, upper: c.or("upper", 1.0 / 3.0)? };
    apply!(c, RRelu { training: Param::from_bool(c.training(training)?), ..config.init() })
}

fn softplus(c: &Call) -> Answer<Output> {
    apply!(c, SoftplusConfig { beta: c.or("beta", 1.0)?, threshold: c.or("threshold", 20.0)? }.init())
}

fn softmax_axis(c: &Call) -> Answer<i64> {
    c.or("dim", if matches!(c.rank("input")?, 0 | 1 | 3) { 0 } else { 1 })
}

fn dropout(c: &Call, training: bool) -> Answer<Output> {
    let training = Param::from_bool(c.training(training)?);
    apply!(c, nn::Dropout { training, ..DropoutConfig::new(c.or("p", 0.5)?).init() })
}
