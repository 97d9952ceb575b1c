//! `texfuzz faults`

use super::{Common, Done, Status};
use crate::sim;

pub fn run(common: &Common) -> Done {
    for (name, description) in sim::faults() {
        if common.json {
            say!(
                "{}",
                serde_json::json!({ "fault": name, "description": description })
            );
        } else {
            say!("{name:20}{description}");
        }
    }
    Ok(Status::Clean)
}
