//! Bytes that are too many to spell out, kept as files beside a case or a program.

use std::sync::Arc;

const MOST_SPELLED_BYTES: usize = 1024;

/// Equal contents share a file. The names depend on nothing but the order of first use.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DataFiles(Vec<Arc<[u8]>>);

impl DataFiles {
    pub fn name(index: usize) -> String {
        format!("data{index}.bin")
    }

    /// The file that holds these bytes from now on, unless they are few.
    pub fn name_if_large(&mut self, bytes: &Arc<[u8]>) -> Option<String> {
        (bytes.len() > MOST_SPELLED_BYTES).then(|| {
            let known = self.0.iter().position(|known| known == bytes);
            Self::name(known.unwrap_or_else(|| {
                self.0.push(bytes.clone());
                self.0.len() - 1
            }))
        })
    }

    pub fn files(&self) -> impl Iterator<Item = (String, Arc<[u8]>)> {
        (0..).map(Self::name).zip(self.0.clone())
    }
}
