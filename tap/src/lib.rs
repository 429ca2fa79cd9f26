//! Shows nnparity the values inside a model, so that it can name the first layer that goes wrong.
//!
//! ```
//! use nnparity_tap::{scope, tap};
//! # type Array = Vec<f32>;
//! # let (norm, mlp) = (|x: Array| x, |x: Array| x);
//!
//! let block = |x: Array| {
//!     let x = tap!("norm", norm(x)); // blocks.0.norm, then blocks.1.norm
//!     tap!("mlp", mlp(x))
//! };
//! let mut x = vec![1.0, 2.0];
//! for i in 0..2 {
//!     x = scope!("blocks.{i}", block(x));
//! }
//! assert_eq!(x, [1.0, 2.0]);
//! ```
//!
//! Both macros compile to their value alone unless this crate's feature `on` is set. nnparity sets it, so
//! with nnparity as a dev-dependency, taps are on under `cargo test` and off under `cargo build`.

#![forbid(unsafe_code)]
#![warn(missing_docs)]

use std::any::{type_name, Any};
use std::cell::RefCell;
use std::sync::OnceLock;

/// Shows a value under the name of the reference's submodule, and gives it back.
///
/// Go on with what comes back: to tell a layer's own mistakes from those it inherits, the harness puts the
/// reference's value in its place. So the value must be owned, not a reference or a view. It is an ndarray
/// `Array`, or of a type that was registered with `Port::tappable`.
///
/// The name is a format string such as `"blocks.{i}"`, or any expression that implements `Display`. It is
/// evaluated only under the harness. Inside a [`scope!`], `""` and `":in"` are the scope's own output and input.
///
/// Tap on the thread that called the model. A tap on another thread fails the case.
#[macro_export]
macro_rules! tap {
    ($name:literal, $value:expr $(,)?) => {
        $crate::tap!(::std::format_args!($name), $value)
    };
    ($name:expr, $value:expr $(,)?) => {
        match $value {
            mut value => {
                if $crate::is_heard() {
                    $crate::show(&::std::format!("{}", $name), &mut value);
                }
                value
            }
        }
    };
}

/// Evaluates an expression, with a name and a dot put before that of every [`tap!`] in it. Scopes nest.
#[macro_export]
macro_rules! scope {
    ($name:literal, $body:expr $(,)?) => {
        $crate::scope!(::std::format_args!($name), $body)
    };
    ($name:expr, $body:expr $(,)?) => {{
        let _scope =
            if $crate::is_heard() { Some($crate::Scope::enter(&::std::format!("{}", $name))) } else { None };
        $body
    }};
}

/// Takes a tap's whole name, the name of its type, and its value, which it may replace.
type Listener = fn(&str, &str, &mut dyn Any);

static LISTENER: OnceLock<Listener> = OnceLock::new();

thread_local! {
    static PATH: RefCell<String> = const { RefCell::new(String::new()) };
}

/// For nnparity: sets the process's one listener.
#[doc(hidden)]
pub fn listen(listener: Listener) {
    LISTENER.get_or_init(|| listener);
}

#[doc(hidden)]
#[inline(always)]
pub fn is_heard() -> bool {
    cfg!(feature = "on") && LISTENER.get().is_some()
}

#[doc(hidden)]
pub fn show<T: Any>(name: &str, value: &mut T) {
    let mut path = PATH.with(|path| path.borrow().clone());
    append(&mut path, name);
    if let Some(listener) = LISTENER.get() {
        listener(&path, type_name::<T>(), value);
    }
}

/// Ends its scope when dropped, so also at a `?` or a panic.
#[doc(hidden)]
pub struct Scope {
    outer_length: usize,
}

impl Scope {
    pub fn enter(name: &str) -> Self {
        let outer_length = PATH.with(|path| path.borrow().len());
        PATH.with(|path| append(&mut path.borrow_mut(), name));
        Self { outer_length }
    }
}

impl Drop for Scope {
    fn drop(&mut self) {
        PATH.with(|path| path.borrow_mut().truncate(self.outer_length));
    }
}

fn append(path: &mut String, name: &str) {
    if !(path.is_empty() || name.is_empty() || name.starts_with([':', '#'])) {
        path.push('.');
    }
    path.push_str(name);
}

#[cfg(test)]
mod tests {
    use super::*;

    thread_local! {
        static HEARD: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
    }

    fn model(x: i32) -> i32 {
        let (i, last) = (3, "head");
        let x = scope!("blocks.{i}", scope!("mlp", tap!("", tap!("fc", tap!(":in", x)))));
        let left_early = |y: i32| scope!("failed", Some(x.checked_div(y)? + 1));
        assert_eq!(left_early(0), None);
        tap!(last, x)
    }

    #[test]
    fn taps_are_named_and_replaced_only_if_the_feature_is_on() {
        assert_eq!(model(1), 1);
        listen(|name, _, value| {
            HEARD.with(|heard| heard.borrow_mut().push(name.to_owned()));
            *value.downcast_mut::<i32>().unwrap() += 10;
        });
        let (output, heard) = (model(1), HEARD.with(RefCell::take));
        if cfg!(feature = "on") {
            assert_eq!(heard, ["blocks.3.mlp:in", "blocks.3.mlp.fc", "blocks.3.mlp", "head"]);
            assert_eq!(output, 41);
        } else {
            assert_eq!((output, heard.len()), (1, 0));
        }
    }
}
