//! Keeps the user's names in C++, and makes them legal and unique.

use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::LazyLock;

use exa_ir::ir::{FieldId, Math, Program, RoutineId, VariableId};
use exa_ir::text::Text;

const KEYWORDS: &str = "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t \
    char32_t class co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue \
    decltype default defined delete do double dynamic_cast else enum explicit export extern false final float for \
    friend goto if import inline int long module mutable namespace new noexcept not not_eq nullptr operator or or_eq \
    override private protected public register reinterpret_cast requires return short signed sizeof static \
    static_assert static_cast struct switch template this thread_local throw true try typedef typeid typename typeof \
    union unsigned using virtual void volatile wchar_t while xor xor_eq";

/// What generated code says besides the user's names.
const OURS: &str = "AnyField Box Fetcher Field Greatest Index Int Interface Kernel L Lanes Least Partials Product \
    RowTransfer Runtime Solver Source Strides Stripe Sum Sweep Text Touch Transfer accumulate argument arguments begin \
    box combine_lanes convert define_domain descriptor end enter exa exchange exported fail fetcher fields finest fma \
    at at_other for_each_row for_each_segment other own row half i0 i1 i2 index initialise kAlongRows kAnyOrder kForward kInfinity kNotANumber kProlong kRestrict \
    kRule kSerial lanes level max min modulo nesting neutral offsetof pair param parity pass precomputed raw result result_text \
    round_down row_in rt select split std store store_split sweeps to_int touches transfer_at visit";

static RESERVED: LazyLock<HashSet<&str>> = LazyLock::new(|| {
    KEYWORDS.split_whitespace().chain(OURS.split_whitespace()).chain(Math::all().map(Math::name)).collect()
});

/// The names of the solver's members.
pub struct Names {
    pub fields: HashMap<FieldId, String>,
    pub globals: HashMap<VariableId, String>,
    /// For each routine, one for each variant.
    pub functions: HashMap<RoutineId, Vec<String>>,
    members: HashSet<String>,
    /// Every name that any scope has given out.
    given: RefCell<BTreeSet<String>>,
}

/// The names in one function or kernel.
pub struct Scope<'a> {
    names: &'a Names,
    sees_members: bool,
    taken: HashSet<String>,
    /// In the order in which they were taken.
    stack: Vec<String>,
    /// The number to try first after each base name, which keeps naming linear in time.
    numbers: HashMap<String, usize>,
}

impl Names {
    pub fn new(program: &Program) -> Names {
        let mut names = Names {
            fields: HashMap::new(),
            globals: HashMap::new(),
            functions: HashMap::new(),
            members: HashSet::new(),
            given: RefCell::default(),
        };
        let (mut members, mut fields) = (names.scope(false), names.scope(false));
        let fields = program.fields.iter().map(|(id, field)| (id, fields.take(&field.name))).collect();
        let globals = program.variables.iter().filter(|(_, variable)| variable.is_global);
        let globals = globals.map(|(id, variable)| (id, members.take(&variable.name))).collect();
        let functions = program.routines.iter().map(|(id, routine)| {
            let name = |function| match routine.variants.len() {
                1 => routine.name.clone(),
                _ => format!("{}_{}", routine.name, super::levels::label(function)),
            };
            (id, routine.variants.iter().map(|function| members.take(&name(function))).collect())
        });
        let functions = functions.collect();
        (names.members, names.fields, names.globals, names.functions) = (members.taken, fields, globals, functions);
        names
    }

    pub fn scope(&self, sees_members: bool) -> Scope<'_> {
        Scope { names: self, sees_members, taken: HashSet::new(), stack: Vec::new(), numbers: HashMap::new() }
    }

    /// System headers define macros such as `errno` and `unix`, which would rewrite a name of the spec.
    pub fn freed(&self) -> Text {
        let mut out = Text::default();
        out.line("// The spec's names mean nothing else from here on.");
        self.given.borrow().iter().for_each(|name| out.line(format!("#undef {name}")));
        out
    }
}

impl Scope<'_> {
    /// The nearest free name to `wanted`.
    pub fn take(&mut self, wanted: &str) -> String {
        let words: Vec<_> =
            wanted.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
        let mut base = words.join("_");
        if !base.starts_with(|c: char| c.is_ascii_alphabetic()) || base.starts_with("EXA_") || base.starts_with("Exa") {
            base.insert_str(0, "v_");
        }
        let mut name = base.clone();
        while RESERVED.contains(name.as_str())
            || self.taken.contains(&name)
            || (self.sees_members && self.names.members.contains(&name))
        {
            let number = self.numbers.entry(base.clone()).or_insert(1);
            *number += 1;
            name = format!("{}_{number}", base.trim_end_matches('_'));
        }
        self.taken.insert(name.clone());
        self.stack.push(name.clone());
        self.names.given.borrow_mut().insert(name.clone());
        name
    }

    /// For [`Self::release`].
    pub fn mark(&self) -> usize {
        self.stack.len()
    }

    /// Frees the names taken since the mark, as the end of a block does.
    pub fn release(&mut self, mark: usize) {
        for name in self.stack.drain(mark..) {
            self.taken.remove(&name);
        }
    }
}
