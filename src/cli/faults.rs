//! `texfuzz faults`

use super::common::{Common, Done};
use crate::{
    device::{
        driver::DriverName,
        sim::{self, deep::DeepFault},
    },
    status::Status,
};

pub fn run(common: &Common) -> Done {
    let print = |name: &str, description: &str| {
        if common.json {
            let line = serde_json::json!({ "fault": name, "description": description });
            say!("{line}");
        } else {
            say!("{name:22} {description}");
        }
    };
    sim::faults().for_each(|(name, description)| print(name, description));
    // Only a seed says what such a fault is.
    if let Some(DriverName::Sim(planted)) = &common.driver {
        let names = planted.split(',').map(str::trim);
        for name in names.filter(|name| name.starts_with(DeepFault::PREFIX)) {
            print(name, &DeepFault::parse(name)?.to_string());
        }
    }
    Ok(Status::Clean)
}
