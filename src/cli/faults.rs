//! `texfuzz faults`

use super::common::{Common, Done};
use crate::{device::sim, status::Status};

pub fn run(common: &Common) -> Done {
    for (name, description) in sim::faults() {
        if common.json {
            let line = serde_json::json!({ "fault": name, "description": description });
            say!("{line}");
        } else {
            say!("{name:22} {description}");
        }
    }
    Ok(Status::Clean)
}
