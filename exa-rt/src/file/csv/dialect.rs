//! How a file spells its table: where the numbers start, what separates them, and their decimal mark.

use crate::file::{Fault, Outcome};
use csv::StringRecord;
use std::ops::ControlFlow;

/// By precedence: a comma beside any of the first three belongs to a number.
const SEPARATORS: [u8; 5] = *b"\t;|, ";
/// What groups thousands, besides the one of `.` and `,` that is not the decimal mark.
const GROUP_MARKS: [char; 5] = [' ', '\u{a0}', '\u{202f}', '\'', '’'];
/// Lines with text that may stand above the numbers.
const MAX_HEADER_LINES: usize = 100;

pub(super) struct Dialect<'a> {
    text: &'a str,
    /// The offset of the first line of numbers.
    start: usize,
    separator: u8,
    /// Empty columns to the left of the numbers.
    margin: usize,
    decimal_mark: char,
}

/// A line with at least one value.
pub(super) struct Row<'a> {
    dialect: &'a Dialect<'a>,
    record: &'a StringRecord,
    /// The index after its last value.
    end: usize,
}

impl<'a> Dialect<'a> {
    /// Also returns why the last line above the numbers was taken for a title or a header.
    pub(super) fn of(text: &'a str) -> Outcome<(Self, Option<String>)> {
        let lines = text.split_inclusive(['\n', '\r']);
        let lines = lines.scan(0, |end, line| Some((std::mem::replace(end, *end + line.len()), line)));
        let mut skipped = None;
        for (start, line) in lines.filter(|(_, line)| !line.trim().is_empty()).take(MAX_HEADER_LINES + 1) {
            let separator = SEPARATORS.into_iter().find(|c| line.trim().as_bytes().contains(c)).unwrap_or(b',');
            // Only this line, so that a stray quote in a title cannot swallow the table.
            let trial = Self { text: &text[..start + line.len()], start, separator, margin: 0, decimal_mark: '.' };
            let mut margin = None;
            trial.for_each_row(|row| {
                let mut filled = row.cells().filter(|(_, cell)| !cell.is_empty());
                match filled.find(|(_, cell)| parse(cell, '.').or(parse(cell, ',')).is_none()) {
                    Some((column, cell)) => skipped = Some(row.complaint(column, cell)),
                    None => margin = row.cells().position(|(_, cell)| !cell.is_empty()),
                }
                Ok(ControlFlow::Break(()))
            })?;
            if let Some(margin) = margin {
                let dialect = Self { text, margin, ..trial };
                return Ok((Self { decimal_mark: dialect.find_decimal_mark()?, ..dialect }, skipped));
            }
        }
        Err(Fault::data(skipped.map_or("it is empty".to_owned(), |why| format!("no line of numbers was found: {why}"))))
    }

    pub(super) fn first_line(&self) -> usize {
        line_at(self.text, self.start)
    }

    pub(super) fn for_each_row(&self, mut visit: impl FnMut(&Row) -> Outcome<ControlFlow<()>>) -> Outcome<()> {
        let mut reader = csv::ReaderBuilder::new()
            .delimiter(self.separator)
            .has_headers(false)
            .flexible(true)
            .from_reader(&self.text.as_bytes()[self.start..]);
        let mut record = StringRecord::new();
        while reader.read_record(&mut record).map_err(Fault::data)? {
            let Some(last) = (0..record.len()).rfind(|&index| !record[index].trim().is_empty()) else { continue };
            if visit(&Row { dialect: self, record: &record, end: last + 1 })?.is_break() {
                break;
            }
        }
        Ok(())
    }

