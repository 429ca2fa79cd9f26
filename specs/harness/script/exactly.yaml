defaults: {script: exactly.py, input_size: [2, 3, 4]}
cases:
  - {functional_name: viewed, matrix: {how: [transposed, scaled, sliced, expanded, stepped]}, raises: true}
  - {functional_name: viewed, matrix: {how: [split_axis, joined_axes, chunked, back_again, copied]}}
  - {functional_name: changed_in_place}
  - {functional_name: lazily}
  - {functional_name: types}
  - {module_name: Tables}
