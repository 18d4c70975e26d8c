//! Expands the templates of the methods, which are specs with two more constructs.
//!
//! `%name` is a word that the generator supplies. `<<each list: text>>` repeats the text for each item of a list, with
//! that item's words; `<<sum list: text>>` also adds the copies up. `<<if flag: text>>` and `<<unless flag: text>>`
//! keep or drop it.

#[derive(Clone, Default)]
pub struct Words {
    words: Vec<(&'static str, String)>,
    lists: Vec<(&'static str, Vec<Words>)>,
}

impl Words {
    pub fn word(mut self, name: &'static str, text: impl ToString) -> Words {
        self.words.push((name, text.to_string()));
        self
    }

    pub fn list(mut self, name: &'static str, items: impl IntoIterator<Item = Words>) -> Words {
        self.lists.push((name, items.into_iter().collect()));
        self
    }

    pub fn flag(self, name: &'static str, holds: bool) -> Words {
        self.list(name, holds.then(Words::default))
    }

    /// Comments are left out.
    pub fn expand(&self, template: &str) -> String {
        let code: Vec<_> = template.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        let text = expand(&code.join("\n"), &[self]);
        text.lines().filter(|line| !line.trim().is_empty()).flat_map(|line| [line, "\n"]).collect()
    }
}

fn expand(mut rest: &str, scopes: &[&Words]) -> String {
    let mut out = String::new();
    while let Some((before, directive)) = rest.split_once("<<") {
        let (inside, after) = directive.split_at(closing(directive));
        let (head, body) = inside.split_once(':').expect("a directive has a colon");
        let (kind, name) = head.split_once(' ').expect("a directive names a list");
        let mut lists = scopes.iter().rev().flat_map(|scope| &scope.lists);
        let items = &lists.find(|list| list.0 == name).expect("the generator supplies each list").1;
        let body = body.strip_prefix(' ').unwrap_or(body);
        let copies: Vec<_> = items.iter().map(|item| expand(body, &[scopes, &[item]].concat())).collect();
        out += &substituted(before, scopes);
        out += &match kind {
            "sum" if copies.is_empty() => "0.0".into(),
            "sum" => format!("({})", copies.join(" + ")),
            "unless" if copies.is_empty() => expand(body, scopes),
            "unless" => String::new(),
            _ => copies.join(" "),
        };
        rest = &after[2..];
    }
    out + &substituted(rest, scopes)
}

/// Where the directive that has just been opened ends.
fn closing(text: &str) -> usize {
    let (mut depth, mut at) = (1, 0);
    loop {
        match &text.as_bytes()[at..at + 2] {
            b">>" if depth == 1 => return at,
            b">>" => (depth, at) = (depth - 1, at + 2),
            b"<<" => (depth, at) = (depth + 1, at + 2),
            _ => at += 1,
        }
    }
}

fn substituted(text: &str, scopes: &[&Words]) -> String {
    let mut pieces = text.split('%');
    let first = pieces.next().unwrap_or_default().to_string();
    pieces.fold(first, |out, piece| {
        let (name, after) = piece.split_at(piece.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(piece.len()));
        let word = scopes.iter().rev().flat_map(|scope| &scope.words).find(|word| word.0 == name);
        out + &word.map_or(format!("%{name}"), |word| word.1.clone()) + after
    })
}

#[test]
fn lists_nest_and_a_remainder_stays() {
    let axes = ["x", "y"].map(|axis| Words::default().word("axis", axis));
    let words = Words::default().word("u", "v").list("axis", axes).flag("on", true).flag("off", false);
    let text = words.expand("<<if on: <<sum axis: %u_%axis<<if off: !>>>> % 2>><<unless off: ;>>");
    assert_eq!(text, "(v_x + v_y) % 2;\n");
}
