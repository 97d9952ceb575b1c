use crate::common::{Folder, Ran, simulator_library};

fn replay_through_library(fault: &str) -> Ran {
    let folder = Folder::new();
    folder.copy_case("border-as-clamp");
    let mut command = folder.command("replay border-as-clamp.toml --driver");
    command.arg(simulator_library());
    command
        .env("TEXFUZZ_SIM_FAULT", fault)
        .output()
        .unwrap()
        .into()
}

#[test]
fn the_library_is_known_as_a_simulator_and_takes_its_fault_from_the_environment() {
    replay_through_library("").exits(0).says("[simulated]");
    replay_through_library("border-as-clamp")
        .exits(1)
        .says("wrong-value");
    replay_through_library("border-clamp")
        .exits(2)
        .says("cuInit");
}
