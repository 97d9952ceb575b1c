//! The operands of fetches, borrowed from NumPy.

use bytemuck::{Pod, cast_slice};
use numpy::PyReadonlyArray1;
use pyo3::prelude::*;
use texfuzz::model::Fetches;

/// The bits of an operand for every fetch, or once for all.
type Column<'py> = PyReadonlyArray1<'py, u32>;

/// The fields of `texfuzz._operands.Operands`.
#[derive(FromPyObject)]
pub struct Operands<'py> {
    at: Vec<Column<'py>>,
    is_index: bool,
    layer: Option<Column<'py>>,
    lod: Option<Column<'py>>,
    gradients: Option<(Vec<Column<'py>>, Vec<Column<'py>>)>,
    component: Option<u32>,
    offset: Option<Vec<i32>>,
    threads: usize,
}

fn slice<'a, T: Pod>(column: &'a Column) -> PyResult<&'a [T]> {
    Ok(cast_slice(column.as_slice()?))
}

fn slices<'a, T: Pod>(columns: &'a [Column]) -> PyResult<Vec<&'a [T]>> {
    columns.iter().map(slice).collect()
}

impl Operands<'_> {
    pub fn fetches(&self) -> PyResult<Fetches<'_>> {
        let mut fetches = match self.is_index {
            true => Fetches::at_indices(&slices(&self.at)?),
            false => Fetches::at(&slices(&self.at)?),
        };
        if let Some(layer) = &self.layer {
            fetches = fetches.layer(slice(layer)?);
        }
        if let Some(lod) = &self.lod {
            fetches = fetches.lod(slice(lod)?);
        }
        if let Some((dx, dy)) = &self.gradients {
            fetches = fetches.gradients(&slices(dx)?, &slices(dy)?);
        }
        if let Some(component) = self.component {
            fetches = fetches.gather(component);
        }
        if let Some(offset) = &self.offset {
            fetches = fetches.offset(offset);
        }
        Ok(fetches.threads(self.threads))
    }
}
