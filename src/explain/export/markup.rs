//! Documents as Markdown and as HTML. No text of theirs can become markup.

use crate::{case::printable, explain::diagnose::Block};

const STYLE: &str = include_str!("report.css");

fn markdown_text(text: &str) -> String {
    let letters: Vec<char> = printable(text).chars().collect();
    let mut escaped = String::new();
    for (index, &letter) in letters.iter().enumerate() {
        let (before, after) = (&letters[..index], &letters[index + 1..]);
        let in_word = [before.last(), after.first()]
            .iter()
            .all(|next| next.is_some_and(|next| next.is_alphanumeric()));
        // Bare addresses and names would become links and mentions.
        let starts_link = (letter == ':' && after.first() == Some(&'/'))
            || (letter == '.' && before.ends_with(&['w'; 3]));
        match letter {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            '_' if in_word => escaped.push(letter),
            _ if starts_link || "\\`*_[]|#~$@".contains(letter) => escaped.extend(['\\', letter]),
            _ => escaped.push(letter),
        }
    }
    escaped
}

pub fn markdown(blocks: &[Block]) -> String {
    let row = |cells: &Vec<String>| {
        format!(
            "|{}\n",
            cells
                .iter()
                .map(|cell| format!(" {} |", markdown_text(cell)))
                .collect::<String>()
        )
    };
    let block = |block: &Block| match block {
        Block::Title(text) => format!("# {}\n", markdown_text(text)),
        Block::Heading(text) => format!("## {}\n", markdown_text(text)),
        Block::Text(text) => format!("{}\n", markdown_text(text)),
        Block::List(items) => items
            .iter()
            .map(|item| format!("- {}\n", markdown_text(item)))
            .collect(),
        Block::Table(rows) => {
            let rule = format!("|{}\n", "---|".repeat(rows[0].len()));
            [row(&rows[0]), rule]
                .into_iter()
                .chain(rows[1..].iter().map(row))
                .collect()
        }
        Block::Code(text) => {
            let longest = text
                .split(|letter| letter != '`')
                .map(str::len)
                .max()
                .unwrap_or(0);
            let fence = "`".repeat(longest.max(2) + 1);
            let lines: String = text.lines().map(|line| printable(line) + "\n").collect();
            format!("{fence}\n{lines}{fence}\n")
        }
    };
    blocks.iter().map(block).collect::<Vec<_>>().join("\n")
}

pub fn html_text(text: &str) -> String {
    html_escape::encode_double_quoted_attribute(&printable(text)).into()
}

pub fn element(tag: &str, text: &str) -> String {
    format!("<{tag}>{}</{tag}>", html_text(text))
}

pub fn html(blocks: &[Block]) -> String {
    let each = |tag: &str, items: &[String]| {
        items
            .iter()
            .map(|item| element(tag, item))
            .collect::<String>()
    };
    let block = |block: &Block| match block {
        Block::Title(text) => element("h1", text),
        Block::Heading(text) => element("h2", text),
        Block::Text(text) => element("p", text),
        Block::List(items) => format!("<ul>{}</ul>", each("li", items)),
        Block::Table(rows) => {
            let body: String = rows[1..]
                .iter()
                .map(|row| format!("<tr>{}</tr>\n", each("td", row)))
                .collect();
            format!(
                "<div class=\"wide\"><table><tr>{}</tr>\n{body}</table></div>",
                each("th", &rows[0])
            )
        }
        Block::Code(text) => format!(
            "<pre>{}</pre>",
            text.lines().map(html_text).collect::<Vec<_>>().join("\n")
        ),
    };
    blocks.iter().map(|it| block(it) + "\n").collect()
}

/// A whole page. Its policy forbids scripts and every fetch from the network.
pub fn page(title: &str, more_style: &str, body: &str) -> String {
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         {}\n<style>\n{STYLE}{more_style}</style>\n</head>\n<body>\n{body}</body>\n</html>\n",
        element("title", title)
    )
}
