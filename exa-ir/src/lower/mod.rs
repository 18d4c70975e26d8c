//! The steps from equations down to layer 4. Each removes one layer's constructs, and leaves a tree that prints as a
//! spec with the same answers.

mod algebra;
mod calculus;
mod declared;
mod derivatives;
mod equations;
mod fields;
mod loops;
mod polynomial;
mod reach;
mod solve;
mod walls;

use crate::diagnostic::Diagnostics;
use crate::knowledge::Knowledge;
use crate::source::Sources;
use crate::syntax::ast::Decl;

pub struct Context<'a> {
    pub knowledge: &'a Knowledge,
    pub sources: &'a mut Sources,
    pub diagnostics: &'a mut Diagnostics,
}

pub type Step = fn(Vec<Decl>, &mut Context) -> Vec<Decl>;

/// Each is named after the layer that it leads to.
pub const STEPS: [(&str, Step); 3] = [("layer2", equations::lower), ("layer3", solve::lower), ("layer4", loops::lower)];
