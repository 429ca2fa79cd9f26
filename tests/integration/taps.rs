//! A stray tap fails every port that is running in its process, so this is not among the unit tests.

use nnparity::ndarray::array;
use nnparity::side::{Build, Call, Host, Side};
use nnparity::{DType, Kind, Port};
use nnparity_tap::tap;

struct Deaf;

impl Host for Deaf {}

#[test]
fn a_tap_on_another_thread_fails_its_call_and_no_later_one() {
    let model = || tap!("hidden", array![1.0_f32]);
    let mut port = Port::new("test")
        .forward("Threaded", move |_| Ok(std::thread::spawn(model).join().unwrap()))
        .forward("Plain", move |_| Ok(model()));
    let mut call = |name| {
        let instance = port.build(&Build::new(Kind::Module, name, DType::F32))?;
        port.call(instance, &Call::default(), &mut Deaf)
    };
    let fault = call("Threaded").unwrap_err();
    assert!(fault.message.contains("`hidden` ran on another thread"), "{fault}");
    assert_eq!(call("Plain").unwrap().output, array![1.0_f32].into());
}
