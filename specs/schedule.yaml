# A call returns the rate of one step. Most cases go on past the point where their schedule ends or turns.
defaults: {steps: 12}
cases:
  - {module_name: StepLR, desc: default, constructor_args: [0.5, 3], dtype: [f64, f32]}
  - {module_name: StepLR, constructor_args: [0.3, 2], matrix: {gamma: [0.7], last_epoch: [-1, 4]}}

  - {module_name: MultiStepLR, desc: default, constructor_args: [0.5, [2, 7]], dtype: [f64, f32]}
  - {module_name: MultiStepLR, constructor_args: [0.3, [2, 7]], matrix: {gamma: [0.7], last_epoch: [-1, 4]}}
  # A milestone that stands twice counts twice.
  - {module_name: MultiStepLR, desc: unsorted, constructor_args: [0.5, [5, 0, 3, 5], 0.7]}

  - {module_name: ExponentialLR, desc: default, constructor_args: [0.5, 0.8], dtype: [f64, f32]}
  - {module_name: ExponentialLR, constructor_args: [0.3, 0.9], matrix: {last_epoch: [4]}}

  - {module_name: LinearLR, desc: default, constructor_args: [0.5], dtype: [f64, f32]}
  - module_name: LinearLR
    constructor_args: {lr: 0.3, start_factor: 0.9, end_factor: 0.2, total_iters: 8}
    matrix: {last_epoch: [-1, 2]}
  - {module_name: LinearLR, desc: from_zero, constructor_args: [0.5, 0], steps: 1, raises: true}

  - {module_name: PolynomialLR, desc: default, constructor_args: [0.5], dtype: [f64, f32]}
  - {module_name: PolynomialLR, constructor_args: {lr: 0.3, total_iters: 9, power: 2.5}, matrix: {last_epoch: [-1, 2]}}

  # Past T_max the rate rises again.
  - {module_name: CosineAnnealingLR, desc: default, constructor_args: [0.5, 5], dtype: [f64, f32]}
  - {module_name: CosineAnnealingLR, constructor_args: [0.3, 7], matrix: {eta_min: [0.05], last_epoch: [-1, 2]}}

  - {module_name: CosineAnnealingWarmRestarts, desc: default, constructor_args: [0.5, 4], dtype: [f64, f32]}
  - module_name: CosineAnnealingWarmRestarts
    constructor_args: {lr: 0.3, T_0: 3, T_mult: 2, eta_min: 0.05}
    matrix: {last_epoch: [-1, 4]}
  - {module_name: CosineAnnealingWarmRestarts, desc: no_period, constructor_args: [0.5, 0], steps: 1, raises: true}
---
defaults: {module_name: OneCycleLR, constructor_args: {lr: 0.1, max_lr: 0.8, total_steps: 12}, steps: 12}
cases:
  - {desc: default, dtype: [f64, f32]}
  - {desc: by_epochs, constructor_args: {lr: 0.1, max_lr: 0.5, epochs: 3, steps_per_epoch: 4}}
  - {matrix: {anneal_strategy: [cos, linear], three_phase: [false, true]}}
  - {matrix: {pct_start: [0.55]}}
  - {matrix: {div_factor: [4], final_div_factor: [3]}}
  - {matrix: {base_momentum: [0.3], max_momentum: [0.7]}}
  - {matrix: {cycle_momentum: [false]}}
  - {matrix: {last_epoch: [4]}, steps: 6}
  - {desc: total_steps_win, options: {epochs: 5, steps_per_epoch: 4}}
  - {desc: epochs_alone, constructor_args: {lr: 0.1, max_lr: 0.8, epochs: 3}, steps: 1, raises: true}
  - {desc: no_epochs, constructor_args: {lr: 0.1, max_lr: 0.8, steps_per_epoch: 4}, steps: 1, raises: true}
  - {desc: negative_rate, constructor_args: {lr: -1, max_lr: 0.8, total_steps: 12}, steps: 1, raises: true}
  - {desc: unknown_strategy, options: {anneal_strategy: exp}, steps: 1, raises: true}
