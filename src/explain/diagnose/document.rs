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
        let indent = format!("\n{}", " ".repeat(lead.len()));
        format!("{lead}{}\n", lines.join(&indent))
    };
    let block = |block: &Block| match block {
        Block::Title(text) => hanging("", text),
        Block::Heading(text) => format!("\n{}\n", printable(text)),
        Block::Text(text) => hanging("  ", text),
        Block::List(items) => items.iter().map(|item| hanging("  - ", item)).collect(),
        Block::Table(rows) => aligned(rows),
        Block::Code(text) => text
            .lines()
            .map(|line| format!("    {}\n", printable(line)))
            .collect(),
    };
    blocks.iter().map(block).collect()
}

fn aligned(rows: &[Vec<String>]) -> String {
    let width = |column: usize| {
        let widths = rows.iter().map(|it| printable(&it[column]).chars().count());
        widths.max().unwrap_or(0)
    };
    let line = |row: &Vec<String>| {
        let pad = |column: usize| format!("  {:1$}", printable(&row[column]), width(column));
        let cells: String = (0..row.len()).map(pad).collect();
        format!("  {}\n", cells.trim_end())
    };
    rows.iter().map(line).collect()
}
