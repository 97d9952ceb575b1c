use crate::case::{Invalid, Misuse};

/// Why a texture cannot be made, or some fetches cannot be made from it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// An argument is out of range, or does not fit another.
    #[error("{0}")]
    Argument(String),
    /// CUDA forbids it, so it has no defined result.
    #[error(transparent)]
    Misuse(#[from] Misuse),
}

impl From<Invalid> for Error {
    fn from(invalid: Invalid) -> Self {
        Self::Argument(invalid.to_string())
    }
}

macro_rules! require {
    ($holds:expr, $($cause:tt)+) => {
        let holds: bool = $holds;
        if !holds {
            return Err(Error::Argument(format!($($cause)+)));
        }
    };
}
pub(super) use require;
