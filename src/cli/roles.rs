//! Every role that a child process can be given.

use crate::{
    device::{
        child::Parent,
        isolated::{Counter, Opener, Tester},
    },
    search::campaign::{Compiler, Worker, libfuzzer::LibFuzzer},
    tools::soak::Soaker,
};
use std::process;

/// In a child, serves its roles and exits. It returns false in any other process, and true in the
/// child that is to go back to libFuzzer.
pub fn serve_if_child() -> bool {
    let Some(mut parent) = Parent::of_process() else {
        return false;
    };
    if parent.serve(LibFuzzer::serve).is_some() {
        return true;
    }
    parent.serve(Counter::serve);
    parent.serve(Compiler::serve);
    parent.serve(Soaker::serve);
    let mut opened = parent.serve(Opener::serve).flatten();
    if let Some(device) = &mut opened {
        parent.serve(|role, link| Tester::serve(role, link, device));
        parent.serve(|role, link| Worker::serve(role, link, device));
    }
    process::exit(0)
}
