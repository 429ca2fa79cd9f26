//! `nnparity mutate`

use crate::support::Project;

#[test]
fn a_missing_case_shows_as_a_survivor() {
    let plain = "- {module_name: LeakyReLU, input_size: [3, 4]}\n";
    let project = Project::with(&[("specs/a.yaml", plain)]);
    let survivors = ["  negative_slope ignored: LeakyReLU", "  NaN swallowed: LeakyReLU"];
    project.nnparity("mutate").expect(1, &survivors);

    let rest = "- {module_name: LeakyReLU, desc: options, constructor_args: [0.3, true], input_size: [3, 4], \
                   layout: [transposed, offset]}\n\
                - {module_name: LeakyReLU, desc: edges, inputs: [{values: [0, .nan]}]}\n\
                - {module_name: LeakyReLU, desc: empty, input_size: [0, 4]}\n";
    project.write("specs/b.yaml", rest);
    project.nnparity("mutate --causes").expect(0, &["with the right cause"]);
}
