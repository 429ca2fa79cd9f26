//! What an entry's axes are.

use super::Entry;

#[cfg(feature = "cli")]
const PER_AXIS: [&str; 9] = [
    "kernel_size",
    "stride",
    "padding",
    "dilation",
    "output_padding",
    "output_size",
    "output_ratio",
    "size",
    "scale_factor",
];

impl Entry {
    /// The digit of a name such as `Conv2d`.
    pub fn spatial_axes(&self) -> Option<usize> {
        self.name.strip_suffix('d')?.chars().last()?.to_digit(10).map(|digit| digit as usize)
    }

    /// The same for a convolution alone, whose module keeps each size as a tuple of that length.
    pub fn convolution_axes(&self) -> Option<usize> {
        self.spatial_axes().filter(|_| self.family == "convolution")
    }

    /// The rank of an input without a batch axis, for layers of images and of sequences.
    #[cfg(feature = "cli")]
    pub fn unbatched_rank(&self) -> Option<usize> {
        let is_of_sequences =
            ["recurrent", "transformer"].contains(&self.family) || self.name == "MultiheadAttention";
        let time_axes = usize::from(!self.name.ends_with("Cell"));
        Some(1 + self.spatial_axes().or(is_of_sequences.then_some(time_axes))?)
    }

    /// Whether the parameter can hold one value for each of several axes.
    #[cfg(feature = "cli")]
    pub fn has_value_per_axis(&self, parameter: &str) -> bool {
        let has_any_rank = ["convolution", "resampling"].contains(&self.family);
        // The `size` of CrossMapLRN2d counts channels.
        self.spatial_axes().map_or(has_any_rank, |axes| axes > 1)
            && PER_AXIS.contains(&parameter)
            && self.name != "CrossMapLRN2d"
    }
}
