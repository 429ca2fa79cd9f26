# For `--gradcheck`: cases where PyTorch's own gradient is not the derivative. The same file holds for
# `--subject torch`, which is the evidence.

- cases: ["distance::CosineSimilarity_eps_2", "distance::cosine_similarity_eps_2", "distance::*imilarity_tiny"]
  reason: PyTorch clamps a norm that is below eps, but differentiates it as if it had not.
  class: convention

- cases: ["loss::Gaussian*_eps_1.2", "loss::gaussian*_eps_1.2", "loss::*_tiny_variance"]
  what: grad.inputs.2
  reason: PyTorch clamps a variance that is below eps, but differentiates it as if it had not.
  class: convention

- cases: ["resampling::*_rounded*", "resampling::*_line_on_border_f64"]
  what: grad.inputs.0
  reason: At these factors and sizes, PyTorch's forward and backward passes read different inputs.
  class: wrong_value
