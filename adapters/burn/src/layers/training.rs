//! Optimisers and schedules. Unlike a layer, each is made once and kept between calls.

use burn::lr_scheduler::cosine::CosineAnnealingLrSchedulerConfig;
use burn::lr_scheduler::exponential::ExponentialLrSchedulerConfig;
use burn::lr_scheduler::linear::LinearLrSchedulerConfig;
use burn::lr_scheduler::module_lr_scheduler::ModuleLrScheduler;
use burn::lr_scheduler::step::StepLrSchedulerConfig;
use burn::optim::decay::WeightDecayConfig;
use burn::optim::momentum::MomentumConfig;
use burn::optim::{AdaGradConfig, AdamConfig, AdamWConfig, Optimizer, RmsPropConfig, SgdConfig};

use super::*;
use crate::convert::reshaped;
use crate::{from_burn, to_burn};

type Step = Box<dyn FnMut(&Call) -> Answer<Output>>;
type Start = fn(&Call) -> Answer<Step>;

const TABLE: [(&str, Start); 9] = [
    ("SGD", |c| {
        let (momentum, dampening) = (c.or("momentum", 0.0)?, c.or("dampening", 0.0)?);
        let config = MomentumConfig { momentum, dampening, nesterov: c.or("nesterov", false)? };
        let config = SgdConfig::new().with_momentum((momentum != 0.0).then_some(config));
        steps(c, 1e-3, config.with_weight_decay(decay(c)?).build())
    }),
    ("Adam", |c| {
        let [first, second] = c.or("betas", [0.9, 0.999])?;
        let config =
            AdamConfig::new().with_beta_1(first).with_beta_2(second).with_epsilon(c.or("eps", 1e-8)?);
        steps(c, 1e-3, config.with_amsgrad(c.or("amsgrad", false)?).with_weight_decay(decay(c)?).build())
    }),
    ("AdamW", |c| {
        let [first, second] = c.or("betas", [0.9, 0.999])?;
        let config =
            AdamWConfig::new().with_beta_1(first).with_beta_2(second).with_epsilon(c.or("eps", 1e-8)?);
        let config = config.with_amsgrad(c.or("amsgrad", false)?);
        steps(c, 1e-3, config.with_weight_decay(c.or("weight_decay", 0.01)?).build())
    }),
    ("RMSprop", |c| {
        let config = RmsPropConfig::new().with_alpha(c.or("alpha", 0.99)?).with_epsilon(c.or("eps", 1e-8)?);
        let config = config.with_momentum(c.or("momentum", 0.0)?).with_centered(c.or("centered", false)?);
        steps(c, 0.01, config.with_weight_decay(decay(c)?).build())
    }),
    ("Adagrad", |c| {
        let config =
            AdaGradConfig::new().with_lr_decay(c.or("lr_decay", 0.0)?).with_epsilon(c.or("eps", 1e-10)?);
        steps(c, 0.01, config.with_weight_decay(decay(c)?).build())
    }),
    ("StepLR", |c| {
        let config = StepLrSchedulerConfig::new(c.get("lr")?, c.get("step_size")?);
        rates(c, config.with_gamma(c.or("gamma", 0.1)?).init())
    }),
    ("ExponentialLR", |c| rates(c, ExponentialLrSchedulerConfig::new(c.get("lr")?, c.get("gamma")?).init())),
    ("LinearLR", |c| {
        let rate: f64 = c.get("lr")?;
        let (first, last) = (rate * c.or("start_factor", 1.0 / 3.0)?, rate * c.or("end_factor", 1.0)?);
        rates(c, LinearLrSchedulerConfig::new(first, last, c.or("total_iters", 5)?).init())
    }),
    ("CosineAnnealingLR", |c| {
        let config = CosineAnnealingLrSchedulerConfig::new(c.get("lr")?, c.get("T_max")?);
        rates(c, config.with_min_lr(c.or("eta_min", 0.0)?).init())
    }),
];

pub fn with_training(port: Port) -> Port {
    TABLE.into_iter().fold(port, |port, (name, start)| {
        port.layer(name, move |cx| {
            let kept = std::cell::RefCell::new(None::<Step>);
            let forward = move |call: &Call| match &mut *kept.borrow_mut() {
                Some(step) => guarded(|| step(call)),
                empty => run(|call| empty.insert(start(call)?)(call), call),
            };
            Ok(Inference::new(Rc::new(forward), cx))
        })
    })
}

fn decay(c: &Call) -> Answer<Option<WeightDecayConfig>> {
    Ok(c.get::<Option<f32>>("weight_decay")?.map(WeightDecayConfig::new))
}

fn steps<O: Optimizer>(c: &Call, default_rate: f64, optimizer: O) -> Answer<Step> {
    if c.state_names() != ["param"] {
        return lacks("an optimiser's state by PyTorch's names");
    }
    let rate = c.or("lr", default_rate)?;
    let given: nnparity::Tensor = c.state("param")?;
    let flat =
        |tensor: &nnparity::Tensor, c: &Call| to_burn(&reshaped(tensor, &[tensor.numel()])?, c.device());
    let (mut param, mut state): (Tensor<1>, _) = (flat(&given, c)?, None);
    Ok(Box::new(move |c| {
        let gradient = c.given("grad")?;
        if gradient.shape() != given.shape() {
            return lacks("a gradient of another shape, since this side flattens both");
        }
        (param, state) = optimizer.step(rate, param.clone(), flat(&gradient, c)?, state.take());
        Ok(Output::plain(reshaped(&from_burn(param.clone()), given.shape())?))
    }))
}

fn rates(c: &Call, schedule: Result<ModuleLrScheduler, String>) -> Answer<Step> {
    c.only("last_epoch", -1_i64)?;
    let mut schedule = schedule.map_err(Fault::rejected)?;
    Ok(Box::new(move |_| Ok(Output::plain(schedule.step().base()))))
}
