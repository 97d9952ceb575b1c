use numpy::PyArray1;
use pyo3::{
    exceptions::{PyOSError, PyValueError},
    prelude::*,
};
use std::{io, path::PathBuf};
use texfuzz::check::Check;

#[pyclass(frozen, module = "texfuzz._native")]
pub struct Report(pub Check);

#[pymethods]
impl Report {
    fn passed(&self) -> bool {
        self.0.passed()
    }

    /// How many results were exact, otherwise allowed, and not checked.
    fn counts(&self) -> (usize, usize, usize) {
        (self.0.exact, self.0.allowed, self.0.unchecked)
    }

    fn wrong<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<usize>> {
        PyArray1::from_slice(py, &self.0.wrong)
    }

    fn expected<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<u32>> {
        PyArray1::from_slice(py, &self.0.expected)
    }

    fn headline(&self) -> String {
        self.0.headline()
    }

    fn describe(&self, py: Python, shape: Vec<usize>) -> String {
        py.detach(|| self.0.describe(&shape))
    }

    fn save(&self, py: Python, path: PathBuf) -> PyResult<()> {
        py.detach(|| {
            self.0
                .save(&path)
                .map_err(|error| match error.is::<io::Error>() {
                    true => PyOSError::new_err(error.to_string()),
                    false => PyValueError::new_err(error.to_string()),
                })
        })
    }
}
