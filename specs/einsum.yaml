defaults: {functional_name: einsum, inputs: ["bij,bkj->bik", {shape: [2, 3, 4]}, {shape: [2, 5, 4]}]}
cases:
  - {desc: default}
  - {dtype: [f32, f16, bf16, c64]}
  - {layout: [transposed, offset]}
  - {desc: square, inputs: ["bij,bjk->bik", {shape: [2, 3, 3]}, {shape: [2, 3, 3]}]}
  - {desc: attention, inputs: ["b h q d, b h k d -> b q h k", {shape: [2, 2, 2, 3]}, {shape: [2, 2, 2, 3]}]}
  - {desc: permutation, inputs: ["ijk->kij", {shape: [3, 3, 3]}]}
  - {desc: total, inputs: ["ij->", {shape: [3, 4]}]}
  - {desc: diagonal, inputs: ["iji->ij", {shape: [3, 2, 3]}]}
  - {desc: trace, inputs: [ii, {shape: [4, 4]}]}
  - {desc: outer, inputs: ["i,j->ij", {shape: [3]}, {shape: [4]}]}
  # With no arrow, the letters that stand once come in alphabetical order, capitals first.
  - {desc: implicit, inputs: ["kj,jaZ", {shape: [3, 4]}, {shape: [4, 3, 3]}]}
  - {desc: ellipsis, inputs: ["...ij,...j->i...", {shape: [2, 1, 3, 4]}, {shape: [5, 4]}]}
  - {desc: summed_ellipsis, inputs: ["i...->i", {shape: [2, 3, 4]}]}
  - {desc: broadcast_letter, inputs: ["ij,ij->i", {shape: [3, 1]}, {shape: [3, 4]}]}
  - {desc: three_operands, inputs: ["bi,oij,bj->bo", {shape: [2, 3]}, {shape: [5, 3, 4]}, {shape: [2, 4]}]}
  - {desc: list_of_operands, inputs: ["ij,j->i", [{shape: [3, 4]}, {shape: [4]}]]}
  - {desc: one_tensor_twice, inputs: ["ij,kj->ik", {shape: [3, 4]}, {same_as: inputs.1}]}
  - {desc: long, inputs: ["ij,kj->ik", {shape: [2, 1024]}, {shape: [3, 1024]}], dtype: [f16, bf16]}
  - {desc: empty, inputs: ["ij,kj->ik", {shape: [0, 4]}, {shape: [3, 4]}]}
  - {desc: empty_inner_axis, inputs: ["ij,kj->ik", {shape: [2, 0]}, {shape: [3, 0]}]}
  - {desc: nan, inputs: ["ij,j->i", {values: [[1, .nan], [3, 4]]}, {shape: [2]}], no_grad: true}
  - {desc: unequal_sizes, inputs: ["ij,j->i", {shape: [3, 4]}, {shape: [3]}], raises: true}
  - {desc: wrong_rank, inputs: ["ij->i", {shape: [2, 3, 4]}], raises: true}
  - {desc: unknown_letter, inputs: ["ij->k", {shape: [3, 4]}], raises: true}
  - {desc: missing_operand, inputs: ["ij,j->i", {shape: [3, 4]}], raises: true}