    /// The first value that only one mark can explain decides. `1.234` and `1,234` do not.
    fn find_decimal_mark(&self) -> Outcome<char> {
        let customary = if self.separator == b';' { ',' } else { '.' };
        let (mut decided, mut doubt) = (None, None);
        self.for_each_row(|row| {
            for (_, cell) in row.cells().filter(|(_, cell)| cell.contains(['.', ','])) {
                match (parse(cell, '.'), parse(cell, ',')) {
                    (Some(_), None) => decided = Some('.'),
                    (None, Some(_)) => decided = Some(','),
                    (Some(_), Some(_)) if doubt.is_none() && !cell.contains(customary) => {
                        doubt = Some((row.line(), cell.to_owned()));
                    }
                    _ => {}
                }
                if decided.is_some() {
                    return Ok(ControlFlow::Break(()));
                }
            }
            Ok(ControlFlow::Continue(()))
        })?;
        match (decided, doubt) {
            (None, Some((line, cell))) => Err(Fault::data(format_args!(
                "`{cell}` on line {line} is ambiguous: its mark may be decimal or may group thousands; \
                 save the file with commas between values and decimal points"
            ))),
            _ => Ok(decided.unwrap_or(customary)),
        }
    }
}

impl Row<'_> {
    /// Each value with its column, counted from 1.
    pub(super) fn cells(&self) -> impl Iterator<Item = (usize, &str)> {
        let Dialect { separator, margin, .. } = *self.dialect;
        // A run of spaces is one separator.
        let cells =
            self.record.iter().take(self.end).map(str::trim).filter(move |c| separator != b' ' || !c.is_empty());
        (1..).zip(cells).skip_while(move |&(column, cell)| column <= margin && cell.is_empty())
    }

    /// Takes time in proportion to the file, so it is for messages only.
    pub(super) fn line(&self) -> usize {
        let Dialect { text, start, .. } = *self.dialect;
        // A record's position lies before the line breaks that lead up to it.
        let rest = &text[start + self.record.position().map_or(0, |position| position.byte() as usize)..];
        line_at(text, text.len() - rest.trim_start_matches(['\n', '\r']).len())
    }

    pub(super) fn number(&self, column: usize, cell: &str) -> Outcome<f64> {
        let number = parse(cell, self.dialect.decimal_mark).filter(|number| number.is_finite());
        number.ok_or_else(|| Fault::data(self.complaint(column, cell)))
    }

    fn complaint(&self, column: usize, cell: &str) -> String {
        let shown: String = cell.chars().take(40).flat_map(char::escape_debug).collect();
        let problem = match parse(cell, '.').or(parse(cell, ',')) {
            _ if cell.is_empty() => "is empty".to_owned(),
            Some(number) if number.is_finite() => {
                format!("holds `{shown}`, but the file's decimal mark is `{}`", self.dialect.decimal_mark)
            }
            _ => format!("holds `{shown}`, not a finite number"),
        };
        format!("line {}, column {column} {problem}", self.line())
    }
}

fn line_at(text: &str, offset: usize) -> usize {
    let before = &text[..offset];
    1 + before.matches(['\n', '\r']).count() - before.matches("\r\n").count()
}

fn parse(cell: &str, decimal_mark: char) -> Option<f64> {
    if decimal_mark == '.'
        && let Ok(number) = cell.parse()
    {
        return Some(number);
    }
    let cell = cell.replace('−', "-");
    let (whole, fraction) = cell.split_once(decimal_mark).unwrap_or((&cell, ""));
    let is_group_mark = |c: char| c == '.' || c == ',' || GROUP_MARKS.contains(&c);
    if let Some((leading, groups)) = whole.split_once(is_group_mark) {
        let leading = leading.trim_start_matches(['+', '-']);
        let sound = (1..=3).contains(&leading.len())
            && !leading.starts_with('0')
            && groups.split(is_group_mark).all(|group| group.len() == 3 && group.bytes().all(|c| c.is_ascii_digit()));
        if !sound {
            return None;
        }
    }
    let point = if cell.contains(decimal_mark) { "." } else { "" };
    [&whole.replace(is_group_mark, ""), point, fraction].concat().parse().ok()
}
