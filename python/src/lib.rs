//! `texfuzz._native`. The Python modules beside it turn a user's arrays into the flat ones that it takes.

mod keywords;
mod operands;
mod report;
mod texture;

use pyo3::{create_exception, exceptions::PyValueError, prelude::*};
use texfuzz::model::Error;

create_exception!(
    texfuzz,
    MisuseError,
    PyValueError,
    "CUDA forbids this texture or fetch, so it has no defined result."
);

fn raised(error: Error) -> PyErr {
    match error {
        Error::Misuse(misuse) => MisuseError::new_err(misuse.to_string()),
        other => PyValueError::new_err(other.to_string()),
    }
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{
        MisuseError,
        keywords::format_facts,
        report::Report,
        texture::{Texture, load},
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
}
