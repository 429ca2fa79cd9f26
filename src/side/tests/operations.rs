//! Lists of operations: what a side is asked, and what comes back.

use super::*;
use crate::side::{CallId, Description, Gradients, Host, InstanceId, Observer, Operation, Reply};
use crate::value::{Fault, Map, State};

/// Its calls return the log of what it was asked. It shows copies of its state, with `moves` doubled.
#[derive(Default)]
pub(super) struct Logging {
    log: Vec<String>,
    state: State,
    built: u64,
}

impl Side for Logging {
    fn describe(&mut self) -> Answer<Description> {
        Ok(Description::default())
    }
    fn build(&mut self, build: &Build) -> Answer<InstanceId> {
        self.state = build.state.clone().unwrap_or_default();
        let is_tied = |tensor: &Tensor| self.state.values().filter(|other| other.is_same(tensor)).count() > 1;
        let shown = |tensor| format!(" {tensor}{}", if is_tied(tensor) { " tied" } else { "" });
        self.log.push(format!("build{}", self.state.values().map(shown).collect::<String>()));
        self.built += 1;
        if build.name == "Bad" { Err(Fault::rejected("bad")) } else { Ok(InstanceId(self.built)) }
    }
    fn call(&mut self, _: InstanceId, call: &Call, host: &mut dyn Host) -> Answer<Called> {
        host.tap("inside", &Value::None)?;
        if call.path == "bad" {
            return Err(Fault::rejected("bad"));
        }
        Ok(Called::new(CallId(1), std::mem::take(&mut self.log).join("; ").into()))
    }
    fn backward(&mut self, _: CallId, _: &[Tensor], _: &mut dyn Host) -> Answer<Option<Gradients>> {
        Ok(Some(Gradients::default()))
    }
    fn state(&mut self, _: InstanceId) -> Answer<Option<State>> {
        let shown = |name: &str, tensor: &Tensor| match name {
            "moves" => vector(&[2.0 * tensor.reals()[0]]),
            _ => tensor.duplicate(),
        };
        Ok(Some(self.state.iter().map(|(name, tensor)| (name.clone(), shown(name, tensor))).collect()))
    }
    fn release(&mut self, instance: InstanceId) -> Answer<()> {
        self.log.push(format!("release {}", instance.0));
        Ok(())
    }
    fn perform(
        &mut self,
        first: Option<InstanceId>,
        list: &[Operation],
        to: &mut dyn Observer,
    ) -> Answer<()> {
        self.log.push(format!("list of {}", list.len()));
        crate::side::operations::perform_each(self, first, list, to)
    }
}

/// The replies, and how many had come before each tap.
#[derive(Default)]
pub(super) struct Replies(pub Vec<Reply>, Vec<usize>);

impl Host for Replies {
    fn tap(&mut self, _: &str, _: &Value) -> Answer<Option<Value>> {
        self.1.push(self.0.len());
        Ok(None)
    }
}

impl Observer for Replies {
    fn reply(&mut self, reply: Reply) {
        self.0.push(reply);
    }
}

fn log_of(side: &mut dyn Side) -> String {
    side.call(InstanceId(0), &Call::default(), &mut NoHost).unwrap().output.to().unwrap()
}

#[test]
fn a_list_reaches_the_side_whole_and_its_replies_come_between_the_taps() {
    for in_process in [true, false] {
        let (call, backward) = (Operation::Call(Call::default()), Operation::Backward(Vec::new()));
        let list = [Operation::Build(module("A")), call.clone(), backward, call, Operation::Release];
        let mut replies = Replies::default();
        open("logging", in_process).lease("").unwrap().perform(None, &list, &mut replies).unwrap();
        let [Reply::Built(_), Reply::Called(first), Reply::Gradients(Some(_)), _, Reply::Released] =
            &replies.0[..]
        else {
            panic!("{:?}", replies.0)
        };
        assert_eq!((&first.output, &replies.1), (&"list of 5; build".into(), &vec![1, 3]));
    }
}

#[test]
fn a_lease_releases_each_instance_once_whatever_fails() {
    let (good, bad) = (Operation::Build(module("A")), Operation::Build(module("Bad")));
    let bad_call = Operation::Call(Call { path: "bad".to_owned(), ..Call::default() });
    for (list, expected) in [
        (vec![good.clone(), good.clone()], "list of 2; build; release 1; build; list of 1; release 2"),
        (vec![good.clone(), bad], "list of 2; build; release 1; build"),
        (vec![good.clone(), bad_call, Operation::Release], "list of 3; build; list of 1; release 1"),
        (vec![good, Operation::Release], "list of 2; build; release 1"),
    ] {
        let pool = open("logging", false);
        let mut lease = pool.lease("").unwrap();
        let _ = lease.perform(None, &list, &mut Replies::default());
        lease.release_all().unwrap();
        assert_eq!(log_of(&mut lease), format!("{expected}; list of 1"));
    }
}

#[test]
fn narrow_state_is_widened_for_the_side_and_comes_back_as_given_unless_it_changed() {
    let narrow = || Tensor::new(&[1], &[0.1f32]).unwrap();
    let (weight, count) = (narrow().with_requires_grad(true), Tensor::new(&[1], &[3i64]).unwrap());
    let given = [("a", weight.clone()), ("b", weight), ("count", count), ("moves", narrow())];
    let given = Map::from(given.map(|(name, tensor)| (name.to_owned(), tensor)));
    let build = Build { state: Some(given.clone()), case_dtype: DType::F32, ..module("A") };
    for in_process in [true, false] {
        let pool = open("logging", in_process);
        let (mut lease, mut replies) = (pool.lease("").unwrap(), Replies::default());
        lease.perform(None, &[Operation::Build(build.clone()), Operation::State], &mut replies).unwrap();
        assert_eq!(log_of(&mut lease), "list of 2; build f64[1] tied f64[1] tied i64[1] f64[1]; list of 1");
        let Reply::State(Some(state)) = &replies.0[1] else { panic!("{:?}", replies.0) };
        assert!(["a", "b", "count"].iter().all(|name| state[*name].is_same(&given[*name])));
        assert!(state["a"].requires_grad() && !state["count"].requires_grad());
        assert_eq!(state["moves"], vector(&[2.0 * f64::from(0.1f32)]));
    }
}
