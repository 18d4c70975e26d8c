//! The Rust spelling of a spec's names.
//!
//! A name becomes snake case, and a keyword gets a trailing `_`. If any method that it would give is taken, it gets
//! `_2`, `_3` and so on. Names that are in snake case already choose first, then the others in their order.

use heck::{ToSnakeCase, ToUpperCamelCase};
use std::collections::HashSet;

/// Strict and reserved, in any edition.
const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else enum extern false \
    final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self Self static struct \
    super trait true try type typeof unsafe unsized use virtual where while yield";

/// What a name stands for, which decides the identifiers that it needs.
#[derive(Clone, Copy)]
pub(super) enum Role {
    Field,
    Param,
    Plain,
}

/// The part that all identifiers of one name share.
#[derive(Clone)]
pub(super) struct Stem(String);

impl Stem {
    pub(super) fn plain(&self) -> String {
        avoid_keyword(self.0.clone())
    }

    pub(super) fn view_mut(&self) -> String {
        format!("{}_mut", self.0)
    }

    pub(super) fn points(&self) -> String {
        format!("{}_points", self.0)
    }

    pub(super) fn setter(&self) -> String {
        format!("set_{}", self.0)
    }

    fn identifiers(&self, role: Role) -> Vec<String> {
        match role {
            Role::Field => vec![self.plain(), self.view_mut(), self.points()],
            Role::Param => vec![self.plain(), self.setter()],
            Role::Plain => vec![self.plain()],
        }
    }
}

/// A stem for each name, such that no identifier occurs twice or is among `reserved`.
pub(super) fn stems(names: &[(&str, Role)], reserved: &[&str]) -> Vec<Stem> {
    let mut taken: HashSet<String> = reserved.iter().map(|&name| name.to_owned()).collect();
    let mut claim = |stem: String, role| {
        let stem = Stem(stem);
        let identifiers = stem.identifiers(role);
        identifiers.iter().all(|identifier| !taken.contains(identifier)).then(|| {
            taken.extend(identifiers);
            stem
        })
    };
    let snake: Vec<String> = names.iter().map(|(name, _)| legal(ascii(name).to_snake_case(), "n")).collect();
    let mut order: Vec<usize> = (0..names.len()).collect();
    order.sort_by_key(|&index| snake[index] != names[index].0);

    let mut stems = vec![None; names.len()];
    for index in order {
        stems[index] = claim(snake[index].clone(), names[index].1);
    }
    // Numbers come last, so that one never takes the name of something that the spec itself numbered.
    for (index, stem) in stems.iter_mut().enumerate().filter(|(_, stem)| stem.is_none()) {
        *stem = (2..).find_map(|number| claim(format!("{}_{number}", snake[index]), names[index].1));
    }
    stems.into_iter().flatten().collect()
}

/// The solver's type: `Heat` for `heat`.
pub(super) fn type_name(spec: &str) -> String {
    avoid_keyword(legal(ascii(spec).to_upper_camel_case(), "Spec"))
}

fn ascii(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

fn legal(word: String, prefix: &str) -> String {
    if word.starts_with(|c: char| c.is_ascii_alphabetic()) { word } else { format!("{prefix}{word}") }
}

fn avoid_keyword(word: String) -> String {
    if KEYWORDS.split(' ').any(|keyword| keyword == word) { word + "_" } else { word }
}

#[cfg(test)]
mod tests {
    use super::Role::{Field, Param, Plain};
    use super::*;

    fn spell(names: &[(&str, Role)]) -> String {
        let stems = stems(names, &["cells", "set_tolerance"]);
        let identifiers = stems.iter().zip(names).flat_map(|(stem, (_, role))| stem.identifiers(*role));
        identifiers.collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn names_become_snake_case() {
        assert_eq!(spell(&[("VCycle", Plain), ("RHS", Field)]), "v_cycle rhs rhs_mut rhs_points");
        assert_eq!(spell(&[("_", Plain), ("_1", Plain), ("a\"b", Plain)]), "n n1 a_b");
    }

    #[test]
    fn only_the_bare_keyword_gets_an_underscore() {
        assert_eq!(spell(&[("type", Field), ("Self", Param)]), "type_ type_mut type_points self_ set_self");
    }

    #[test]
    fn the_name_in_snake_case_wins_whatever_the_order() {
        assert_eq!(spell(&[("K", Param), ("k", Param)]), "k_2 set_k_2 k set_k");
        assert_eq!(spell(&[("K", Plain), ("k", Plain), ("K_2", Plain)]), "k_3 k k_2");
    }

    #[test]
    fn derived_and_reserved_names_collide_too() {
        assert_eq!(spell(&[("u", Field), ("u_mut", Plain)]), "u u_mut u_points u_mut_2");
        assert_eq!(spell(&[("cells", Plain), ("tolerance", Param)]), "cells_2 tolerance_2 set_tolerance_2");
    }

    #[test]
    fn types_become_camel_case() {
        assert_eq!(["heat", "heat_3d", "_2D_Flow", "self"].map(type_name), ["Heat", "Heat3d", "Spec2dFlow", "Self_"]);
    }
}
