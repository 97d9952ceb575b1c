use crate::{
    keywords::{Layout, named, sampler_keywords, sampler_text},
    operands::Operands,
    raised,
    report::Report,
};
use numpy::{PyReadonlyArray1, PyReadwriteArray1};
use pyo3::{
    exceptions::PyValueError,
    prelude::*,
    types::{PyBytes, PyDict},
};
use std::{path::PathBuf, sync::Arc};
use texfuzz::{
    Case,
    case::{self, Instruction, Named, Op, Resource, Sampler, Texels},
    check::Check,
    model,
};

/// It owns a copy of its texels, as a CUDA array does, so that no other thread can change them while
/// the GIL is released.
#[pyclass(frozen, module = "texfuzz._native")]
pub struct Texture {
    texture: case::Texture,
    texels: Arc<[u8]>,
}

impl Texture {
    fn checked(texture: case::Texture) -> PyResult<Self> {
        let texels = texture.texels.bytes(&texture.layout, None);
        let made = Self { texture, texels };
        made.model()?;
        Ok(made)
    }

    fn model(&self) -> PyResult<model::Texture<'_>> {
        let it = &self.texture;
        model::Texture::with_view(it.layout, it.view, it.sampler, &self.texels).map_err(raised)
    }
}

#[pymethods]
impl Texture {
    #[new]
    fn new(
        layout: Layout,
        texels: PyReadonlyArray1<u8>,
        sampler: &Bound<PyDict>,
    ) -> PyResult<Self> {
        let texels = Texels::Bytes(texels.as_slice()?.into());
        let mut texture = case::Texture::new(layout.read()?, texels, Sampler::default());
        let read = texture.read_sampler(&sampler_text(sampler)?);
        read.map_err(|error| PyValueError::new_err(error.to_string()))?;
        let made = Self::checked(texture)?;
        // Some samplers are forbidden only once they are used, as a linear filter on integers is.
        let source = made.texture.bound(0).source(&[]);
        let op = match source.layout {
            layout if layout.resource == Resource::Linear => Op::Index,
            layout if layout.gather => Op::Gather,
            _ => Op::Tex,
        };
        match source.misuse(Some(&Instruction::new(op, source.result()))) {
            Some(misuse) => Err(raised(misuse.into())),
            None => Ok(made),
        }
    }

    /// The same texels and sampler in another kind of memory.
    fn in_layout(&self, layout: Layout) -> PyResult<Self> {
        Self::checked(case::Texture {
            layout: layout.read()?,
            ..self.texture.clone()
        })
    }

    fn layout(&self) -> Layout {
        self.texture.layout.into()
    }

    fn sampler<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyDict>> {
        sampler_keywords(py, self.texture.sampler)
    }

    fn texels<'py>(&self, py: Python<'py>) -> Bound<'py, PyBytes> {
        PyBytes::new(py, &self.texels)
    }

    /// The format of the results, and how many words each fetch returns.
    fn result(&self, operands: Operands) -> PyResult<(&'static str, usize)> {
        let model = self.model()?;
        let [_, width] = model.result_shape(&operands.fetches()?).map_err(raised)?;
        Ok((model.result().name(), width))
    }

    fn fetch(
        &self,
        py: Python,
        operands: Operands,
        mut results: PyReadwriteArray1<u32>,
    ) -> PyResult<()> {
        let (model, fetches, results) =
            (self.model()?, operands.fetches()?, results.as_slice_mut()?);
        py.detach(|| model.fetch_bits(&fetches, results))
            .map_err(raised)
    }

    fn check(
        &self,
        py: Python,
        operands: Operands,
        got: PyReadonlyArray1<u32>,
        profile: &str,
    ) -> PyResult<Report> {
        let (fetches, got, profile) = (
            operands.fetches()?,
            got.as_slice()?,
            named("profile", profile)?,
        );
        let check = py.detach(|| Check::new(&self.texture, &fetches, got, profile));
        check.map(Report).map_err(raised)
    }
}

/// A texture of a case file, as the case's last launch finds it.
#[pyfunction]
pub fn load(py: Python, path: PathBuf, index: Option<usize>) -> PyResult<Texture> {
    py.detach(|| {
        let case = Case::read(&path).map_err(|error| PyValueError::new_err(error.to_string()))?;
        if texfuzz::lacks_texels(&case) {
            return Err(PyValueError::new_err(format!(
                "{} has a pattern in place of the program's texels; capture the program again with what \
                 the summary says was lacking, or give the texels in [texture]",
                path.display()
            )));
        }
        let texture = case.texture_at_last_launch(index);
        Texture::checked(texture.map_err(|invalid| PyValueError::new_err(invalid.cause))?)
    })
}
