//! Text with a little structure, for a terminal, Markdown or HTML. Every string in it is plain text.

use super::spell::wrap;
use crate::case::printable;

const COLUMNS: usize = 100;

#[derive(Clone, Debug)]
pub enum Block {
    Title(String),
    Heading(String),
    Text(String),
    List(Vec<String>),
    Steps(Vec<String>),
    /// The first row is the header.
    Table(Vec<Vec<String>>),
    Code(String),
}

impl Block {
    /// A table without the columns that are empty below their header.
    pub fn table<const N: usize>(
        header: [&str; N],
        rows: impl IntoIterator<Item = [String; N]>,
    ) -> Self {
        let rows: Vec<_> = rows.into_iter().collect();
        let kept: Vec<_> = (0..N)
            .filter(|&column| rows.iter().any(|row| !row[column].is_empty()))
            .collect();
        let all = [header.map(String::from)].into_iter().chain(rows);
        Self::Table(
            all.map(|row| kept.iter().map(|&column| row[column].clone()).collect())
                .collect(),
        )
    }
}

pub fn for_terminal(blocks: &[Block]) -> String {
    let hanging = |lead: &str, text: &str| {
        let lines = wrap(&printable(text), COLUMNS - lead.len());
        format!(
            "{lead}{}\n",
            lines.join(&format!("\n{}", " ".repeat(lead.len())))
        )
    };
    let block = |block: &Block| match block {
        Block::Title(text) => hanging("", text),
        Block::Heading(text) => format!("\n{}\n", printable(text)),
        Block::Text(text) => hanging("  ", text),
        Block::List(items) | Block::Steps(items) => {
            items.iter().map(|item| hanging("  - ", item)).collect()
        }
        Block::Table(rows) => aligned(rows),
        Block::Code(text) => text
            .lines()
            .map(|line| format!("    {}\n", printable(line)))
            .collect(),
    };
    blocks.iter().map(block).collect()
}

fn aligned(rows: &[Vec<String>]) -> String {
    let rows: Vec<Vec<_>> = rows
        .iter()
        .map(|row| row.iter().map(|cell| printable(cell)).collect())
        .collect();
    let width = |column: usize| {
        rows.iter()
            .map(|row| row[column].chars().count())
            .max()
            .unwrap_or(0)
    };
    let line = |row: &Vec<String>| {
        let cells = row
            .iter()
            .enumerate()
            .map(|(column, cell)| format!("  {cell:0$}", width(column)));
        format!("  {}\n", cells.collect::<String>().trim_end())
    };
    rows.iter().map(line).collect()
}
