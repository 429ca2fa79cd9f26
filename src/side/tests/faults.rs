//! What the host says of a library that breaks the ABI's rules.

use super::*;
use crate::value::{Fault, Layout};

#[test]
fn each_broken_rule_has_its_own_message() {
    let expected = [
        ("one_too_far", "wrote past the end of the f64[3] tensor from `allocate`"),
        ("write_before", "wrote before the start of the f64[3] tensor from `allocate`"),
        ("write_past_input", "wrote past the end of the argument `input` (f64[3])"),
        ("change_input", "changed its argument `input`, but its `features` lack NNP_CHANGES_ARGUMENTS"),
        ("null_result", "`output` is a null pointer"),
        ("no_result", "`call` returned NNP_OK without calling `answer`"),
        ("two_results", "`call` answered twice"),
        ("null_data", "`output` has a null pointer for its data"),
        ("null_shape", "`output` has a null pointer for its shape"),
        ("negative_size", "`output` has a negative number in its shape, [-1]"),
        (
            "too_long",
            "`output` of shape [4] and strides [1] reaches outside the 24 bytes of the f64[3] tensor",
        ),
        ("negative_rank", "`output` has -1 axes"),
        ("bad_type", "`output` has no known type: code 2, 24 bits, 1 lanes"),
        ("bad_device", "`output` has the device type 0"),
        ("bad_kind", "`output` has the unknown kind 99"),
        ("cycle", "`output` holds itself"),
        ("bad_status", "`call` returned the unknown status -1 and gave no reason"),
        ("fail_and_succeed", "`call` failed but returned NNP_OK: oops"),
        ("tap_in_build", "`build` used `tap`"),
        ("bad_gradient_key", "has the unknown key `argument`; did you mean `arguments`?"),
    ];
    let library = fixture("faulty.c", &[]);
    let pool = open(&library.side, false);
    let mut side = pool.lease("").unwrap();
    for (name, message) in expected {
        let fault = commit(&mut side, name).expect_err(name);
        assert!(
            fault.kind == crate::FaultKind::Broke && fault.message.contains(message),
            "{name}: {fault:?}"
        );
        assert_eq!(commit(&mut side, "nothing"), Ok(()), "after {name}");
    }
    assert_eq!(commit(&mut side, "unsupported"), Err(Fault::unsupported("not on Fridays")));
    assert_eq!(commit(&mut side, "read_stdin"), Ok(()));
}

#[test]
fn the_rest_of_a_sliced_buffer_is_guarded_too() {
    let library = fixture("faulty.c", &[]);
    let build = Build { args: keywords([("fault", "write_past_input".into())]), ..module("Faulty") };
    let call = call_with(Layout::Offset.apply(&vector(&[1.0])));
    let fault =
        build_and_call(&mut open(&library.side, false).lease("").unwrap(), &build, &call).unwrap_err();
    assert_eq!(fault.message, "the library wrote past the end of the argument `input` (f64[1])");
}

#[test]
fn an_overrun_of_a_buffer_from_a_much_earlier_call_is_found() {
    let library = fixture("faulty.c", &[]);
    let build = Build { args: keywords([("fault", "write_past_old_input".into())]), ..module("Faulty") };
    let pool = open(&library.side, false);
    let mut side = pool.lease("").unwrap();
    let instance = side.build(&build).unwrap();
    for _ in 0..100 {
        side.call(instance, &call_with(vector(&[1.0])), &mut NoHost).unwrap();
    }
    assert_eq!(
        side.release(instance).unwrap_err().message,
        "the library wrote past the end of the argument `input` (f64[1]), which it had kept from an earlier call"
    );
}

fn refusal(side: &str) -> String {
    Pool::open(&sides(), side, false, AMPLE).err().expect(side)
}

#[test]
fn a_library_that_cannot_be_used_says_why() {
    for (flag, message) in [
        ("-DVERSION=7", "it has ABI version 7, but this nnparity has version 1"),
        ("-DSIZE=0", "its table's `size` is 0"),
        ("-DTABLE=(&side)[0].size?NULL:&side", "its `nnparity_side` returned a null pointer"),
        ("-Dnnparity_side=misnamed", "it does not export `nnparity_side`"),
        ("-Dabort=undefined_function", "undefined_function"),
    ] {
        let said = refusal(&fixture("faulty.c", &[flag]).side);
        assert!(said.contains(message), "{flag}: {said}");
    }
    assert!(refusal("lib:absent.so").contains("there is no file /"));
    assert!(refusal("lib:Cargo.toml").contains("it cannot be loaded: "));
}

#[test]
fn fields_beyond_the_size_of_a_table_are_not_read() {
    let library = fixture("faulty.c", &["-DSIZE=offsetof(nnp_side,backward)"]);
    let pool = open(&library.side, false);
    assert!(!pool.description().backward);
    assert_eq!(commit(&mut pool.lease("").unwrap(), "abort_in_release"), Ok(()));
}

#[test]
fn an_unknown_side_gets_the_nearest() {
    assert!(refusal("nativ").ends_with("did you mean `native`?"));
    assert!(refusal("pytorch").ends_with("did you mean `torch`?"));
    assert!(refusal("panick").ends_with("did you mean `panicky`?"));
    assert!(refusal("build/libk.so").ends_with("did you mean `lib:build/libk.so`?"));
    assert!(refusal("lib:").ends_with("a path must follow the colon"));
}
